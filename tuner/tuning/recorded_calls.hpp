#pragma once

#include "db/lookup/call_log.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Returns the spec that a program used: its file, or else the version that the databases or warptune have.
/// Throws InputError.
Spec spec_of_calls(const RecordedCalls& calls, const DatabasePaths& databases);

/// Returns as many of the tasks as the budget has room for, with those first whose calls take the most time.
/// Each gets a weight by that time, and what lookup gives for it now as an entrant. All must have `calls`.
std::vector<PlannedTask> busiest_tasks(std::vector<PlannedTask> tasks, const BackendInfo& backend,
                                       const DatabasePaths& databases, std::optional<double> budget_s,
                                       const Notice& note);

/// The time that the recorded calls of one or more sizes take.
struct CallTimes {
  double calls = 0;
  double before_us = 0, after_us = 0;  ///< With what lookup gave before the tuning, and with the winners.
};

/// Adds up the outcomes whose finals timed both configurations.
CallTimes call_times(std::span<const TaskOutcome> outcomes);

}  // namespace warptune
