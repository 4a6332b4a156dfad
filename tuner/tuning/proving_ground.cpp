#include "tuner/tuning/proving_ground.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/hash.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/workload_plan.hpp"

namespace warptune {

namespace {

/// For a run that there is nothing to compare with yet.
constexpr double first_run_limit_s = 60;
constexpr double look_every_s = 1;

/// Equal for candidates that do the same on the GPU.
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

ProvingGround::ProvingGround(Worker& worker, CompilePool& pool, Task task)
    : worker_(worker),
      pool_(pool),
      task_(std::move(task)),
      device_(worker.info().device),
      default_(default_config(*task_.spec)),
      next_look_s_(steady_s() + look_every_s) {
  if (task_.objective == Objective::Energy) worker_.call(request::Conditions{true}, first_run_limit_s);
  const double reference_s = prepare(Slot::Tuned, task_.problem);
  if (task_.compare && task_.spec->reference.kind != Reference::Kind::Files) usual_run_s_ = reference_s;
}

double ProvingGround::prepare(Slot slot, const Problem& problem) {
  WorkloadPlan plan = plan_workload(task_, device_.gpu, problem);
  const ReferenceBlueprints blueprints = draw_up_reference(*task_.spec, device_.gpu, problem);
  const auto built = [&](const Blueprint& blueprint) {
    const CompilePool::Future compile = pool_.compile(blueprint.program);
    auto candidate = assembled(default_, blueprint, worker_.await(compile));
    if (const auto* result = std::get_if<Result>(&candidate)) {
      const bool is_default = task_.spec->reference.kind == Reference::Kind::Default;
      throw InputError(fmt::format("the {} failed ({}): {}",
                                   is_default ? "default configuration" : "reference",
                                   name_of(result->status), result->message));
    }
    return std::get<Candidate>(std::move(candidate));
  };
  if (blueprints.initializer) plan.initializer = built(*blueprints.initializer);
  if (blueprints.reference && task_.compare) plan.reference = built(*blueprints.reference);
  return worker_.prepare(slot, std::move(plan), std::max(first_run_limit_s, task_.timeout_s.value_or(0)));
}

std::variant<Candidate, Result> ProvingGround::assembled(const Config& config, const Blueprint& blueprint,
                                                         const Compiled& compiled) const {
  auto outcome = assemble(config, blueprint, compiled, device_.gpu);
  if (auto* candidate = std::get_if<Candidate>(&outcome); candidate != nullptr && device_.emulated) {
    candidate->image.program = blueprint.program;
  }
  return outcome;
}

double ProvingGround::usual_limit_s(const Config& config) const {
  if (!usual_run_s_ || config == default_) return first_run_limit_s;
  // Nothing that slow can win. The constant covers a busy host, which an emulated device feels in full.
  return (device_.emulated ? 3 : 1) + 30 * *usual_run_s_;
}

double ProvingGround::finalist_limit_s(const Config& config) const {
  // It has run before, and a short --timeout must not cost it its place.
  return std::max(usual_limit_s(config), task_.timeout_s.value_or(0));
}

template <class Message>
ProvingGround::Verdict ProvingGround::run(const Config& config, const Message& message, double limit_s) {
  try {
    Measurement measurement = worker_.call(message, limit_s);
    if (!usual_run_s_ || config == default_)
      usual_run_s_ = std::max(usual_run_s_.value_or(0), measurement.run_s);
    return {measurement.wrong.empty() ? Status::Ok : Status::WrongOutput, std::move(measurement)};
  } catch (const CandidateFailure& failure) {
    return {failure.status(), {failure.what()}};
  }
}

void ProvingGround::note_best(double time_us) {
  const double best_us = best_us_;
  if (best_us == 0 || time_us < best_us) best_us_ = time_us;
}

Result ProvingGround::measure(const Config& config, const Blueprint& blueprint, const Compiled& compiled) {
  constexpr std::size_t max_remembered = 20'000;
  auto outcome = assembled(config, blueprint, compiled);
  if (auto* result = std::get_if<Result>(&outcome)) return std::move(*result);
  const request::Measure request{std::get<Candidate>(std::move(outcome)), task_.cache, best_us_};

  const double start_s = steady_s();
  if (by_code_.size() == max_remembered) by_code_.clear();
  const std::string hash = code_hash(request.candidate);
  auto known = by_code_.find(hash);
  if (known == by_code_.end())
    known =
        by_code_.emplace(hash, run(config, request, task_.timeout_s.value_or(usual_limit_s(config)))).first;
  const auto& [status, measurement] = known->second;

  Result result{config, status, measurement.timing, measurement.wrong};

  result.resources = resources_of(blueprint.job, request.candidate.image);
  result.occupancy = measurement.occupancy;
  result.memory_bytes = timed_memory_bytes(blueprint.job);
  result.compile_ms = compiled.compile_ms;
  result.measure_ms = (steady_s() - start_s) * 1e3;
  if (status == Status::Ok) note_best(result.timing.median_us);
  if (status == Status::Ok && start_s > next_look_s_) conditions();
  return result;
}

std::vector<std::variant<Candidate, Result>> ProvingGround::build(const std::vector<Config>& configs,
                                                                  const Problem& problem) {
  std::vector<std::pair<std::variant<Blueprint, Result>, CompilePool::Future>> started;
  for (const Config& config : configs) {
    auto& [drawn, compile] =
        started.emplace_back(draw_up(*task_.spec, device_.gpu, problem, config), CompilePool::Future());
    if (const auto* blueprint = std::get_if<Blueprint>(&drawn)) compile = pool_.compile(blueprint->program);
  }
  std::vector<std::variant<Candidate, Result>> built;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto& [drawn, compile] = started[i];
    const auto* blueprint = std::get_if<Blueprint>(&drawn);
    built.push_back(blueprint != nullptr ? assembled(configs[i], *blueprint, worker_.await(compile))
                                         : std::get<Result>(drawn));
  }
  return built;
}

std::vector<Result> ProvingGround::verify(const std::vector<Config>& configs, const Problem& problem) {
  const Slot slot = problem == task_.problem ? Slot::Tuned : Slot::Check;
  if (slot == Slot::Check && checked_ != problem) {
    checked_.reset();
    prepare(slot, problem);
    checked_ = problem;
  }
  std::vector<Result> failures;
  auto built = build(configs, problem);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const auto* candidate = std::get_if<Candidate>(&built[i]);
    if (candidate == nullptr) {
      failures.push_back(std::get<Result>(built[i]));
      continue;
    }
    const auto [status, measurement] =
        run(configs[i], request::Verify{*candidate, slot}, finalist_limit_s(configs[i]));
    if (status != Status::Ok) failures.push_back(failed(configs[i], status, measurement.wrong));
    if (slot == Slot::Tuned) finalists_[configs[i]] = *candidate;
  }
  return failures;
}

