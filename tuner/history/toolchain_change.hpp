#pragma once

#include "tuner/history/history.hpp"

// After a change of driver or compiler, the fastest stored candidates are timed again. That shows whether the
// stored results still have the right order.

namespace warptune {

/// Returns the few fastest outdated points. They need a known result before settle_outdated.
std::vector<Point> outdated_leaders(const History& history);

/// If the leaders kept their order, the outdated results become known, scaled to the new times, and it
/// returns true. Otherwise they become a prior.
bool settle_outdated(History& history, const Space& space);

}  // namespace warptune
