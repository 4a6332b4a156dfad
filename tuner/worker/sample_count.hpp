#pragma once

#include "db/model/statistics.hpp"

namespace warptune {

/// Returns how many more samples to take of a candidate during the search, or zero if it has enough.
/// `first_us` is the time of its verified run, and `best_us` is the best median so far, or zero. The finals
/// decide close calls later, so these samples only have to get every possible winner into the finals.
int samples_wanted(const Timing& so_far, double first_us, double best_us);

}  // namespace warptune
