#pragma once

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Has idle compilers build what a task will probably try first, so that they work while the GPU starts and
/// during the finals of other tasks. It waits only until the GPU's model is known.
void compile_ahead(GpuBackend& backend, const Databases& databases, const PlannedTask& planned);

}  // namespace warptune
