#include "tuner/tuning/tune_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/hash.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/legality.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/finals/baselines.hpp"
#include "tuner/finals/finals.hpp"
#include "tuner/history/priors.hpp"
#include "tuner/history/recorder.hpp"
#include "tuner/history/toolchain_change.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/failure_policy.hpp"
#include "tuner/tuning/gain_history.hpp"

namespace warptune {

namespace {

/// Returns the peak for the one type that all the kernel's floating-point arrays have, if that was measured.
std::optional<double> peak_tflops(const Spec& spec, const Bindings& scope, const Calibration& calibration) {
  std::set<std::string> types;
  for (const Argument& argument : spec.arguments) {
    if (argument.role == Role::Input || is_compared(argument.role)) types.insert(argument.type.expand(scope));
  }
  std::erase_if(types,
                [](const std::string& type) { return type.starts_with('i') || type.starts_with('u'); });
  if (types.size() != 1) return std::nullopt;
  return types.contains("f32")   ? calibration.f32_tflops
         : types.contains("f64") ? calibration.f64_tflops
                                 : std::nullopt;
}

/// Takes one task from its history through the search to the finals.
class TaskDriver {
 public:
  TaskDriver(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
             const TaskBudget& budget, const TuneHooks& hooks, double command_budget_s)
      : backend_(backend),
        store_(databases.own),
        planned_(planned),
        spec_(*planned.task.spec),
        hooks_(hooks),
        outcome_{describe_run(planned, backend.info()), planned.pins},
        run_(outcome_.run),
        budget_(budget),
        space_(spec_, run_.gpu, run_.problem, planned.pins),
        default_(if_legal(default_config(spec_))),
        history_(read_history(databases.all(), run_, spec_, space_, planned.reuse)),
        policy_({default_config(spec_), history_.compiled_finalists},
                [this](const Result& result) { record(result); }) {
    run_.budget_s = command_budget_s;
    outcome_.valid = space_.valid();
    outcome_.from_range = planned.range.has_value();
    outcome_.calls = planned.calls;
    outcome_.spec = planned.task.spec;
    outcome_.device = backend.info().device;
  }

  TaskOutcome run() && {
    Task task = planned_.task;
    task.settings.budget_s = budget_.total_s;
    evaluator_ = backend_.open(task);
    recorder_.emplace(store_, run_, to_stored(spec_));
    try {
      retime_outdated();
      search();
      if (outcome_.end != SearchEnd::Interrupted) hold_finals();
    } catch (const Interrupted&) {
      outcome_.end = SearchEnd::Interrupted;
    } catch (const StoreError&) {
      throw;
    } catch (const std::exception&) {
      recorder_->save(caveats());
      throw;
    }
    recorder_->save(caveats());
    run_.caveats = caveats();
    run_.finished = outcome_.end != SearchEnd::Interrupted;
    run_.elapsed_s = elapsed_s();
    outcome_.fixed_s = spent_s() - (last_result_s_ - first_result_s_.value_or(0));

    std::vector<Finalist> finalists = outcome_.finalists;
    // A winner that the spec no longer offers is listed without a time. Otherwise it would remain the winner.
    if (!finalists.empty() && history_.incumbent && !offered_incumbent())
      finalists.push_back({*history_.incumbent});
    store_.end_run(run_, finalists);
    report(0, true);
    if (run_.finished && finalists.empty() && policy_.default_failure())
      throw InputError("no candidate passed, and " + default_failed(*policy_.default_failure()));
    return std::move(outcome_);
  }

 private:
  double elapsed_s() const { return steady_s() - start_s_; }
  /// Returns the elapsed time that counts against the budget.
  double spent_s() const { return elapsed_s() - (backend_.lock_wait_s() - lock_wait_at_start_s_); }
  Caveats caveats() const { return run_.caveats | evaluator_->conditions(); }

  std::optional<Config> if_legal(const Config& config) const {
    return is_legal(spec_, run_.gpu, run_.problem, config) ? std::optional(config) : std::nullopt;
  }

  /// Returns the stored winner, if the spec still has its values and it is legal.
  std::optional<Config> offered_incumbent() const {
    std::optional<Config> config = history_.incumbent ? completed(spec_, *history_.incumbent) : std::nullopt;
    return config && has_listed_values(spec_, *config) ? if_legal(*config) : std::nullopt;
  }

  std::size_t evals_left() const {
    return planned_.max_evals.value_or(SearchLimits{}.max_evals) -
           static_cast<std::size_t>(outcome_.evaluated);
  }

