#pragma once

// Divides the rest of a budget among tasks that have each had a pass. A pass is a search and its finals.

#include <span>
#include <vector>

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

struct FurtherPass {
  std::size_t task = 0;
  double gain = 0;   ///< The fraction of the winner's time that it may save, times the task's weight.
  double min_s = 0;  ///< A shorter pass would spend most of its time on the inputs and the finals.
};

/// Estimates what another pass may save. That grows with the untried share of the space, the winner's
/// distance from the memory's limit and recent gains of the search. It falls with the candidates tried.
double likely_gain(const TaskOutcome& outcome, std::span<const CurrentWinner> current_winners);

double min_pass_s(const TaskOutcome& outcome);

/// Returns the passes that may gain something and fit into `left_s` together. Those with the most gain per
/// second are preferred, and come first.
std::vector<FurtherPass> passes_that_fit(std::vector<FurtherPass> passes, double left_s);

/// Returns the time for the first of the passes: its minimum, and a share by gain of the time that the
/// minimums of all leave over.
double time_for_first(std::span<const FurtherPass> passes, double left_s);

}  // namespace warptune
