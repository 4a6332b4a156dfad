#pragma once

#include "tuner/tuning/crew.hpp"

namespace warptune {

/// Deals candidates out to identical GPUs, and holds the finals on the first that still works. The best
/// candidates of the others are timed again on the first, which decides who enters. The crew outlives the
/// rig.
std::unique_ptr<Rig> open_shared_rig(Crew& crew, const Task& task);

}  // namespace warptune
