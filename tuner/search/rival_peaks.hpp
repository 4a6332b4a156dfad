#pragma once

#include <span>

#include "db/space/space.hpp"
#include "tuner/search/observations.hpp"

namespace warptune {

/// A switch is an axis with two values or with categories. Each of its values may lead to different code,
/// whose best point is far from the best one overall. The best point found with a value is called that
/// value's peak.
class RivalPeaks {
 public:
  explicit RivalPeaks(std::span<const Axis> axes);

  /// Returns the best point that has been found for each value of each switch.
  std::vector<Point> peaks(const Observations& observed) const;

  /// A candidate has one value of each switch, and so belongs to several peaks. This returns, for each
  /// candidate, how far the worst of those is below the best score. `scores` are those of the `known` points.
  std::vector<float> shortfalls(std::span<const Point> candidates, std::span<const Point> known,
                                std::span<const float> scores) const;

 private:
  struct Switch {
    std::size_t axis = 0, values = 0;
  };
  std::vector<Switch> switches_;
};

}  // namespace warptune
