#pragma once

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Returns the GPU memory that tuning needs, including the check size of the finals.
double memory_needed(const Task& task, const Gpu& gpu);

/// Returns the task, at a smaller size if it does not fit and may shrink. Throws InputError, with the needed
/// and the free memory, if it still does not fit.
PlannedTask fit_memory(PlannedTask planned, const Gpu& gpu, std::int64_t free_bytes);

}  // namespace warptune