  void report(double left_s, bool ended = false) {
    const double best_us =
        outcome_.finalists.empty() ? leaders_.best_us() : outcome_.finalists[0].timing.median_us;
    hooks_.on_progress({run_, outcome_.evaluated, recorder_->saved(), elapsed_s(), left_s, best_us, ended});
  }

  void report_progress() {
    recorder_->save_if_due(caveats());
    const auto done = static_cast<double>(outcome_.evaluated);
    const double untried = outcome_.valid - static_cast<double>(outcome_.reused) - done;
    report(budget_.remaining_s(spent_s(), done, std::min(untried, static_cast<double>(evals_left()))));
  }

  void record(Result result) {
    result.at_s = elapsed_s();
    recorder_->add(result);
    outcome_.failures.add(result);
    if (result.at_fault() && result.config == incumbent_) incumbent_.reset();
  }

  void on_default_result(const Result& result) {
    default_us_ = result.timing.median_us;
    if (result.status == Status::Ok) return;
    if (result.at_fault() && default_is_reference(planned_.task)) throw InputError(default_failed(result));
    hooks_.on_note(fmt::format("{}: {}\nThe other candidates are tried.", title_of(run_.kernel, run_.problem),
                               default_failed(result)));
  }

  void on_search_result(Result& result) {
    result.details.ranked_by = hooks_.on_result(result);
    ++outcome_.evaluated;
    last_result_s_ = spent_s();
    if (!first_result_s_) first_result_s_ = last_result_s_;
    if (result.config == untried_prior_best_) untried_prior_best_.reset();
    policy_.add(result);
    if (result.config == default_config(spec_)) on_default_result(result);
    if (leaders_.add(result.config, result.timing)) evaluator_->note_best(leaders_.best_us());
    gains_.add(leaders_.best_us(), outcome_.evaluated);
  }

  SearchEnd evaluate(Strategy& strategy, const std::vector<Point>& first, const SearchLimits& limits,
                     const std::function<void(Result&)>& on_result) {
    const auto on_results = [&](std::span<Result> results) {
      std::for_each(results.begin(), results.end(), on_result);
    };
    const auto poll = [&] {
      report_progress();
      return hooks_.interrupted();
    };
    const auto reserved_s = [&] {
      return budget_.reserved_s(
          limits.budget_s, minimum_finals_s(planned_.task, leaders_, default_us_, evaluator_->reference_s()));
    };
    const auto has_converged = [&] { return planned_.may_converge && gains_.has_converged(); };
    return run_search(space_, strategy, *evaluator_, limits, {on_results, poll, reserved_s, has_converged},
                      first);
  }

  void retime_outdated() {
    if (history_.outdated.empty()) return;
    std::vector<Point> points = outdated_leaders(history_);
    std::erase_if(points, [&](const Point& point) { return history_.known.contains(point); });
    points.resize(std::min(points.size(), evals_left()));
    SearchLimits only_those;
    only_those.max_evals = points.size();
    const SearchEnd end =
        evaluate(*make_strategy("random", space_, 0), points, only_those, [&](Result result) {
          ++outcome_.evaluated;
          policy_.store(result);
          const Point point = space_.locate(result.config).value();
          history_.disturbed.erase(point);
          history_.known[point] = result.timing.valid() ? std::optional(result.timing) : std::nullopt;
        });
    if (end == SearchEnd::Interrupted) throw Interrupted();
    const bool kept = settle_outdated(history_, space_);
    search_is_unnecessary_ = kept && planned_.searched_before;
    if (points.empty()) return;
    hooks_.on_note(fmt::format("the driver or the compiler has changed; the best {} were timed again, and {}",
                               points.size(),
                               kept ? "kept their order" : "moved, so the search starts over"));
  }

  /// Returns the default, the spec's variants and the contenders, unless their results are known.
  std::vector<Point> first_points() const {
    std::vector<Config> configs =
        planned_.sampled ? std::vector{default_config(spec_)} : named_configs(spec_);
    configs.insert(configs.end(), planned_.contenders.begin(), planned_.contenders.end());
    std::vector<Point> points;
    for (const Config& config : configs) {
      const auto point = space_.locate(config);
      if (point && !history_.known.contains(*point) &&
          std::find(points.begin(), points.end(), *point) == points.end()) {
        points.push_back(*point);
      }
    }
    return points;
  }

