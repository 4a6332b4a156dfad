#pragma once

#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "tuner/tuning/tune_range.hpp"

namespace warptune {

/// Tasks that share one budget.
struct TunePlan {
  std::vector<PlannedTask> tasks;
  std::optional<double> budget_s;
  double start_s = 0;  ///< When the budget began, by steady_s. It includes starting the GPUs.
  /// Whether to skip tasks that were tuned with the same code and toolchain, and at least this budget.
  bool skip_tuned = false;
  PortfolioGoal goal;  ///< For the tasks that are ranges.
  bool counters = false;
};

struct TuneResult {
  std::vector<TaskOutcome> outcomes;  ///< One per GPU model and size that was reached.
  /// The errors that ended a task, or all work on a GPU. The other tasks and GPUs went on.
  std::vector<std::exception_ptr> errors;
  bool interrupted = false;
};

/// Runs the whole plan on every backend, each on a thread of its own. If a task or a backend fails, the
/// others go on.
TuneResult run_plan(const TunePlan& plan, std::span<const std::unique_ptr<GpuBackend>> backends,
                    const DatabasePaths& databases, const TuneHooks& hooks);

}  // namespace warptune
