#include "tuner/launch/launch_context.hpp"

#include <fmt/core.h>

#include "db/base/words.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/compile/signature.hpp"

namespace warptune {
namespace {

// Scratch arrays are kept per stream, and nothing tells us when a stream is destroyed, so their number is
// limited.
constexpr std::size_t max_scratch_arrays = 64;

/// Returns a key that tells apart the programs of one spec on one GPU.
std::string program_key(const Program& program) {
  std::string key = joined(program.kernels, "\n") + '\0' + joined(program.options, "\n") + '\0';
  for (const auto& [name, text] : program.macros) key.append(name).append("=").append(text).append("\n");
  return key;
}

Image compiled_image(const Program& program, const Choice& choice) {
  // The pool ends here, so that the application keeps no thread or child process of ours.
  CompilePool pool(1);
  pool.require_loadable();
  pool.require_arch(program.arch);
  const CompilePool::Future future = pool.compile(program);
  if (const std::optional<Image>& image = future.get().image) return *image;
  throw Error(fmt::format("{} does not compile with {}:\n{}", choice.kernel, to_text(choice.config),
                          future.get().log));
}

}  // namespace

LaunchContext::LaunchContext(const Driver& driver, CUcontext handle) : driver_(driver), handle_(handle) {
  CUdevice device = 0;
  driver.check(driver.cuCtxGetDevice(&device), "finding the current GPU");
  gpu_ = driver.gpu(device);
}

LaunchContext::~LaunchContext() {
  // The push fails if the driver has shut down, which can happen before static objects are destroyed. The
  // driver has then freed everything itself.
  if (driver_.cuCtxPushCurrent(handle_) != CUDA_SUCCESS) {
    for (const auto& [key, program] : programs_) {
      if (program.module != nullptr) program.module->abandon();
    }
    return;
  }
  free_scratch();
  programs_.clear();
  CUcontext popped = nullptr;
  driver_.cuCtxPopCurrent(&popped);
}

void LaunchContext::free_scratch() noexcept {
  driver_.cuCtxSynchronize();
  for (const auto& [key, scratch] : scratch_) {
    if (scratch.address != 0) driver_.cuMemFree(scratch.address);
  }
  scratch_.clear();
}

void LaunchContext::load(LaunchPlan& plan, const Spec& spec) {
  const Choice& choice = plan.choice();
  const Program program = make_program(spec, choice.scope(), choice.job, gpu_.arch);
  auto& [image, module] = programs_[choice.version->fingerprint + program_key(program)];
  if (module == nullptr) {
    image = compiled_image(program, choice);
    module = std::make_shared<CudaModule>(driver_, image);
  }
  // Types are not compared, because a stored winner was measured with the types that its spec gives.
  if (const auto mismatch = argument_size_mismatch(choice.job, image)) throw Error(*mismatch);
  if (const auto too_large = plan.job().attach(module, image)) throw InputError(*too_large);
}

void LaunchContext::assign_scratch(LaunchPlan& plan, unsigned parts, CUstream stream) {
  const std::span<LaunchPlan::Array> arrays = plan.arrays();
  if (scratch_.size() > max_scratch_arrays + arrays.size()) free_scratch();
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    LaunchPlan::Array& array = arrays[i];
    if (array.passed || (array.parts & parts) == 0) continue;
    const auto alignment = static_cast<CUdeviceptr>(array.buffer->alignment);
    const std::int64_t bytes = array.buffer->bytes() + array.buffer->alignment;
    Scratch& scratch = scratch_[{stream, i}];
    if (scratch.bytes < bytes) {
      if (scratch.address != 0) {
        driver_.check(driver_.cuStreamSynchronize(stream), "waiting to replace a scratch array");
        driver_.cuMemFree(std::exchange(scratch, {}).address);
      }
      CUdeviceptr address = 0;
      driver_.check(driver_.cuMemAlloc(&address, static_cast<std::size_t>(bytes)),
                    "allocating a scratch array");
      scratch = {address, bytes};
    }
    *array.address = (scratch.address + alignment - 1) / alignment * alignment;
  }
}

}  // namespace warptune
