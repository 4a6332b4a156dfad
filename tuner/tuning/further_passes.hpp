#pragma once

// Divides the rest of a budget among tasks that have each had a pass. A pass is a search and its finals.

#include <span>
#include <vector>

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

struct FurtherPass {
  std::size_t task = 0;  ///< The task's index in the caller's list.
  double gain = 0;       ///< The fraction of the winner's time that it may save, times the task's weight.
  double min_s = 0;      ///< A shorter pass would spend most of its time on the inputs and the finals.
};

/// Estimates the fraction of the winner's time that another pass may save. It is larger if much of the space
/// is untried, if the winner is far below the memory's limit, or if the search was still improving. It gets
/// smaller as more candidates are tried.
double likely_gain(const TaskOutcome& outcome, std::span<const CurrentWinner> current_winners);

/// Returns the length of the shortest pass that would leave the search at least half of its time.
double min_pass_s(const TaskOutcome& outcome);

/// Returns the passes that may gain something and fit into `left_s` together. Those with the most gain per
/// second are preferred, and come first.
std::vector<FurtherPass> passes_that_fit(std::vector<FurtherPass> passes, double left_s);

/// Returns the time for the first of the passes. Every pass gets its minimum, and the rest of `left_s` is
/// divided among them in proportion to their gains.
double time_for_first(std::span<const FurtherPass> passes, double left_s);

}  // namespace warptune
