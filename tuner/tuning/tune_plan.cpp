#include "tuner/tuning/tune_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "db/spec/legality.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/finals/finals.hpp"
#include "tuner/finals/profiles.hpp"
#include "tuner/history/history.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/compile_ahead.hpp"
#include "tuner/tuning/fit_memory.hpp"
#include "tuner/tuning/further_passes.hpp"
#include "tuner/tuning/recorded_calls.hpp"

namespace warptune {

namespace {

/// The share of a budget that is spread over the tasks by their weights, before anything is known about them.
constexpr double first_pass_share = 0.55;

/// Runs a plan on one backend. Ranges get their whole share of the budget first. Then a first pass gives the
/// other tasks time by their weights, and further passes give the rest to those that are likely to gain.
class PlanRunner {
 public:
  PlanRunner(const TunePlan& plan, GpuBackend& backend, const DatabasePaths& paths, const TuneHooks& hooks)
      : plan_(plan),
        backend_(backend),
        hooks_(hooks),
        paths_(paths),
        own_(open_for_writing(paths, hooks.on_note)),
        shipped_(open_for_reading({std::nullopt, paths.shipped})) {}

  TuneResult run(bool alone) && {
    try {
      if (!plan_.tasks.front().range && !plan_.tasks.front().calls)
        compile_ahead(backend_, {own_, shipped_}, plan_.tasks.front());
      select_tasks();
      tune_ranges();
      first_pass();
      while (shares_budget() && further_pass()) {
      }
      if (plan_.counters) add_profiles();
    } catch (const Interrupted&) {
      result_.interrupted = true;
    } catch (const std::exception& error) {
      result_.errors.push_back(std::current_exception());
      // The others may go on for hours before the command ends.
      if (!alone)
        hooks_.on_note(fmt::format("{} has stopped: {}", backend_.info().device.gpu.name, error.what()));
    }
    for (Item& item : items_) {
      if (item.outcome) result_.outcomes.push_back(std::move(*item.outcome));
      std::ranges::move(item.range_outcomes, std::back_inserter(result_.outcomes));
    }
    return std::move(result_);
  }

 private:
  struct Item {
    PlannedTask planned;
    std::optional<TaskOutcome> outcome;
    std::vector<TaskOutcome> range_outcomes;
    bool closed = false;  ///< Whether it has failed, or is a range that has been tuned.
  };

  bool shares_budget() const { return plan_.budget_s && items_.size() > 1; }

  /// Returns the time on the budget's clock, which stands still while another tuner has the GPU.
  double now_s() const { return steady_s() - backend_.lock_wait_s(); }

  /// Does some work on a task. If that task cannot be tuned, it keeps the error and returns false.
  bool attempt(const PlannedTask& planned, const std::function<void()>& work) {
    const std::string& name = planned.task.spec->name;
    std::string title =
        planned.range ? name + " " + to_text(*planned.range) : title_of(name, planned.task.problem);
    try {
      with_context([&] { return title; }, work);
      return true;
    } catch (const InputError&) {
      result_.errors.push_back(std::current_exception());
    } catch (const FinalsDisturbed&) {
      result_.errors.push_back(std::current_exception());
    }
    if (plan_.tasks.size() > 1) hooks_.on_note(title + " cannot be tuned; the cause is given at the end");
    return false;
  }

  void select_tasks() {
    const BackendInfo& info = backend_.info();
    const std::int64_t free_bytes = backend_.free_bytes();
    const bool is_recorded = plan_.tasks.front().calls.has_value();
    for (const PlannedTask& wanted :
         is_recorded ? busiest_tasks(plan_.tasks, info, paths_, plan_.budget_s, hooks_.on_note) : plan_.tasks)
      attempt(wanted,
              [&] { add_item(wanted.range ? wanted : fit_memory(wanted, info.device.gpu, free_bytes)); });
    if (!plan_.budget_s || items_.empty()) return;
    if (*plan_.budget_s < usual_size_s * all_weight()) leave_out_ranges_of_specs();
    // A plan that resumes gets the part of the budget that its remaining tasks would have had. A little is
    // kept for the last commit and for ending the worker.
    const double budget_s = *plan_.budget_s * untuned_weight() / all_weight();
    end_s_ = plan_.start_s + budget_s - std::min(0.02 * budget_s, 2.0);
  }

