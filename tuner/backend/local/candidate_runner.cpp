#include "tuner/backend/local/candidate_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"
#include "db/model/timing_thresholds.hpp"
#include "tuner/backend/workload_plan.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {

namespace {

/// Returns a hash that is equal for candidates that do the same on the GPU.
std::string code_hash(const Candidate& candidate) {
  return hash_text(candidate.image.cubin + encode(candidate.job));
}

std::int64_t timed_memory_bytes(const Job& job) {
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < job.buffers.size(); ++i) {
    const auto uses = [&](const Step& step) { return step.uses(i); };
    if (std::any_of(job.timed.begin(), job.timed.end(), uses)) bytes += job.buffers[i].bytes();
  }
  return bytes;
}

}  // namespace

CandidateRunner::CandidateRunner(WorkerClient& worker, CompilePool& pool, Task task)
    : worker_(worker),
      pool_(pool),
      task_(std::move(task)),
      device_(worker.info().device),
      default_(default_config(*task_.spec)) {
  if (task_.settings.objective == Objective::Energy)
    worker_.call(request::Conditions{true}, timing_thresholds.first_run_timeout_s);
  try {
    const double reference_s = prepare(WorkloadId::Tuned, task_.problem);
    if (task_.settings.compare && task_.spec->reference.kind != Reference::Kind::Files)
      usual_run_s_ = reference_s;
  } catch (...) {
    // The destructor will not run, and the arrays of a failed reference would take the next task's memory.
    worker_.release_workloads();
    throw;
  }
}

double CandidateRunner::prepare(WorkloadId workload, const Problem& problem) {
  WorkloadPlan plan = plan_workload(task_, device_.gpu, problem);
  const ReferenceSources sources = resolve_reference(*task_.spec, device_.gpu, problem);
  const auto built = [&](const CandidateSource& source) {
    const CompilePool::Future compile = pool_.compile(source.program);
    auto candidate = assembled(default_, source, worker_.await(compile));
    if (const auto* result = std::get_if<Result>(&candidate)) {
      const bool is_default = task_.spec->reference.kind == Reference::Kind::Default;
      throw InputError(fmt::format("the {} failed ({}): {}",
                                   is_default ? "default configuration" : "reference",
                                   name_of(result->status), result->message));
    }
    return std::get<Candidate>(std::move(candidate));
  };
  if (sources.initializer) plan.initializer = built(*sources.initializer);
  if (sources.reference && task_.settings.compare) plan.reference = built(*sources.reference);
  return worker_.prepare(
      workload, std::move(plan),
      std::max(timing_thresholds.first_run_timeout_s, task_.settings.timeout_s.value_or(0)));
}

std::variant<Candidate, Result> CandidateRunner::assembled(const Config& config,
                                                           const CandidateSource& source,
                                                           const Compiled& compiled) const {
  auto outcome = assemble_candidate(config, source, compiled, device_.gpu);
  if (auto* candidate = std::get_if<Candidate>(&outcome))
    candidate->image = image_for(device_, std::move(candidate->image), source.program);
  return outcome;
}

double CandidateRunner::derived_timeout_s(const Config& config) const {
  if (!usual_run_s_ || config == default_) return timing_thresholds.first_run_timeout_s;
  // A candidate that is this slow cannot win. The constant part allows for a busy host.
  return device_.minimum_timeout_s + timing_thresholds.timeout_factor * *usual_run_s_;
}

double CandidateRunner::finalist_timeout_s(const Config& config) const {
  // A finalist has run before, so a short --timeout must not remove it from the finals.
  return std::max(derived_timeout_s(config), task_.settings.timeout_s.value_or(0));
}

template <class Message>
CandidateRunner::RunOutcome CandidateRunner::run(const Config& config, const Message& message,
                                                 double timeout_s) {
  try {
    Measurement measurement = worker_.call(message, timeout_s);
    if (!usual_run_s_ || config == default_)
      usual_run_s_ = std::max(usual_run_s_.value_or(0), measurement.run_s);
    return {measurement.wrong.empty() ? Status::Ok : Status::WrongOutput, std::move(measurement)};
  } catch (const CandidateFailure& failure) {
    return {failure.status(), {failure.what()}};
  }
}

void CandidateRunner::note_best(double time_us) {
  const double best_us = best_us_;
  if (best_us == 0 || time_us < best_us) best_us_ = time_us;
}

Result CandidateRunner::measure(const Config& config, const CandidateSource& source,
                                const Compiled& compiled) {
  constexpr std::size_t max_remembered = 20'000;
  auto outcome = assembled(config, source, compiled);
  if (auto* result = std::get_if<Result>(&outcome)) return std::move(*result);
  const request::Measure request{std::get<Candidate>(std::move(outcome)), task_.settings.cache, best_us_};

  const double start_s = steady_s();
  if (outcome_by_code_.size() == max_remembered) outcome_by_code_.clear();
  const std::string hash = code_hash(request.candidate);
  auto known = outcome_by_code_.find(hash);
  if (known == outcome_by_code_.end())
    known =
        outcome_by_code_
            .emplace(hash, run(config, request, task_.settings.timeout_s.value_or(derived_timeout_s(config))))
            .first;
  const auto& [status, measurement] = known->second;

  Result result{config, status, measurement.timing, measurement.wrong};

  result.resources = resources_of(source.job, request.candidate.image);
  result.occupancy = measurement.occupancy;
  result.memory_bytes = timed_memory_bytes(source.job);
  result.compile_ms = compiled.compile_ms;
  result.measure_ms = (steady_s() - start_s) * 1e3;
  if (status == Status::Ok) note_best(result.timing.median_us);
  if (status == Status::Ok && start_s > next_poll_s_) poll_conditions();
  return result;
}

