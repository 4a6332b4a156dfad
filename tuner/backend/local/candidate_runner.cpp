#include "tuner/backend/local/candidate_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"
#include "db/model/timing_thresholds.hpp"
#include "tuner/backend/local/caller_context.hpp"
#include "tuner/compile/signature.hpp"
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
      default_(default_config(*task_.spec)),
      workloads_(worker, task_, [this](const CandidateSource& source) { return build_reference(source); }) {
  if (task_.settings.objective == Objective::Energy || task_.settings.details.energy)
    worker_.call(request::Conditions{true}, timing_thresholds.first_run_timeout_s);
  try {
    const PreparedWorkload prepared = workloads_.prepare(WorkloadId::Tuned, task_.problem);
    reference_s_ = prepared.reference_s;
    if (task_.settings.compare && task_.spec->reference.kind != Reference::Kind::Files &&
        !task_.has_caller_reference())
      usual_run_s_ = reference_s_;
    for (const CheckWeakness& weakness : prepared.weaknesses) report(weakness);
  } catch (...) {
    // The destructor will not run, and the arrays of a failed reference would take the next task's memory.
    worker_.release_workloads();
    throw;
  }
}

void CandidateRunner::report(const CheckWeakness& weakness) {
  const bool zeros = weakness.kind == CheckWeakness::Kind::ZerosPass;
  add_caveats({.zeros_would_pass = zeros, .no_op_would_pass = !zeros});
  const char* wrong_kernel = zeros ? "writes only zeros" : "changes nothing";
  const std::string cause = weakness.array
                                ? fmt::format(
                                      "in '{}' would pass, because the right values differ from that by less "
                                      "than the tolerance. Give it a smaller \"tolerance\", or other inputs",
                                      *weakness.array)
                                : "would pass at any tolerance, because that is what the reference does with "
                                  "these inputs. Check the arguments, their roles and their fills";
  worker_.note(
      fmt::format("{}: a kernel that {} {}", title_of(task_.spec->name, task_.problem), wrong_kernel, cause));
}

void CandidateRunner::add_caveats(const Caveats& caveats) {
  const std::lock_guard lock(caveats_mutex_);
  caveats_ = caveats_ | caveats;
}

Caveats CandidateRunner::conditions() const {
  const std::lock_guard lock(caveats_mutex_);
  return caveats_;
}

Candidate CandidateRunner::build_reference(const CandidateSource& source) {
  const CompilePool::Future compile = pool_.compile(source.program);
  auto candidate = assembled(default_, source, worker_.await(compile));
  if (const auto* result = std::get_if<Result>(&candidate)) {
    const bool is_default = task_.spec->reference.kind == Reference::Kind::Default;
    throw InputError(fmt::format("the {} failed ({}): {}", is_default ? "default configuration" : "reference",
                                 name_of(result->status), result->message));
  }
  return std::get<Candidate>(std::move(candidate));
}

std::variant<Candidate, Result> CandidateRunner::assembled(const Config& config,
                                                           const CandidateSource& source,
                                                           const Compiled& compiled) const {
  auto outcome = assemble_candidate(config, source, compiled, device_.gpu);
  if (auto* candidate = std::get_if<Candidate>(&outcome)) {
    for (const std::string& doubt : signature_doubts(source.job, candidate->image))
      worker_.note(fmt::format("{}: warning: {}", task_.spec->name, doubt));
    candidate->image = image_for(device_, std::move(candidate->image), source.program);
  } else if (compiled.timed_out && pool_.limit_s() < CompilePool::default_limit_s) {
    std::get<Result>(outcome).inconclusive = true;
  }
  return outcome;
}

double CandidateRunner::derived_timeout_s(const Config& config) const {
  if (usual_run_s_ == 0 || config == default_ || is_baseline(config))
    return timing_thresholds.first_run_timeout_s;
  // A candidate that is this slow cannot win. The constant part allows for a busy host.
  return device_.minimum_timeout_s + timing_thresholds.timeout_factor * usual_run_s_;
}