  /// A range needs many sizes, so under a short budget it would leave nothing for the single ones.
  void leave_out_ranges_of_specs() {
    const auto is_open_range = [](const Item& item) {
      return item.planned.range && item.planned.from_spec && !item.closed;
    };
    const double needed_s = std::ceil(usual_size_s * all_weight());
    if (!std::ranges::all_of(items_, is_open_range) && std::erase_if(items_, is_open_range) != 0)
      hooks_.on_note(fmt::format("the ranges of sizes are left out; they need a budget of {:g} s", needed_s));
  }

  void add_item(PlannedTask planned) {
    const auto repeats = [&](const Item& item) {
      return item.planned.task.spec == planned.task.spec &&
             item.planned.task.problem == planned.task.problem && item.planned.range == planned.range;
    };
    if (std::ranges::any_of(items_, repeats)) return;
    std::optional<TaskOutcome> stored = !plan_.skip_tuned ? std::nullopt
                                        : planned.range   ? already_tuned_range(planned)
                                                          : already_tuned(planned);
    if (stored) stored->spec = planned.task.spec;
    const bool closed = stored && planned.range;
    items_.push_back({.planned = std::move(planned), .outcome = std::move(stored), .closed = closed});
  }

  std::optional<TaskOutcome> already_tuned_range(const PlannedTask& planned) {
    const Run like = describe_run(planned, backend_.info());
    std::optional<Run> run = portfolio_run_for(own_, like, planned.range.value());
    if (!run || run->gpu != like.gpu || !same_toolchain(*run, like) || run->caveats.unverified ||
        !plan_.budget_s || run->budget_s < *plan_.budget_s) {
      return std::nullopt;
    }
    std::vector<Finalist> finalists = own_.finalists(run->id);
    return TaskOutcome{
        .run = std::move(*run), .finalists = std::move(finalists), .already_tuned = true, .from_range = true};
  }

  /// Returns the stored outcome if the task needs no tuning. If only the toolchain has changed, it sets
  /// `searched_before`.
  std::optional<TaskOutcome> already_tuned(PlannedTask& planned) {
    const Run run = describe_run(planned, backend_.info());
    std::optional<CurrentWinner> current = current_winner_for(own_, run);
    if (!current || current->run.sampled || !planned.pins.empty() || current->run.caveats.unverified ||
        !plan_.budget_s || current->run.budget_s < *plan_.budget_s) {
      return std::nullopt;
    }
    planned.searched_before = true;
    if (!same_toolchain(current->run, run)) return std::nullopt;
    return TaskOutcome{
        .run = std::move(current->run), .finalists = std::move(current->finalists), .already_tuned = true};
  }

  double all_weight() const {
    double sum = 0;
    for (const Item& item : items_) sum += item.planned.weight;
    return sum;
  }

  double untuned_weight() const {
    double sum = 0;
    for (const Item& item : items_) sum += item.outcome || item.closed ? 0 : item.planned.weight;
    return sum;
  }

  double share_until(double until_s, const Item& item) const {
    return std::max(0.0, (until_s - now_s()) * item.planned.weight / untuned_weight());
  }

  void tune_ranges() {
    for (Item& item : items_) {
      if (!item.planned.range || item.closed) continue;
      attempt(item.planned, [&] {
        tune_range(backend_, {own_, shipped_}, item.planned, plan_.goal, share_until(end_s_, item), hooks_,
                   recorded_budget_s(item.planned), item.range_outcomes);
      });
      item.closed = true;
    }
  }

  void first_pass() {
    const double until_s = shares_budget() ? std::lerp(now_s(), end_s_, first_pass_share) : end_s_;
    const auto is_open = [](const Item& item) { return !item.outcome && !item.closed; };
    for (auto item = std::ranges::find_if(items_, is_open); item != items_.end();) {
      const auto next = std::find_if(item + 1, items_.end(), is_open);
      if (next != items_.end()) compile_ahead(backend_, {own_, shipped_}, next->planned);
      tune(*item, share_until(until_s, *item));
      item = next;
    }
  }

