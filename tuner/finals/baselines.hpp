#pragma once

#include "tuner/backend/backend.hpp"

namespace warptune {

/// Verifies the spec's baselines, and times them in turns with a winner that the finals have verified. A
/// baseline that fails is left out, with a note.
std::vector<BaselineTime> time_baselines(TaskEvaluator& evaluator, const Task& task, const Finalist& winner,
                                         const Notice& note);

}  // namespace warptune