double CandidateRunner::within_budget_s(double timeout_s) const {
  if (usual_run_s_ == 0) return timeout_s;
  const double needed_s = device_.minimum_timeout_s + timing_thresholds.budget_timeout_factor *
                                                          std::max<double>(usual_run_s_, best_us_ / 1e6);
  return std::min(timeout_s,
                  std::max(needed_s, timing_thresholds.timeout_share_of_budget * task_.settings.budget_s));
}

double CandidateRunner::cancel_grace_s() const {
  return timing_thresholds.cancel_grace_s + timing_thresholds.budget_timeout_factor * usual_run_s_;
}

double CandidateRunner::finalist_timeout_s(const Config& config) const {
  // A finalist has run before, so a short --timeout must not remove it from the finals.
  return within_budget_s(std::max(derived_timeout_s(config), task_.settings.timeout_s.value_or(0)));
}

Result CandidateRunner::failure_of(const Config& config, const CandidateFailure& failure) {
  Result result = failed_result(config, failure.status(), failure.what());
  result.inconclusive = failure.inconclusive();
  if (result.status == Status::CannotLaunch) return result;
  // This starts a new worker, which runs the reference again. If the GPU itself has failed, that throws
  // Error, and the candidate is not blamed.
  poll_conditions();
  result.inconclusive |= result.status == Status::TimedOut && conditions().contended;
  return result;
}

template <class Message>
CandidateRunner::RunOutcome CandidateRunner::run(const Config& config, const Message& message,
                                                 double timeout_s) {
  try {
    Measurement measurement = worker_.call(message, timeout_s);
    if (usual_run_s_ == 0 || config == default_)
      usual_run_s_ = std::max<double>(usual_run_s_, measurement.run_s);
    if (task_.has_caller_judge() && measurement.wrong.empty() &&
        !task_.data->judge(config, std::exchange(measurement.outputs, {})))
      measurement = {"the caller's own check has rejected the outputs"};
    return {measurement.wrong.empty() ? Status::Ok : Status::WrongOutput, std::move(measurement)};
  } catch (const CandidateFailure& failure) {
    const Result result = failure_of(config, failure);
    return {result.status, {result.message}, result.inconclusive};
  }
}

CandidateRunner::RunOutcome CandidateRunner::run_in_search(const Config& config,
                                                           const request::Measure& request) {
  const double derived_s = derived_timeout_s(config);
  const double wanted_s = task_.settings.timeout_s.value_or(derived_s);
  const double timeout_s = within_budget_s(wanted_s);
  RunOutcome outcome = run(config, request, timeout_s);
  if (outcome.status != Status::TimedOut) return outcome;
  outcome.inconclusive |= timeout_s < derived_s;
  if (timeout_s < wanted_s) outcome.measurement.wrong += ", and the budget allows no more";
  return outcome;
}

void CandidateRunner::note_best(double time_us) {
  const double best_us = best_us_;
  if (best_us == 0 || time_us < best_us) best_us_ = time_us;
}

