#include "tuner/backend/candidate_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"

namespace warptune {
namespace {

/// No parameter can have this name.
constexpr const char* baseline_key = "the baseline";

CandidateSource resolve_baseline(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const std::string& name) {
  const Baseline& baseline = *std::ranges::find(spec.baselines, name, &Baseline::name);
  const Bindings scope = make_scope(spec, gpu, problem, default_config(spec));
  Job job = make_baseline_job(spec, baseline, scope);
  if (const auto limit = broken_limit(job, gpu)) throw InputError(*limit);
  if (job.timed.empty()) throw InputError("none of its launches applies");
  Program program = make_baseline_program(spec, baseline, scope, job, gpu.arch);
  return {std::move(job), std::move(program)};
}

}  // namespace

bool is_baseline(const Config& config) { return config.find(baseline_key) != nullptr; }

Config baseline_config(const std::string& name) { return {{baseline_key, name}}; }

std::string title_of(const std::string& kernel, const Problem& problem) {
  const std::string size = to_text(problem);
  return size.empty() ? kernel : kernel + ' ' + size;
}

Result failed_result(const Config& config, Status status, std::string message) {
  Result result;
  result.config = config;
  result.status = status;
  result.message = std::move(message);
  return result;
}

std::variant<CandidateSource, Result> resolve_candidate(const Spec& spec, const Gpu& gpu,
                                                        const Problem& problem, const Config& config) {
  try {
    if (const Value* name = config.find(baseline_key))
      return resolve_baseline(spec, gpu, problem, to_text(*name));
    const Bindings scope = make_scope(spec, gpu, problem, config);
    auto legal = make_legal_job(spec, gpu, scope);
    if (auto* illegal = std::get_if<Illegal>(&legal))
      return failed_result(config, Status::CannotLaunch, std::move(illegal->reason));
    Job& job = std::get<Job>(legal);
    if (job.timed.empty())
      return failed_result(config, Status::CannotLaunch, "none of the spec's launches applies");
    Program program = make_program(spec, scope, job, gpu.arch);
    return CandidateSource{std::move(job), std::move(program)};
  } catch (const InputError& error) {
    return failed_result(config, Status::CannotLaunch, error.what());
  }
}

std::variant<Candidate, Result> assemble_candidate(const Config& config, const CandidateSource& source,
                                                   const Compiled& compiled, const Gpu& gpu) {
  Result result = failed_result(config, Status::CompileFailed, compiled.log);
  result.compile_ms = compiled.compile_ms;
  result.inconclusive = compiled.inconclusive;
  if (!compiled.image) return result;

  result.status = Status::CannotLaunch;
  result.resources = resources_of(source.job, *compiled.image);
  if (auto why = signature_mismatch(source.job, *compiled.image)) {
    result.message = std::move(*why);
  } else if (result.resources.shared_bytes > gpu.shared_bytes) {
    result.message = fmt::format("a block needs {} bytes of shared memory, and the GPU allows {}",
                                 result.resources.shared_bytes, gpu.shared_bytes);
  } else {
    return Candidate{*compiled.image, source.job};
  }
  return result;
}

void note_guesses(const Spec& spec, const std::function<void(const std::string&)>& note) {
  if (spec.guesses.empty()) return;
  note(fmt::format("{}: these are still guesses: {}. Check each, and remove it from its list \"guessed\"",
                   spec.name, joined(spec.guesses)));
}

void require_runnable(const Spec& spec) {
  if (!spec.unsupported.empty()) throw InputError(spec.unsupported);
  require_rule(spec);
}

}  // namespace warptune
