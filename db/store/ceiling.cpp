#include <utility>

#include "db/store/store.hpp"

namespace warptune {

double ceiling_gbps(const Run& run, std::span<const CurrentWinner> current_winners) {
  std::pair<double, double> bytes_and_gbps{0, 0};
  for (const auto& [other, finalists] : current_winners) {
    const bool applies = other.ceiling && other.gpu == run.gpu && other.traffic == run.traffic &&
                         other.origin == run.origin && other.objective == Objective::Time;
    if (!applies || finalists.empty() || !finalists.front().timing.valid()) continue;
    bytes_and_gbps = std::max(bytes_and_gbps,
                              std::pair(other.bytes, gbps(other.bytes, finalists.front().timing.median_us)));
  }
  return bytes_and_gbps.second > 0 ? bytes_and_gbps.second : run.copy_gbps;
}

}  // namespace warptune
