#pragma once

#include <functional>

#include "db/model/records.hpp"

namespace warptune {

/// The approximate duration of rank_by_energy. It doubles if a setup or a refill has to be measured too.
inline constexpr double energy_finals_s = 22;

/// Measures the energy of a few of the finalists in `by_time`, and returns them with the lowest energy first.
/// The incumbent stays first unless another uses less by more than the noise.
std::vector<Finalist> rank_by_energy(const std::function<double(const Config&)>& measure_j,
                                     const std::vector<Finalist>& by_time,
                                     const std::optional<Config>& incumbent);

}  // namespace warptune
