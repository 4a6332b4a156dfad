#include "tuner/launch/launch_context.hpp"

#include <fmt/core.h>

#include "db/base/words.hpp"
#include "tuner/compile/cache_key.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/compile/signature.hpp"

namespace warptune {
namespace {

// Nothing tells us when a stream is destroyed, so beyond this number, new streams take over old workspaces.
constexpr std::size_t max_stream_workspaces = 64;

/// Returns a key that tells apart the programs of one spec on one GPU.
std::string program_key(const Program& program) {
  std::string key = joined(program.kernels, "\n") + '\0' + joined(program.functions, "\n") + '\0' +
                    joined(program.options, "\n") + '\0';
  for (const auto& [name, text] : program.macros) key.append(name).append("=").append(text).append("\n");
  return key;
}

Image compiled_image(const Program& program, const Choice& choice) {
  const RememberedCompiler remembered(CompileCache::from_environment());
  if (std::optional<Image> image = remembered.cached_image(program)) return std::move(*image);
  // The pool ends here, so that the application keeps no thread or child process of ours.
  CompilePool pool(1);
  pool.require_loadable();
  pool.require_arch(program.arch);
  remembered.remember(pool.info());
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
    for (const auto& [image, module] : shared_modules_) module->abandon();
    for (const Workspace& workspace : workspaces_) {
      for (const auto& [image, module] : workspace.modules) module->abandon();
    }
    return;
  }
  if (!shared_modules_.empty() || !workspaces_.empty()) driver_.cuCtxSynchronize();
  for (const Workspace& workspace : workspaces_) {
    for (const CUdeviceptr address : workspace.outgrown) driver_.cuMemFree(address);
    for (const auto& [index, scratch] : workspace.scratch) {
      if (scratch.address != 0) driver_.cuMemFree(scratch.address);
    }
  }
  textures_.clear();
  workspaces_.clear();
  shared_modules_.clear();
  CUcontext popped = nullptr;
  driver_.cuCtxPopCurrent(&popped);
}

const Image& LaunchContext::image_for(const Choice& choice, const Spec& spec) {
  const Program program = make_program(spec, choice.scope(), choice.job, gpu_.arch);
  const std::string key = choice.version->fingerprint + program_key(program);
  auto found = images_.find(key);
  if (found == images_.end()) found = images_.emplace(key, compiled_image(program, choice)).first;
  // Types are not compared, because a stored winner was measured with the types that its spec gives.
  if (const auto mismatch = argument_size_mismatch(choice.job, found->second)) throw Error(*mismatch);
  return found->second;
}

void LaunchContext::attach(LaunchPlan& plan, Modules& modules) {
  LaunchPlan::Code& code = plan.code();
  auto found = modules.find(code.image);
  if (found != modules.end() && found->second.get() == code.module) return;
  const RelaxedCapture relaxed(driver_);
  if (found == modules.end())
    found = modules.emplace(code.image, std::make_shared<CudaModule>(driver_, *code.image)).first;
  code.module = nullptr;
  if (const auto too_large = plan.job().attach(found->second, *code.image)) throw InputError(*too_large);
  code.module = found->second.get();
}

LaunchContext::Workspace& LaunchContext::workspace_for(CUstream stream) {
  const SequenceId sequence = sequence_of(driver_, stream);
  if (const auto found = assigned_.find(sequence); found != assigned_.end()) return *found->second;
  if (sequence.is_captured) return *(assigned_[sequence] = &workspaces_.emplace_back(Workspace{true}));

  if (idle_.empty() && stream_workspaces_ < max_stream_workspaces) {
    idle_.push_back(&workspaces_.emplace_back());
    ++stream_workspaces_;
  } else if (idle_.empty()) {
    driver_.check(driver_.cuCtxSynchronize(), "waiting to reuse the scratch arrays of other streams");
    std::erase_if(assigned_, [](const auto& entry) { return !entry.first.is_captured; });
    for (Workspace& workspace : workspaces_) {
      if (!workspace.is_captured) idle_.push_back(&workspace);
    }
  }
  Workspace& workspace = *(assigned_[sequence] = idle_.back());
  idle_.pop_back();
  return workspace;
}

void LaunchContext::grow(Workspace& workspace, Scratch& scratch, std::int64_t bytes, CUstream stream) {
  const RelaxedCapture relaxed(driver_);
  if (scratch.address != 0 && workspace.is_captured) {
    workspace.outgrown.push_back(scratch.address);
  } else if (scratch.address != 0) {
    driver_.check(driver_.cuStreamSynchronize(stream), "waiting to replace a scratch array");
    driver_.cuMemFree(scratch.address);
  }
  scratch = {};
  CUdeviceptr address = 0;
  driver_.check(driver_.cuMemAlloc(&address, static_cast<std::size_t>(bytes)), "allocating a scratch array");
  scratch = {address, bytes};
}

void LaunchContext::compile(LaunchPlan& plan, const Spec& spec) {
  if (plan.code().image == nullptr) plan.code().image = &image_for(plan.choice(), spec);
}

void LaunchContext::prepare(LaunchPlan& plan, const Spec& spec, unsigned parts, CUstream stream) {
  compile(plan, spec);
  const LaunchPlan::Code& code = plan.code();
  // A job with neither symbols nor scratch arrays needs no workspace, and so no query about the stream.
  Workspace* workspace = code.image->symbols.empty() ? nullptr : &workspace_for(stream);
  attach(plan, workspace != nullptr ? workspace->modules : shared_modules_);

  const std::span<LaunchPlan::Array> arrays = plan.arrays();
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    LaunchPlan::Array& array = arrays[i];
    if (array.passed || (array.parts & parts) == 0) continue;
    if (workspace == nullptr) workspace = &workspace_for(stream);
    const auto alignment = static_cast<CUdeviceptr>(array.buffer->alignment);
    const std::int64_t bytes = array.buffer->bytes() + array.buffer->alignment;
    Scratch& scratch = workspace->scratch[i];
    if (scratch.bytes < bytes) grow(*workspace, scratch, bytes, stream);
    *array.address = (scratch.address + alignment - 1) / alignment * alignment;
  }
}

}  // namespace warptune
