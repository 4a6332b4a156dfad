#pragma once

#include <span>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// A parameter with more values than this gets no heat map.
inline constexpr std::size_t max_heat_map_values = 64;

/// The rows of a study that a page lists.
struct KeptRows {
  std::vector<std::size_t> rows;  ///< In the order of the ranking.
  /// Whether they hold the best candidate at each pair of values of any two parameters, so that a heat map
  /// of them is that of all candidates.
  bool heat_maps_exact = true;
};

/// At most `limit` rows: the winner, the default and the finalists; then what heat maps need; then the
/// fastest.
KeptRows rows_to_keep(const Study& study, std::size_t limit);

/// The largest limit for each study that keeps at most `total` rows in all.
std::size_t rows_per_study(std::span<const Study> studies, std::size_t total);

}  // namespace warptune::reports