const Candidate& ProvingGround::finalist(const Config& config) {
  if (!finalists_.contains(config)) throw Error(to_text(config) + " cannot be timed before it is verified");
  return finalists_.at(config);
}

Samples ProvingGround::sample(const std::vector<Config>& configs, int rounds) {
  request::Sample request{{}, task_.cache, rounds};
  std::map<std::string, std::size_t> place_by_code;
  std::vector<std::size_t> places;
  double limit_s = 0;
  for (const Config& config : configs) {
    const auto [entry, is_new] = place_by_code.emplace(code_hash(finalist(config)), place_by_code.size());
    if (is_new) request.candidates.push_back(finalist(config));
    places.push_back(entry->second);
    limit_s = std::max(limit_s, finalist_limit_s(config));
  }
  Samples samples;
  try {
    const auto times_us = worker_.call(request, limit_s);
    for (const std::size_t place : places) samples.times_us.push_back(times_us[place]);
  } catch (const CandidateFailure& failure) {
    if (configs.size() == 1) return {{{}}, {failed(configs[0], failure.status(), failure.what())}};
    // One of them fails now and then. Running each alone shows which.
    for (const Config& config : configs) {
      Samples alone = sample({config}, rounds);
      samples.times_us.push_back(std::move(alone.times_us[0]));
      samples.failures.insert(samples.failures.end(), alone.failures.begin(), alone.failures.end());
    }
  }
  return samples;
}

double ProvingGround::energy_j(const Config& config) {
  return worker_.call(request::Energy{finalist(config)}, first_run_limit_s);
}

Caveats ProvingGround::conditions() {
  const DeviceConditions now = worker_.call(request::Conditions{}, first_run_limit_s);
  conditions_.throttled |= now.throttled;
  conditions_.contended |= now.contended;
  next_look_s_ = steady_s() + look_every_s;
  return conditions_;
}

}  // namespace warptune
