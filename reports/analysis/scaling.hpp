#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// The winners of one kernel at all of its sizes, on all GPUs, under one cache mode and objective.
struct Scaling {
  std::vector<const Study*> studies;  ///< Only studies that have a time are included.
  bool has_bandwidth = false;         ///< Is true if all of them state how many bytes their job moves.
  std::string finding;
};

std::vector<Scaling> scaling(std::span<const Study> studies);

/// These return the best candidate's GB/s, and its speed as a fraction of the ceiling that binds it, if they
/// are known.
std::optional<double> bandwidth_gbps(const Study& study);
std::optional<double> share_of_ceiling(const Study& study);

}  // namespace warptune::reports
