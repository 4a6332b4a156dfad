#pragma once

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// What `tune` ends with, on standard output. `current_winners` give the ceilings.
void print_tune_table(std::span<const TuneOutcome> outcomes, std::span<const CurrentWinner> current_winners);
void print_tune_json(std::span<const TuneOutcome> outcomes, std::span<const CurrentWinner> current_winners,
                     double elapsed_s, bool interrupted);

/// The best finalist that has the outcome's pins; null if there is none.
const Finalist* winner_of(const TuneOutcome& outcome);

}  // namespace warptune
