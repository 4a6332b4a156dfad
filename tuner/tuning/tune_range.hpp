#pragma once

#include "tuner/ranges/portfolio_fit.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// With less time, a size has hardly any search before its finals.
inline constexpr double usual_size_s = 0.3;

/// Tunes sizes of `planned.range`, each by tune_task, and stores a portfolio for the range.
///
/// It searches at an outline of the range, and then halfway between sizes whose winners differ. It times the
/// leaders of each size at all the others, and then searches at a few sizes that the rule is not made from.
/// If the rule fails there and time is left, it goes through those steps again. Under a long budget, it ends
/// by timing a few of the leaders at many more sizes. `outcomes` gets one entry per size as it goes, and the
/// run of the last one gets the portfolio. Throws what tune_task throws, and Interrupted.
///
/// One of the spec's own ranges may have a portfolio already, perhaps from another GPU. That is checked
/// first, and is kept unless a new one does clearly better.
void tune_range(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                const PortfolioGoal& goal, double budget_s, const TuneHooks& hooks, double command_budget_s,
                std::vector<TaskOutcome>& outcomes);

}  // namespace warptune
