#pragma once

// The way into the tuner, for the command line and for any other caller.
//
// `tune` turns its options into a TunePlan, opens the GPUs as backends, and calls run_plan (tune_plan.hpp),
// which divides the budget among the tasks (further_passes.hpp). A task is one kernel at one size. For each,
// tune_task (tune_task.hpp) reads the history, runs the search (search_loop.hpp) and holds the finals.
// TaskBudget divides the task's time, and FailurePolicy decides which failures are remembered. tune_range
// (tune_range.hpp) turns a range of sizes into such tasks. Each GPU model has a thread and a Store of its
// own.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tuner/tuning/tune_plan.hpp"

namespace warptune {

struct DefaultDevice {};  ///< Device 0, or under MPI the device of the rank.
struct AllDevices {};     ///< Every device, or under MPI the device of the rank.

/// docs/tuning.md describes the flags of `warptune tune` that these stand for. An option that is absent comes
/// from the spec, or has its documented default.
struct TuneOptions {
  std::vector<std::string> kernels;  ///< Built-in names or spec files. Without any, all built-in kernels.
  std::shared_ptr<const Spec> spec;  ///< A spec that is loaded already, in place of `kernels`.
  std::shared_ptr<const CallerData> data;  ///< The data for `spec`. It needs one local device.
  std::vector<std::string> sizes;          ///< Sizes, or ranges of sizes.
  std::string recorded_calls;              ///< A file that WARPTUNE_RECORD wrote, in place of `sizes`.
  PortfolioGoal goal;
  Bindings pins;
  std::vector<Config> only;  ///< If there are any, these are timed in place of a search.
  std::optional<double> budget_s;
  std::optional<std::int64_t> max_evals;
  std::optional<std::string> strategy;
  MeasureSettings settings;
  std::variant<DefaultDevice, int, AllDevices> device;
  std::optional<int> compile_jobs;
  std::optional<double> compile_timeout_s;
  bool use_mpi = true;  ///< Whether the processes that an MPI launcher has started tune together.
  bool fresh = false;   ///< Whether to ignore stored results.
  bool counters =
      false;  ///< Whether to read the hardware counters of the winners, the defaults and the variants.
  std::string database;  ///< Empty for the default database.
};

/// Returns hooks that pass on each note once, because several GPUs and passes meet the same things.
TuneHooks without_repeated_notes(TuneHooks hooks);

/// Tunes kernels and stores their winners. On an MPI rank other than 0, it serves rank 0 and returns nothing.
/// Throws InputError, Error or Interrupted if tuning cannot start. Later errors are a part of the result.
std::optional<TuneResult> tune(const TuneOptions& options, TuneHooks hooks);

/// Runs one configuration of `options.spec` once at the first size, and stores nothing. Returns its failure,
/// or nothing if its outputs are right. It throws the same exceptions as `tune`.
std::optional<Result> verify(const TuneOptions& options, const Config& config, const TuneHooks& hooks);

/// Reads the hardware counters of configurations of `options.spec` at the first size, and stores nothing. It
/// throws the same exceptions as `tune`.
std::vector<Profile> profile(const TuneOptions& options, const std::vector<Config>& configs,
                             const TuneHooks& hooks);

}  // namespace warptune
