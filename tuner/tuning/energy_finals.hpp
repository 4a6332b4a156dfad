#pragma once

#include "tuner/tuning/station.hpp"

namespace warptune {

/// About how long rank_by_energy takes.
inline constexpr double energy_finals_s = 22;

/// Measures the energy of a shortlist of `by_time`, a race's finalists, and ranks it by that. The incumbent
/// stays unless it is beaten beyond noise.
std::vector<Finalist> rank_by_energy(Rig& rig, const std::vector<Finalist>& by_time,
                                     const std::optional<Config>& incumbent);

}  // namespace warptune
