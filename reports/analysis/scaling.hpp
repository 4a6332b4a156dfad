#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// The winners of one kernel at all of its sizes, on all GPUs, under one cache mode and objective.
struct Scaling {
  std::vector<const Study*> studies;  ///< Each has a time.
  bool has_bandwidth = false;         ///< Whether all of them state their payload.
  std::string finding;
};

std::vector<Scaling> scaling(std::span<const Study> studies);

/// The best candidate's GB/s, and its share of the GPU's ceiling. Nothing where either is unknown.
std::optional<double> bandwidth_gbps(const Study& study);
std::optional<double> share_of_ceiling(const Study& study);

}  // namespace warptune::reports