  void inherit_caveats() {
    Caveats inherited;
    for (const auto& entry : history_.disturbed) inherited = inherited | entry.second;
    if (inherited == Caveats{}) return;
    run_.caveats = run_.caveats | inherited;
    hooks_.on_note(
        fmt::format("{}: stored times are reused with their caveats ({}); --fresh measures them again",
                    title_of(run_.kernel, run_.problem), joined(names_of(inherited))));
  }

  /// Says what to do if much of the space differs from a default that is the reference only for lack of
  /// another.
  void note_changed_outputs() const {
    if (!default_is_reference(planned_.task)) return;
    std::int64_t wrong = 0;
    for (const auto& [example, count] : outcome_.failures.causes())
      wrong += example.status == Status::WrongOutput ? count : 0;
    if (4 * wrong <= outcome_.evaluated) return;
    std::vector<std::string> unchanged;
    for (const Parameter& parameter : spec_.parameters) {
      const Bindings usual{{parameter.name, parameter.default_value}};
      const auto has_it = [&](const Leaderboard::Entry& entry) { return entry.config.includes(usual); };
      if (parameter.values.size() > 1 && std::ranges::all_of(leaders_.entries(), has_it))
        unchanged.push_back(to_text(usual));
    }
    hooks_.on_note(
        fmt::format("{}: {} of {} candidates give other outputs than the default configuration, which is the "
                    "reference because no other is given.{} If a parameter is meant to change the result, "
                    "fix it with --where, or give --no-verify",
                    title_of(run_.kernel, run_.problem), wrong, outcome_.evaluated,
                    unchanged.empty() ? "" : fmt::format(" All that agree have {}.", joined(unchanged))));
  }

  void search() {
    // A default that failed is tried again, because the cause may have been the machine.
    if (const auto point = default_ ? space_.locate(*default_) : std::nullopt) {
      if (history_.known.contains(*point) && !history_.known[*point]) history_.known.erase(*point);
      if (history_.known.contains(*point)) default_us_ = history_.known[*point]->median_us;
    }
    if (history_.known.empty() && !planned_.sampled)
      untried_prior_best_ = best_of_priors(history_.priors, space_);
    const auto strategy = make_strategy(planned_.only_contenders ? "random" : planned_.strategy, space_,
                                        run_.seed, std::exchange(history_.priors, {}));
    const std::vector<Point> first = first_points();
    if (!first.empty() && space_.config(first[0]) == default_config(spec_)) policy_.wait_for_default();
    outcome_.reused = std::ssize(history_.known) - outcome_.evaluated;
    for (const auto& [point, timing] : std::exchange(history_.known, {})) {
      strategy->tell(point, timing ? std::optional(timing->median_us) : std::nullopt);
      if (timing) leaders_.add(space_.config(point), *timing);
      outcome_.failed_earlier += timing ? 0 : 1;
    }
    outcome_.failed_earlier -= outcome_.failures.total();
    inherit_caveats();
    gains_.add(leaders_.best_us(), 0);
    if (leaders_.best_us() > 0) evaluator_->note_best(leaders_.best_us());
    if (search_is_unnecessary_) return;
    const SearchLimits limits = planned_.only_contenders
                                    ? SearchLimits{.max_evals = first.size()}
                                    : SearchLimits{budget_.search_s(spent_s()), evals_left()};
    outcome_.end = evaluate(*strategy, first, limits, [&](Result& result) { on_search_result(result); });
    policy_.flush();
    note_changed_outputs();
    // The size of a space that is not listed is only an estimate.
    outcome_.valid = std::max(outcome_.valid, static_cast<double>(outcome_.evaluated + outcome_.reused));
    outcome_.still_improving = gains_.gained_in_second_half();
  }

