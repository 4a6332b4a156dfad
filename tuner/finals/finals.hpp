#pragma once

// The fastest of many single measurements is partly luck, so only the finals name a winner.
//
// The search keeps its best candidates in a Leaderboard. run_finals picks the entrants from it, and adds the
// default configuration and the incumbent, which is the winner that is already stored. It verifies them
// on new inputs, at the task's size and at check sizes (check_sizes.hpp), ranks them by time (race.hpp) or by
// energy (energy_finals.hpp), and verifies them once more. Everything here runs on the caller's thread, and
// reaches the GPU by FinalsRequests.

#include <functional>
#include <optional>

#include "tuner/backend/backend.hpp"
#include "tuner/finals/leaderboard.hpp"
#include "tuner/finals/race.hpp"

namespace warptune {

/// Thrown when an entrant that could win fails inconclusively. Without it, the finals could name a wrong
/// winner.
class FinalsDisturbed : public Error {
 public:
  using Error::Error;
};

struct FinalsPlan {
  Task task;
  Gpu gpu;
  Leaderboard leaders;
  std::optional<Config> default_config;  ///< Absent if the default is not legal, or has failed.
  std::optional<Config> incumbent;       ///< Absent if there is none, or if it is not legal or has failed.
  RaceTime time;
  /// Is called once for each entrant that fails, at the task's size or at a check size. It may mark the
  /// failure as inconclusive.
  std::function<void(Result&)> on_failure;
  std::vector<Config> extra_entrants;  ///< Legal configurations that enter even if they are slow.
};

/// Verifies and ranks the entrants. Throws FinalsDisturbed, or InputError if the reference fails.
RaceResult run_finals(TaskEvaluator& evaluator, FinalsPlan plan);

/// Estimates how long the finals take when they are given no time. It matters for long jobs and for energy.
double minimum_finals_s(const Task& task, const Leaderboard& leaders, double default_us, double reference_s);

/// Returns whether the outputs of the default configuration are the expected ones.
bool default_is_reference(const Task& task);

/// Returns the sentence that reports a failure of the default configuration.
std::string default_failed(const Result& result);

}  // namespace warptune
