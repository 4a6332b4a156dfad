#pragma once

#include "tuner/backend/backend.hpp"

namespace warptune {

/// Verifies legal configurations, and reads their hardware counters. It says why if it has to leave one out,
/// or if the machine gives no counters. Nothing may be timed on this GPU afterwards, because the profiler
/// stays loaded.
std::vector<Profile> take_profiles(GpuBackend& backend, const Task& task, const std::vector<Config>& configs,
                                   const Notice& note);

}  // namespace warptune
