#include "tuner/search/rival_peaks.hpp"

#include <algorithm>
#include <set>

#include "tuner/search/feature_encoder.hpp"

namespace warptune {

RivalPeaks::RivalPeaks(std::span<const Axis> axes) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t values = axes[axis].values.size();
    if (values == 2 || is_categorical(axes[axis])) switches_.push_back({axis, values});
  }
}

std::vector<Point> RivalPeaks::peaks(const Observations& observed) const {
  constexpr std::size_t max_rank = 1000;
  std::vector<Point> found;
  std::set<std::pair<std::size_t, std::uint32_t>> covered;
  for (const std::size_t index : observed.best_points(max_rank)) {
    const Point& point = observed.points()[index];
    const std::size_t covered_before = covered.size();
    for (const Switch& each : switches_) covered.emplace(each.axis, point[each.axis]);
    if (covered.size() > covered_before) found.push_back(point);
  }
  return found;
}

std::vector<float> RivalPeaks::shortfalls(std::span<const Point> candidates, std::span<const Point> known,
                                          std::span<const float> scores) const {
  // Scores have a spread of about 1. A worse peak is raised to this, so that very bad values get no extra
  // picks.
  constexpr float lowest_peak = -1;
  const float best_score = std::ranges::max(scores);
  std::vector<float> result(candidates.size());
  for (const auto& [axis, values] : switches_) {
    std::vector<float> heights(values, lowest_peak);
    for (std::size_t i = 0; i < known.size(); ++i)
      heights[known[i][axis]] = std::max(heights[known[i][axis]], scores[i]);
    for (std::size_t i = 0; i < candidates.size(); ++i)
      result[i] = std::max(result[i], best_score - heights[candidates[i][axis]]);
  }
  return result;
}

}  // namespace warptune
