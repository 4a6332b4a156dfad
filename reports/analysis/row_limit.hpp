#pragma once

#include <span>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

/// A parameter with more values than this gets no heat map.
inline constexpr std::size_t max_heat_map_values = 64;

/// The rows of a study that a page lists.
struct KeptRows {
  std::vector<std::size_t> rows;  ///< They are in the order of the study's ranking.
  /// Is true if the rows include the best candidate for each pair of values of any two parameters. A heat map
  /// of these rows then equals a heat map of all candidates.
  bool heat_maps_exact = true;
};

/// Chooses at most `limit` rows. It takes the winner, the default and the finalists first, then the rows that
/// the heat maps need, and then the fastest of the rest.
KeptRows rows_to_keep(const Study& study, std::size_t limit);

/// Returns the largest limit per study with which all studies together keep at most `total` rows.
std::size_t rows_per_study(std::span<const Study> studies, std::size_t total);

}  // namespace warptune::reports