Result CandidateRunner::measure(const Config& config, const CandidateSource& source,
                                const Compiled& compiled) {
  constexpr std::size_t max_remembered = 20'000;
  auto outcome = assembled(config, source, compiled);
  const double compile_cost_s = compiled.from_cache ? 0 : compiled.compile_ms / 1e3 / pool_.jobs();
  if (auto* result = std::get_if<Result>(&outcome)) {
    result->cost_s = compile_cost_s;
    return std::move(*result);
  }
  request::Measure request{std::get<Candidate>(std::move(outcome)), task_.settings.cache, best_us_,
                           task_.settings.details};
  add_caveats({.self_timed = std::ranges::any_of(source.job.timed, &Step::returns_time)});

  const double start_s = steady_s();
  // A caller may expect other outputs of the same code in another configuration.
  if (outcome_by_code_.size() == max_remembered || task_.has_caller_judge()) outcome_by_code_.clear();
  workloads_.fit(request.candidate.job, WorkloadId::Tuned);
  const std::string hash = code_hash(request.candidate);
  auto known = outcome_by_code_.find(hash);
  if (known == outcome_by_code_.end())
    known = outcome_by_code_.emplace(hash, run_in_search(config, request)).first;
  const auto& [status, measurement, inconclusive] = known->second;

  Result result{config, status, measurement.timing, measurement.wrong};
  result.inconclusive = inconclusive;

  result.resources = resources_of(source.job, request.candidate.image);
  result.occupancy = measurement.occupancy;
  result.memory_bytes = timed_memory_bytes(request.candidate.job);
  result.compile_ms = compiled.compile_ms;
  result.measure_ms = (steady_s() - start_s) * 1e3;
  result.max_error = measurement.max_error;
  result.details = measurement.details;
  result.cost_s = compile_cost_s + result.measure_ms / 1e3;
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
  std::vector<FinalsAnswer> answers;
  answers.reserve(request.configs.size());
  for (const Config& config : request.configs)
    answers.push_back(request.kind == FinalsRequest::Kind::Energy ? energy_of(config) : counters_of(config));
  poll_conditions();
  return answers;
}

FinalsAnswer CandidateRunner::energy_of(const Config& config) {
  try {
    return {.energy_j = worker_.call(request::Energy{finalist(config)}, finalist_timeout_s(config))};
  } catch (const CandidateFailure& failure) {
    return {failure_of(config, failure)};
  }
}

FinalsAnswer CandidateRunner::counters_of(const Config& config) {
  try {
    const request::Count request{finalist(config), task_.settings.cache};
    return {.readings = worker_.call(request, timing_thresholds.first_run_timeout_s)};
  } catch (const CandidateFailure& failure) {
    return {failure_of(config, failure)};
  }
}

std::vector<FinalsAnswer> CandidateRunner::verify(const std::vector<Config>& configs,
                                                  const Problem& problem) {
  const WorkloadId workload = problem == task_.problem ? WorkloadId::Tuned : WorkloadId::Check;
  if (workload == WorkloadId::Check && check_problem_ != problem) {
    check_problem_.reset();
    workloads_.prepare(workload, problem);
    check_problem_ = problem;
  }
  // The search has the task's seed, and the check sizes have the next one.
  if (workload == WorkloadId::Tuned && (reseeds_ == 0 || reference_s_ < timing_thresholds.quick_reference_s))
    worker_.reseed(task_.settings.seed + 1 + ++reseeds_);
  std::vector<FinalsAnswer> answers(configs.size());
  auto built = build(configs, problem);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    auto* candidate = std::get_if<Candidate>(&built[i]);
    if (candidate == nullptr) {
      answers[i].failure = std::get<Result>(built[i]);
      continue;
    }
    workloads_.fit(candidate->job, workload);
    const auto [status, measurement, inconclusive] =
        run(configs[i], request::Verify{*candidate, workload}, finalist_timeout_s(configs[i]));
    answers[i].max_error = measurement.max_error;
    if (status != Status::Ok)
      answers[i].failure = {
          .config = configs[i], .status = status, .message = measurement.wrong, .inconclusive = inconclusive};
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
    if (configs.size() == 1) return {{failure_of(configs[0], failure)}};
    // One of them fails only sometimes. Running each alone shows which one.
    for (std::size_t i = 0; i < configs.size(); ++i) answers[i] = time_in_turns({configs[i]}, rounds)[0];
  }
  return answers;
}

void CandidateRunner::poll_conditions() {
  const DeviceConditions now =
      worker_.call(request::Conditions{.caller_has_context = has_primary_context(device_.ordinal)},
                   timing_thresholds.first_run_timeout_s);
  add_caveats(
      {.throttled = now.throttled, .contended = now.contended, .launch_blocking = now.launch_blocking});
  next_poll_s_ = steady_s() + timing_thresholds.conditions_poll_s;
}

}  // namespace warptune
