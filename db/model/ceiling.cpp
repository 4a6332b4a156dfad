#include "db/model/ceiling.hpp"

namespace warptune {

std::optional<Ceiling> binding_ceiling(const Run& run, double memory_gbps, double best_us) {
  constexpr double max_share = 1.1, telling_share = 0.7;
  const auto unless_beaten = [&](double time_us) { return time_us <= max_share * best_us ? time_us : 0; };
  const double memory_us = memory_gbps > 0 ? unless_beaten(run.bytes / memory_gbps / 1e3) : 0;
  const double compute_us =
      run.flops && run.peak_tflops > 0 ? unless_beaten(*run.flops / *run.peak_tflops / 1e6) : 0;
  if (compute_us > memory_us) return Ceiling{true, compute_us};
  // Arithmetic of an unknown rate may be the real limit, unless the job is near that of the memory.
  const bool may_be_compute = run.flops && compute_us == 0 && memory_us < telling_share * best_us;
  return memory_us > 0 && !may_be_compute ? std::optional(Ceiling{false, memory_us}) : std::nullopt;
}

}  // namespace warptune
