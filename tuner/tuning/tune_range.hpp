#pragma once

#include "tuner/ranges/portfolio_fit.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Tunes sizes of `planned.range`, each by tune_task, and stores a portfolio for the range.
///
/// It searches at an outline of the range, and then halfway between sizes whose winners differ. It times the
/// leaders of each size at all the others, and then searches at a few sizes that the rule is not made from.
/// If the rule fails there and time is left, it goes through those steps again. `outcomes` gets one entry per
/// size as it goes, and the run of the last one gets the portfolio. Throws what tune_task throws, and
/// Interrupted.
void tune_range(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                const PortfolioGoal& goal, double budget_s, const TuneHooks& hooks,
                std::vector<TaskOutcome>& outcomes);

}  // namespace warptune
