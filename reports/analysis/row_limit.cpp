#include "reports/analysis/row_limit.hpp"

#include <algorithm>

namespace warptune::reports {
namespace {

// Marks the best-ranked row in each cell of each heat map.
std::vector<bool> heat_map_rows(const Study& study) {
  const CandidateTable& table = study.candidates;
  std::vector<std::size_t> rank(table.size());
  for (std::size_t i = 0; i < table.size(); ++i) rank[study.ranking[i]] = i;

  std::vector<std::vector<std::uint8_t>> axes;
  for (const CandidateTable::Column& parameter : table.columns()) {
    if (parameter.values.size() < 2 || parameter.values.size() > max_heat_map_values) continue;
    std::vector<std::uint8_t>& codes = axes.emplace_back(table.size());
    for (std::size_t row = 0; row < table.size(); ++row) {
      codes[rank[row]] = static_cast<std::uint8_t>(parameter.active_code(row));
    }
  }

  constexpr std::size_t side = max_heat_map_values + 1;
  std::vector<bool> leads(table.size());
  for (std::size_t a = 0; a < axes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      std::vector<std::uint8_t> seen(side * side);
      for (std::size_t i = 0; i < table.size(); ++i) {
        std::uint8_t& cell = seen[axes[a][i] * side + axes[b][i]];
        if (cell == 0) leads[study.ranking[i]] = true;
        cell = 1;
      }
    }
  }
  return leads;
}

}  // namespace

KeptRows rows_to_keep(const Study& study, std::size_t limit) {
  if (study.ranking.size() <= limit) return {study.ranking};
  if (limit == 0) return {.heat_maps_exact = false};

  std::vector<bool> kept(study.ranking.size());
  std::size_t room = limit;
  const auto keep = [&](std::optional<std::size_t> row) {
    if (!row || kept[*row]) return true;
    if (room == 0) return false;
    kept[*row] = true;
    --room;
    return true;
  };
  keep(study.best);
  keep(study.default_row);
  for (const Finalist& finalist : study.finalists) keep(study.candidates.find(finalist.config));

  KeptRows result;
  const std::vector<bool> leads = heat_map_rows(study);
  for (const std::size_t row : study.ranking) {
    if (leads[row] && !keep(row)) result.heat_maps_exact = false;
  }
  for (const std::size_t row : study.ranking) {
    if (keep(row)) result.rows.push_back(row);
  }
  return result;
}

std::size_t rows_per_study(std::span<const Study> studies, std::size_t total) {
  std::vector<std::size_t> sizes;
  sizes.reserve(studies.size());
  for (const Study& study : studies) sizes.push_back(study.candidates.size());
  std::sort(sizes.begin(), sizes.end());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t share = total / (sizes.size() - i);
    if (sizes[i] > share) return share;
    total -= sizes[i];
  }
  return sizes.empty() ? 0 : sizes.back();
}

}  // namespace warptune::reports