std::vector<std::variant<Candidate, Result>> CandidateRunner::build(const std::vector<Config>& configs,
                                                                    const Problem& problem) {
  std::vector<std::pair<std::variant<CandidateSource, Result>, CompilePool::Future>> started;
  for (const Config& config : configs) {
    auto& [resolved, compile] = started.emplace_back(
        resolve_candidate(*task_.spec, device_.gpu, problem, config), CompilePool::Future());
    if (const auto* source = std::get_if<CandidateSource>(&resolved))
      compile = pool_.compile(source->program);
  }
  std::vector<std::variant<Candidate, Result>> built;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto& [resolved, compile] = started[i];
    const auto* source = std::get_if<CandidateSource>(&resolved);
    built.push_back(source != nullptr ? assembled(configs[i], *source, worker_.await(compile))
                                      : std::get<Result>(resolved));
  }
  return built;
}

std::vector<FinalsAnswer> CandidateRunner::answer(const FinalsRequest& request) {
  if (request.kind == FinalsRequest::Kind::Verify) return verify(request.configs, request.problem);
  if (request.kind == FinalsRequest::Kind::Time) return time_in_turns(request.configs, request.rounds);
  std::vector<FinalsAnswer> answers(request.configs.size());
  for (std::size_t i = 0; i < answers.size(); ++i)
    answers[i].energy_j =
        worker_.call(request::Energy{finalist(request.configs[i])}, timing_thresholds.first_run_timeout_s);
  poll_conditions();
  return answers;
}

std::vector<FinalsAnswer> CandidateRunner::verify(const std::vector<Config>& configs,
                                                  const Problem& problem) {
  const WorkloadId workload = problem == task_.problem ? WorkloadId::Tuned : WorkloadId::Check;
  if (workload == WorkloadId::Check && check_problem_ != problem) {
    check_problem_.reset();
    prepare(workload, problem);
    check_problem_ = problem;
  }
  std::vector<FinalsAnswer> answers(configs.size());
  auto built = build(configs, problem);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto* candidate = std::get_if<Candidate>(&built[i]);
    if (candidate == nullptr) {
      answers[i].failure = std::get<Result>(built[i]);
      continue;
    }
    const auto [status, measurement] =
        run(configs[i], request::Verify{*candidate, workload}, finalist_timeout_s(configs[i]));
    if (status != Status::Ok) answers[i].failure = failed_result(configs[i], status, measurement.wrong);
    if (workload == WorkloadId::Tuned) finalists_[configs[i]] = *candidate;
  }
  // The finals begin and end with this step.
  if (workload == WorkloadId::Tuned) poll_conditions();
  return answers;
}

const Candidate& CandidateRunner::finalist(const Config& config) const {
  precondition(finalists_.contains(config), "a finalist is verified before it is timed");
  return finalists_.at(config);
}

std::vector<FinalsAnswer> CandidateRunner::time_in_turns(const std::vector<Config>& configs, int rounds) {
  request::Sample request{{}, task_.settings.cache, rounds};
  std::map<std::string, std::size_t> index_by_code;
  std::vector<std::size_t> indices;
  double timeout_s = 0;
  for (const Config& config : configs) {
    const auto [entry, is_new] = index_by_code.emplace(code_hash(finalist(config)), index_by_code.size());
    if (is_new) request.candidates.push_back(finalist(config));
    indices.push_back(entry->second);
    timeout_s = std::max(timeout_s, finalist_timeout_s(config));
  }
  std::vector<FinalsAnswer> answers(configs.size());
  try {
    const auto times_us = worker_.call(request, timeout_s);
    for (std::size_t i = 0; i < configs.size(); ++i) answers[i].times_us = times_us[indices[i]];
  } catch (const CandidateFailure& failure) {
    if (configs.size() == 1) return {{failed_result(configs[0], failure.status(), failure.what())}};
    // One of them fails only sometimes. Running each alone shows which one.
    for (std::size_t i = 0; i < configs.size(); ++i) answers[i] = time_in_turns({configs[i]}, rounds)[0];
  }
  return answers;
}

void CandidateRunner::poll_conditions() {
  const DeviceConditions now = worker_.call(request::Conditions{}, timing_thresholds.first_run_timeout_s);
  if (now.throttled) throttled_ = true;
  if (now.contended) contended_ = true;
  next_poll_s_ = steady_s() + timing_thresholds.conditions_poll_s;
}

}  // namespace warptune
