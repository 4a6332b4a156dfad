#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "db/store/store.hpp"
#include "tuner/backend/backend.hpp"
#include "tuner/history/history.hpp"
#include "tuner/tuning/failure_tally.hpp"
#include "tuner/tuning/search_loop.hpp"
#include "tuner/tuning/task_budget.hpp"

namespace warptune {

/// How often a program has called a kernel at one size, and what lookup gave it before this tuning.
struct CallHistory {
  double count = 0;
  std::optional<Config> config;
};

/// A task, and how to search its space.
struct PlannedTask {
  Task task;
  Bindings pins;  ///< Parameter values that every candidate must have.
  std::string strategy = "auto";
  std::optional<std::size_t> max_evals;
  Reuse reuse;
  /// Whether it has been searched enough with another toolchain. The search then goes on only if the fastest
  /// candidates have changed their order.
  bool searched_before = false;
  bool may_converge =
      false;  ///< Whether the search ends once it is unlikely to gain, because no limit was given.
  bool from_spec = false;   ///< Whether the size is one of the spec's own.
  bool may_shrink = false;  ///< Whether the size may be reduced to fit the GPU's memory.

  std::vector<Config> contenders;  ///< They are timed before the search, where they are legal.
  bool only_contenders = false;    ///< Whether to time them without a search, however long that takes.
  std::vector<Config> entrants;    ///< They enter the finals even if they are slow, where they are legal.
  bool sampled = false;            ///< See Run::sampled.

  std::optional<SizeRange> range;  ///< If it is set, tune_range replaces the task's size with sizes from it.
  std::optional<CallHistory> calls;  ///< It is set if the size comes from recorded calls.
  double weight = 1;                 ///< The task's claim on a budget that it shares.
};

/// The state of a run that is in progress.
struct Progress {
  const Run& run;
  std::int64_t evaluated = 0;
  std::int64_t saved = 0;
  double elapsed_s = 0;
  double left_s = 0;  ///< An estimate, which is infinite while there is no basis for one.
  double best_us = 0;
  bool ended = false;
  bool several_gpus = false;  ///< Whether runs on other GPU models are in progress too.
};

/// How tuning talks to its caller. Each function may be called from any thread, and from several at once.
struct TuneHooks {
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  Notice on_note = [](const std::string&) {};
  InterruptCheck interrupted = [] { return false; };
  /// Gets each result of the search, and each failure of the finals. It may return ResultDetails::ranked_by.
  std::function<std::optional<double>(const Result&)> on_result = [](const Result&) { return std::nullopt; };
};

struct TaskOutcome {
  Run run;
  Bindings pins;
  std::vector<Finalist> finalists;  ///< Empty if the run was interrupted, or if no candidate passed.
  FailureTally failures;
  SearchEnd end = SearchEnd::Exhausted;
  double valid = 0;                 ///< The number of legal configurations.
  std::int64_t evaluated = 0;       ///< Candidates that this run measured.
  std::int64_t reused = 0;          ///< Candidates whose results came from earlier runs.
  std::int64_t failed_earlier = 0;  ///< Failures among the reused results.
  /// Whether the second half of the search found a clearly better time. It is also true if the priors' best
  /// candidate won the finals, although the search ran out of time before trying it.
  bool still_improving = false;
  double fixed_s = 0;          ///< The time before the search's first result and after its last.
  bool already_tuned = false;  ///< Whether nothing ran, and this is the stored outcome.
  bool from_range = false;
  std::optional<CallHistory> calls;
  std::shared_ptr<const Spec> spec;
  DeviceInfo device;  ///< The card that it ran on, or the first of a group. Empty if nothing ran.
};

/// Adds the counts and the failures of an earlier run of the same task, in the same command.
void add_earlier_pass(TaskOutcome& outcome, const TaskOutcome& earlier);

/// Returns the best finalist that has the pins, or null if there is none.
const Finalist* winner_of(const TaskOutcome& outcome);

/// The user's database, and others whose results can guide the search.
struct Databases {
  Store& own;
  std::span<const Store> others;

  /// Returns the user's database, and then the others.
  std::vector<const Store*> all() const {
    std::vector<const Store*> stores{&own};
    for (const Store& other : others) stores.push_back(&other);
    return stores;
  }
};

/// Returns the record of a new run of the task on a backend.
Run describe_run(const PlannedTask& planned, const BackendInfo& backend);

/// Searches, holds the finals and publishes the winner. Results are saved as they arrive, even if it throws.
/// `command_budget_s` is stored as Run::budget_s.
TaskOutcome tune_task(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                      const TaskBudget& budget, const TuneHooks& hooks, double command_budget_s = 0);

}  // namespace warptune
