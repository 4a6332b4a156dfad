#pragma once

// The fastest of many single measurements is partly luck, so only the finals name a winner.
//
// The search keeps its best candidates in a Leaderboard. run_finals picks the entrants from it, and adds the
// default configuration and the incumbent, which is the winner that is already stored. It verifies them
// again, at the task's size and at check sizes (check_sizes.hpp), and ranks them by time (race.hpp) or by
// energy (energy_finals.hpp). Everything here runs on the caller's thread, and reaches the GPU by
// FinalsRequests.

#include <functional>
#include <optional>

#include "tuner/backend/backend.hpp"
#include "tuner/finals/leaderboard.hpp"
#include "tuner/finals/race.hpp"

namespace warptune {

struct FinalsPlan {
  Task task;
  Gpu gpu;
  Leaderboard leaders;
  std::optional<Config> default_config;  ///< Absent if the default is not legal.
  std::optional<Config> incumbent;       ///< Absent if there is none, or if it is not legal.
  RaceTime time;
  /// Is called once for each entrant that fails, at the task's size or at a check size.
  std::function<void(const Result&)> on_failure;
};

/// Verifies and ranks the entrants. Throws InputError if the default configuration fails.
RaceResult run_finals(TaskEvaluator& evaluator, FinalsPlan plan);

/// Estimates how long the finals take when they are given no time. It matters for long jobs and for energy.
double minimum_finals_s(const MeasureSettings& settings, const Leaderboard& leaders, double default_us);

/// Returns the error that ends a run whose default configuration failed.
InputError default_failed(const Result& result);

}  // namespace warptune