  void hold_finals() {
    recorder_->save_if_due(caveats());
    std::vector<Config> entrants = planned_.entrants;
    if (untried_prior_best_ && outcome_.end == SearchEnd::Budget) entrants.push_back(*untried_prior_best_);
    std::erase_if(entrants,
                  [&](const Config& config) { return !space_.locate(config) || !if_legal(config); });
    const auto on_failure = [&](Result& failure) {
      hooks_.on_result(failure);
      policy_.store(failure);
    };
    RaceResult result = run_finals(
        *evaluator_, {planned_.task, run_.gpu, leaders_, policy_.default_failure() ? std::nullopt : default_,
                      incumbent_, budget_.race_time(spent_s()), on_failure, entrants});
    run_.caveats.unstable = result.unstable;
    outcome_.finalists = std::move(result.finalists);
    if (outcome_.finalists.empty()) return;
    if (outcome_.finalists[0].config == untried_prior_best_) outcome_.still_improving = true;

    const Calibration& calibration = backend_.info().calibration;
    const auto own_us = [&](double sample_us) { return sample_us - calibration.overhead_us.value_or(0); };
    for (Finalist& finalist : outcome_.finalists) {
      const double kernel_us = own_us(finalist.timing.median_us);
      if (calibration.overhead_us && kernel_us > 0 && !caveats().self_timed)
        finalist.kernel_time_us = kernel_us;
    }
    run_.caveats.too_short = own_us(outcome_.finalists[0].timing.median_us) <
                             timing_thresholds.too_short_factor * own_us(calibration.floor_us);
    run_.baselines = time_baselines(*evaluator_, planned_.task, outcome_.finalists[0], hooks_.on_note);
  }

  const double start_s_ = steady_s();
  GpuBackend& backend_;
  const double lock_wait_at_start_s_ = backend_.lock_wait_s();
  Store& store_;
  const PlannedTask& planned_;
  const Spec& spec_;
  const TuneHooks& hooks_;
  TaskOutcome outcome_;
  Run& run_;
  const TaskBudget budget_;
  const Space space_;
  const std::optional<Config> default_;
  History history_;
  std::optional<Config> incumbent_ = offered_incumbent();  ///< Absent once it has failed by its own fault.
  /// The best candidate of the priors, until it is tried. It enters the finals if the time ran out before
  /// that.
  std::optional<Config> untried_prior_best_;
  FailurePolicy policy_;
  Leaderboard leaders_;
  double default_us_ = 0;
  GainHistory gains_;
  std::optional<double> first_result_s_;
  double last_result_s_ = 0;
  bool search_is_unnecessary_ = false;

  std::optional<Recorder> recorder_;
  std::unique_ptr<TaskEvaluator> evaluator_;
};

}  // namespace

const Finalist* winner_of(const TaskOutcome& outcome) {
  const auto found =
      std::find_if(outcome.finalists.begin(), outcome.finalists.end(),
                   [&](const Finalist& finalist) { return finalist.config.includes(outcome.pins); });
  return found != outcome.finalists.end() ? &*found : nullptr;
}

void add_earlier_pass(TaskOutcome& outcome, const TaskOutcome& earlier) {
  outcome.evaluated += earlier.evaluated;
  outcome.reused = earlier.reused;
  outcome.failed_earlier = earlier.failed_earlier;
  outcome.run.elapsed_s += earlier.run.elapsed_s;
  outcome.failures.merge(earlier.failures);
  if (outcome.end == SearchEnd::Interrupted) outcome.finalists = earlier.finalists;
}

Run describe_run(const PlannedTask& planned, const BackendInfo& backend) {
  const Task& task = planned.task;
  const Spec& spec = *task.spec;
  Run run;
  run.id = random_id();
  run.gpu = backend.device.gpu;
  run.kernel = spec.name;
  run.fingerprint = fingerprint(spec);
  run.checks = checks_of(spec);
  run.problem = task.problem;
  run.origin = backend.device.origin;
  run.driver = backend.device.driver;
  run.compiler = backend.compiler;
  run.cache = task.settings.cache;
  run.objective = task.settings.objective;
  run.strategy = planned.strategy;
  run.seed = task.settings.seed;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  run.started_ms = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  const Bindings scope = make_scope(spec, run.gpu, task.problem, default_config(spec));
  if (!spec.bytes.empty()) run.bytes = spec.bytes.number(scope);
  if (!spec.flops.empty()) {
    run.flops = spec.flops.number(scope);
    run.peak_tflops = peak_tflops(spec, scope, backend.calibration);
  }
  if (!spec.traffic.text().empty()) run.traffic = spec.traffic.expand(scope);
  run.ceiling = spec.ceiling;
  run.sampled = planned.sampled;
  run.copy_gbps = backend.calibration.copy_gbps;
  run.caveats.unverified = !task.settings.compare && !(task.has_caller_judge() && task.data->judge_verifies);
  return run;
}

TaskOutcome tune_task(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                      const TaskBudget& budget, const TuneHooks& hooks, double command_budget_s) {
  return TaskDriver(backend, databases, planned, budget, hooks, command_budget_s).run();
}

}  // namespace warptune
