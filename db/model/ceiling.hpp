#pragma once

#include "db/model/records.hpp"

namespace warptune {

/// The limit that a GPU's memory or its arithmetic sets to a job.
struct Ceiling {
  bool is_compute = false;
  double time_us = 0;  ///< How long the job would take at that limit.
};

/// Returns the ceiling that binds a run's job, or nothing if that is unknown. `memory_gbps` is the GPU's
/// measured bandwidth, or zero. A ceiling that `best_us` clearly beats does not apply: the data stays in a
/// cache or in registers, or the arithmetic runs on tensor cores.
std::optional<Ceiling> binding_ceiling(const Run& run, double memory_gbps, double best_us);

}  // namespace warptune
