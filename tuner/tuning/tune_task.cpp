#include "tuner/tuning/tune_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/hash.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/blueprint.hpp"
#include "tuner/tuning/finals.hpp"
#include "tuner/tuning/recorder.hpp"
#include "tuner/tuning/retune.hpp"

namespace warptune {

namespace {

/// A tenth of the search's time, within bounds. A close race may take longer, where the allowance has room.
RaceTime race_time(double search_s, double allowed_s) {
  const double usual_s = std::clamp(0.1 * search_s, 0.06, 2.0);
  return {usual_s, std::max(usual_s, std::min(0.4, 0.15 * allowed_s))};
}

class TaskRun {
 public:
  TaskRun(Station& station, const Databases& databases, const Assignment& assignment,
          const TimeAllowance& allowance, const TuneHooks& hooks)
      : station_(station),
        store_(databases.own),
        assignment_(assignment),
        spec_(*assignment.task.spec),
        hooks_(hooks),
        outcome_{describe_run(assignment, station.info()), assignment.pins},
        run_(outcome_.run),
        allowed_s_(allowance.task_s),
        space_(spec_, run_.gpu, run_.problem, assignment.pins),
        default_(legal(default_config(spec_))) {
    run_.budget_s = allowance.command_s;
    outcome_.valid = space_.valid();
    std::vector<const Store*> stores{&store_};
    for (const Store& other : databases.others) stores.push_back(&other);
    history_ = read_history(stores, run_, spec_, space_, assignment.reuse);
  }

  TuneOutcome run() && {
    rig_ = station_.open(assignment_.task);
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
      recorder_->save();
      throw;
    }
    recorder_->save();
    run_.finished = outcome_.end != SearchEnd::Interrupted;
    run_.elapsed_s = elapsed_s();

    std::vector<Finalist> finalists = outcome_.finalists;
    // A winner that the spec no longer offers is listed without a time, or it would stay in force.
    if (!finalists.empty() && history_.incumbent && !incumbent()) finalists.push_back({*history_.incumbent});
    store_.end_run(run_, finalists);
    report(0, true);
    return std::move(outcome_);
  }

 private:
  double elapsed_s() const { return steady_s() - start_s_; }

  std::optional<Config> legal(const std::optional<Config>& config) const {
    if (!config || broken_rule(spec_, make_scope(spec_, run_.gpu, run_.problem, *config)))
      return std::nullopt;
    return config;
  }

  std::optional<Config> incumbent() const {
    std::optional<Config> config = history_.incumbent ? completed(spec_, *history_.incumbent) : std::nullopt;
    const auto offers = [&](const Parameter& parameter) {
      return std::ranges::count(parameter.values, *config->find(parameter.name)) != 0;
    };
    return config && std::ranges::all_of(spec_.parameters, offers) ? legal(config) : std::nullopt;
  }

  double usual_finals_s() const {
    constexpr double checks_s = 0.05;
    return checks_s + race_time(allowed_s_, allowed_s_).longest_s;
  }

  /// What is left for the search, once the finals have their share.
  SearchLimits limits() const {
    return {std::max(allowed_s_ - elapsed_s() - usual_finals_s(), allowed_s_ / 4),
            assignment_.max_evals - static_cast<std::size_t>(outcome_.evaluated)};
  }

  void report(double left_s, bool ended = false) {
    const double best_us =
        outcome_.finalists.empty() ? leaders_.best_us() : outcome_.finalists[0].timing.median_us;
    hooks_.on_progress({run_, outcome_.evaluated, recorder_->saved(), elapsed_s(), left_s, best_us, ended});
  }

  void tick() {
    recorder_->save_if_due();
    const auto done = static_cast<double>(outcome_.evaluated);
    const double to_go = std::min(outcome_.valid - static_cast<double>(outcome_.reused),
                                  static_cast<double>(assignment_.max_evals)) -
                         done;
    report(std::min(allowed_s_ - elapsed_s(), done > 0 ? to_go * elapsed_s() / done : allowed_s_));
  }

