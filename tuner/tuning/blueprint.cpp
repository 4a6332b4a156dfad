#include "tuner/tuning/blueprint.hpp"

#include <fmt/core.h>

namespace warptune {

Result failed(const Config& config, Status status, std::string message) {
  Result result;
  result.config = config;
  result.status = status;
  result.message = std::move(message);
  return result;
}

std::variant<Blueprint, Result> draw_up(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                        const Config& config) {
  try {
    const Bindings scope = make_scope(spec, gpu, problem, config);
    Job job = make_job(spec, scope);
    if (job.timed.empty()) return failed(config, Status::CannotLaunch, "none of the spec's launches applies");
    if (auto why = broken_limit(job, gpu)) return failed(config, Status::CannotLaunch, std::move(*why));
    Program program = make_program(spec, scope, job, gpu.arch);
    return Blueprint{std::move(job), std::move(program)};
  } catch (const InputError& error) {
    return failed(config, Status::CannotLaunch, error.what());
  }
}

std::variant<Candidate, Result> assemble(const Config& config, const Blueprint& blueprint,
                                         const Compiled& compiled, const Gpu& gpu) {
  Result result = failed(config, Status::CompileFailed, compiled.log);
  result.compile_ms = compiled.compile_ms;
  if (!compiled.image) return result;

  result.status = Status::CannotLaunch;
  result.resources = resources_of(blueprint.job, *compiled.image);
  if (auto why = signature_mismatch(blueprint.job, *compiled.image)) {
    result.message = std::move(*why);
  } else if (result.resources.shared_bytes > gpu.shared_bytes) {
    result.message = fmt::format("a block needs {} bytes of shared memory, and the GPU allows {}",
                                 result.resources.shared_bytes, gpu.shared_bytes);
  } else {
    return Candidate{*compiled.image, blueprint.job};
  }
  return result;
}

void require_runnable(const Spec& spec) {
  if (!spec.unsupported.empty()) throw InputError(spec.unsupported);
}

}  // namespace warptune
