#include "tuner/launch/context.hpp"

#include <fmt/core.h>

#include "db/base/words.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {
namespace {

constexpr int shared_bytes_without_opt_in = 48 * 1024;
// Streams come and go, and nothing says when.
constexpr std::size_t max_scratch_arrays = 64;

/// Tells apart the programs of one spec on one GPU.
std::string program_key(const Program& program) {
  std::string key = joined(program.kernels, "\n") + '\0' + joined(program.options, "\n") + '\0';
  for (const auto& [name, text] : program.macros) key.append(name).append("=").append(text).append("\n");
  return key;
}

Image compiled_image(const Program& program, const Choice& choice) {
  // The pool ends here, so that the application keeps no thread or child process of ours.
  CompilePool pool(1);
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
  // This fails once the driver has shut down, as it may have before static objects go, and then all is freed.
  if (driver_.cuCtxPushCurrent(handle_) != CUDA_SUCCESS) return;
  free_scratch();
  for (const auto& [key, program] : programs_) driver_.cuModuleUnload(program.module);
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

const LaunchContext::Loaded& LaunchContext::loaded(const Program& program, const Choice& choice) {
  const std::string key = program_key(program);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  Loaded made{nullptr, compiled_image(program, choice)};
  driver_.check(driver_.cuModuleLoadData(&made.module, made.image.cubin.data()),
                "loading the compiled kernel");
  return programs_.emplace(key, std::move(made)).first->second;
}

void LaunchContext::load(LaunchPlan& plan, const Spec& spec) {
  const Choice& choice = plan.choice();
  const Loaded& program = loaded(make_program(spec, choice.scope(), choice.job, gpu_.arch), choice);
  CUmodule module = program.module;
  const Image& image = program.image;
  if (const auto mismatch = signature_mismatch(choice.job, image)) throw Error(*mismatch);

  for (LaunchPlan::Call& call : plan.calls()) {
    const CompiledKernel& kernel = image.kernels.at(call.step->kernel);
    driver_.check(driver_.cuModuleGetFunction(&call.function, module, kernel.lowered_name.c_str()),
                  "finding the compiled kernel");
    int static_bytes = 0;
    driver_.check(
        driver_.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, call.function),
        "reading the kernel's shared memory");
    if (static_bytes + call.step->shared_bytes <= shared_bytes_without_opt_in) continue;
    // All that there is, since plans for other sizes share the function.
    driver_.check(driver_.cuFuncSetAttribute(call.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(gpu_.shared_bytes) - static_bytes),
                  "asking for more shared memory");
  }
  for (LaunchPlan::Array& array : plan.arrays()) {
    const Buffer& buffer = *array.buffer;
    if (buffer.symbol.empty()) continue;
    std::size_t bytes = 0;
    driver_.check(
        driver_.cuModuleGetGlobal(&array.symbol, &bytes, module, image.symbols.at(buffer.symbol).c_str()),
        "finding the kernel's variable");
    if (static_cast<std::int64_t>(bytes) < buffer.bytes()) {
      throw InputError(fmt::format("argument '{}' has {} bytes, but its variable {} holds {}", buffer.name,
                                   buffer.bytes(), buffer.symbol, bytes));
    }
  }
  plan.loaded = true;
}

void LaunchContext::lend_scratch(LaunchPlan& plan, unsigned parts, CUstream stream) {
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
    array.address = (scratch.address + alignment - 1) / alignment * alignment;
  }
}

}  // namespace warptune