  void record(Result result) {
    result.at_s = elapsed_s();
    recorder_->add(result);
    outcome_.failures.add(result);
  }

  /// Too short a deadline says nothing against the default or a stored finalist, and must not withdraw them.
  void record_from_search(const Result& result) {
    const bool excused = result.status == Status::TimedOut && assignment_.task.timeout_s &&
                         (result.config == default_ || history_.proven.contains(result.config));
    if (!excused) record(result);
  }

  void take(const Result& result) {
    constexpr double real_gain = 1.01;
    ++outcome_.evaluated;
    if (result.config == default_) {
      record_from_search(result);
      if (result.status != Status::Ok) throw default_failed(result);
      default_pending_ = false;
      default_us_ = result.timing.median_us;
      for (const Result& failure : std::exchange(early_failures_, {})) record_from_search(failure);
    } else if (default_pending_ && result.status != Status::Ok) {
      early_failures_.push_back(result);
    } else {
      record_from_search(result);
    }
    if (!leaders_.add(result.config, result.timing)) return;
    rig_->note_best(leaders_.best_us());
    if (last_gain_us_ == 0 || leaders_.best_us() * real_gain < last_gain_us_) {
      last_gain_us_ = leaders_.best_us();
      last_gain_at_ = outcome_.evaluated;
    }
  }

  SearchEnd evaluate(Strategy& strategy, const std::vector<Point>& first, const SearchLimits& limits,
                     const std::function<void(const Result&)>& on_result) {
    const auto on_results = [&](std::span<Result> results) {
      std::for_each(results.begin(), results.end(), on_result);
    };
    const auto poll = [&] {
      tick();
      return hooks_.interrupted();
    };
    // A budget too short for the finals is overrun anyway, and then the search keeps half of its time.
    const auto held_back_s = [&] {
      const double beyond_usual_s =
          shortest_finals_s(assignment_.task, leaders_, default_us_) - usual_finals_s();
      return std::clamp(beyond_usual_s, 0.0, limits.budget_s / 2);
    };
    return run_search(space_, strategy, *rig_, limits, {on_results, poll, held_back_s}, first);
  }

  void retime_outdated() {
    if (history_.outdated.empty()) return;
    std::vector<Point> points = outdated_leaders(history_);
    std::erase_if(points, [&](const Point& point) { return history_.known.contains(point); });
    points.resize(std::min(points.size(), assignment_.max_evals));
    SearchLimits only_those;
    only_those.max_evals = points.size();
    const SearchEnd end =
        evaluate(*make_strategy("exhaustive", space_, 0), points, only_those, [&](const Result& result) {
          ++outcome_.evaluated;
          record_from_search(result);
          history_.known[space_.locate(result.config).value()] =
              result.timing.valid() ? std::optional(result.timing) : std::nullopt;
        });
    if (end == SearchEnd::Interrupted) throw Interrupted();
    const bool kept = settle_outdated(history_, space_);
    search_is_moot_ = kept && assignment_.searched_before;
    if (points.empty()) return;
    hooks_.on_note(fmt::format("the driver or the compiler has changed; the best {} were timed again, and {}",
                               points.size(),
                               kept ? "kept their order" : "moved, so the search starts over"));
  }

