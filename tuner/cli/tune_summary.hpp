#pragma once

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// These print the final summary of `tune` to standard output. The ceilings are taken from `current_winners`.
void print_tune_table(std::span<const TaskOutcome> outcomes, std::span<const CurrentWinner> current_winners);
void print_tune_json(std::span<const TaskOutcome> outcomes, std::span<const CurrentWinner> current_winners,
                     double elapsed_s, bool interrupted, const std::vector<std::string>& errors);

}  // namespace warptune