  /// Returns the budget that a task's runs record. It is the command's, unless something else limits the
  /// search.
  double recorded_budget_s(const PlannedTask& planned) const {
    return planned.pins.empty() && !planned.max_evals && !planned.only_contenders ? plan_.budget_s.value_or(0)
                                                                                  : 0;
  }

  /// This comes last, because no time may be taken once the profiler is loaded.
  void add_profiles() {
    for (Item& item : items_) {
      const Finalist* winner = item.outcome && !item.closed ? winner_of(*item.outcome) : nullptr;
      if (winner == nullptr) continue;
      Run& run = item.outcome->run;
      std::vector<Config> configs{winner->config};
      for (const Config& named : named_configs(*item.planned.task.spec)) {
        if (std::ranges::count(configs, named) == 0 &&
            is_legal(*item.planned.task.spec, run.gpu, run.problem, named))
          configs.push_back(named);
      }
      attempt(item.planned,
              [&] { run.profiles = take_profiles(backend_, item.planned.task, configs, hooks_.on_note); });
      own_.add_profiles(run.id, run.profiles);
    }
  }

  /// Divides the time that is left. Returns false if there is too little of it, or nothing to gain.
  bool further_pass() {
    const std::vector<CurrentWinner> current_winners = own_.current_winners();
    std::vector<FurtherPass> passes;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (items_[i].closed) continue;
      const TaskOutcome& outcome = items_[i].outcome.value();
      passes.push_back(
          {i, likely_gain(outcome, current_winners) * items_[i].planned.weight, min_pass_s(outcome)});
    }
    passes = passes_that_fit(std::move(passes), end_s_ - now_s());
    for (std::span<const FurtherPass> rest = passes; !rest.empty(); rest = rest.subspan(1)) {
      // The earlier passes may have overrun their time.
      if (const double left_s = end_s_ - now_s(); left_s >= rest.front().min_s)
        tune(items_[rest.front().task], time_for_first(rest, left_s));
    }
    return !passes.empty();
  }

  void tune(Item& item, double task_s) {
    if (hooks_.interrupted()) throw Interrupted();
    PlannedTask& planned = item.planned;
    TaskOutcome outcome;
    item.closed = !attempt(planned, [&] {
      outcome = tune_task(backend_, {own_, shipped_}, planned, {std::max(task_s, 0.0)}, hooks_,
                          recorded_budget_s(planned));
    });
    if (item.closed) return;
    const bool interrupted = outcome.end == SearchEnd::Interrupted;
    if (planned.max_evals) *planned.max_evals -= outcome.evaluated;
    planned.reuse = {};
    if (item.outcome) add_earlier_pass(outcome, *item.outcome);
    item.outcome = std::move(outcome);
    if (interrupted) throw Interrupted();
  }

  const TunePlan& plan_;
  GpuBackend& backend_;
  const TuneHooks& hooks_;
  const DatabasePaths& paths_;
  Store own_;
  std::vector<Store> shipped_;
  std::vector<Item> items_;
  TuneResult result_;
  double end_s_ = std::numeric_limits<double>::infinity();
};

}  // namespace

TuneResult run_plan(const TunePlan& plan, std::span<const std::unique_ptr<GpuBackend>> backends,
                    const DatabasePaths& databases, const TuneHooks& hooks) {
  std::vector<std::future<TuneResult>> running;
  for (const auto& backend : backends) {
    running.push_back(std::async(std::launch::async, [&] {
      return PlanRunner(plan, *backend, databases, hooks).run(backends.size() == 1);
    }));
  }
  TuneResult all;
  for (auto& future : running) {
    TuneResult one = future.get();
    std::ranges::move(one.outcomes, std::back_inserter(all.outcomes));
    std::ranges::move(one.errors, std::back_inserter(all.errors));
    all.interrupted |= one.interrupted;
  }
  return all;
}

}  // namespace warptune
