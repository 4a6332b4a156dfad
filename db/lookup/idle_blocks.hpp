#pragma once

#include "db/lookup/legal_config.hpp"

namespace warptune {

/// Returns what a configuration's idle threads add to its distance, if it was tuned at `tuned` and now serves
/// the smaller size of `target`. For example, tiles of 64 columns are mostly idle on a matrix of 3 columns.
/// The exported header has the same rule, in warptune_idle_cost_.
double idle_cost(const LookupTarget& target, const LegalConfig& legal, const Problem& tuned);

}  // namespace warptune