  /// The default and the textbook variants are always timed.
  std::vector<Point> first_points() const {
    std::vector<Config> configs{default_config(spec_)};
    for (const Variant& variant : spec_.variants) configs.push_back(variant.config);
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

  void search() {
    // What stopped the last run may have been the machine.
    if (const auto point = default_ ? space_.locate(*default_) : std::nullopt) {
      if (history_.known.contains(*point) && !history_.known[*point]) history_.known.erase(*point);
      if (history_.known.contains(*point)) default_us_ = history_.known[*point]->median_us;
    }
    const auto strategy =
        make_strategy(assignment_.strategy, space_, run_.seed, std::exchange(history_.priors, {}));
    const std::vector<Point> first = first_points();
    default_pending_ = !first.empty() && space_.config(first[0]) == default_;
    outcome_.reused = std::ssize(history_.known) - outcome_.evaluated;
    for (const auto& [point, timing] : std::exchange(history_.known, {})) {
      strategy->tell(point, timing ? std::optional(timing->median_us) : std::nullopt);
      if (timing) leaders_.add(space_.config(point), *timing);
      outcome_.failed_earlier += timing ? 0 : 1;
    }
    outcome_.failed_earlier -= outcome_.failures.total();
    last_gain_us_ = leaders_.best_us();
    if (last_gain_us_ > 0) rig_->note_best(last_gain_us_);
    if (search_is_moot_) return;
    outcome_.end = evaluate(*strategy, first, limits(), [&](const Result& result) { take(result); });
    for (const Result& failure : early_failures_) record_from_search(failure);
    // The size of a space that is not listed is only an estimate.
    outcome_.valid = std::max(outcome_.valid, static_cast<double>(outcome_.evaluated + outcome_.reused));
    outcome_.still_improving = 2 * last_gain_at_ > outcome_.evaluated;
  }

  void hold_finals() {
    recorder_->save_if_due();

    const RaceResult result = run_finals(
        *rig_, {assignment_.task, run_.gpu, leaders_, default_, incumbent(),
                race_time(elapsed_s(), allowed_s_), [&](const Result& failure) { record(failure); }});
    run_.caveats = run_.caveats | rig_->conditions();
    run_.caveats.unstable = result.unstable;
    if (result.finalists.empty()) return;
    // This close to an empty kernel, a candidate is mostly the cost of being launched and timed.
    run_.caveats.too_short =
        result.finalists[0].timing.median_us < 1.25 * station_.info().calibration.floor_us;
    outcome_.finalists = result.finalists;
  }

  const double start_s_ = steady_s();
  Station& station_;
  Store& store_;
  const Assignment& assignment_;
  const Spec& spec_;
  const TuneHooks& hooks_;
  TuneOutcome outcome_;
  Run& run_;
  const double allowed_s_;
  const Space space_;
  const std::optional<Config> default_;
  History history_;
  Leaderboard leaders_;
  double default_us_ = 0;
  double last_gain_us_ = 0;
  std::int64_t last_gain_at_ = 0;
  bool search_is_moot_ = false;
  bool default_pending_ = false;
  std::vector<Result>
      early_failures_;  ///< Not stored if the default fails too: the cause is then not theirs.
  std::optional<Recorder> recorder_;
  std::unique_ptr<Rig> rig_;
};

}  // namespace

Run describe_run(const Assignment& assignment, const StationInfo& station) {
  const Task& task = assignment.task;
  const Spec& spec = *task.spec;
  Run run;
  run.id = random_id();
  run.gpu = station.device.gpu;
  run.kernel = spec.name;
  run.fingerprint = fingerprint(spec);
  run.checks = checks_of(spec);
  run.problem = task.problem;
  run.origin = station.device.emulated ? Origin::Emulated : Origin::Measured;
  run.driver = station.device.driver;
  run.compiler = station.compiler;
  run.cache = task.cache;
  run.objective = task.objective;
  run.strategy = assignment.strategy;
  run.seed = task.seed;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  run.started_ms = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  const Bindings scope = make_scope(spec, run.gpu, task.problem, default_config(spec));
  if (!spec.bytes.empty()) run.bytes = spec.bytes.number(scope);
  if (!spec.traffic.text().empty()) run.traffic = spec.traffic.expand(scope);
  run.ceiling = spec.ceiling;
  run.copy_gbps = station.calibration.copy_gbps;
  run.caveats.unverified = !task.compare;
  return run;
}

TuneOutcome tune_task(Station& station, const Databases& databases, const Assignment& assignment,
                      const TimeAllowance& allowance, const TuneHooks& hooks) {
  return TaskRun(station, databases, assignment, allowance, hooks).run();
}

}  // namespace warptune
