#pragma once

#include "tuner/tuning/crew.hpp"

namespace warptune {

/// Deals candidates out to identical GPUs, and holds the finals on the first that still works. Times from a
/// GPU that is clearly faster or slower than the first are scaled to the first's. The crew outlives the rig.
std::unique_ptr<Rig> open_shared_rig(Crew& crew, const Task& task);

}  // namespace warptune
