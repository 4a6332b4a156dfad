#pragma once

#include <span>

#include "db/space/space.hpp"
#include "tuner/search/observations.hpp"

namespace warptune {

/// A switch is an axis with two values or with categories. Each of its values may lead to other code, whose
/// best point is far from the best one overall. This finds those peaks, so that a search can climb them too.
class RivalPeaks {
 public:
  explicit RivalPeaks(std::span<const Axis> axes);

  /// Returns the best point that has been found for each value of each switch.
  std::vector<Point> peaks(const Observations& observed) const;

  /// Returns for each candidate how far the lowest peak of its switches' values is below the best score.
  /// `scores` are those of the `known` points.
  std::vector<float> shortfalls(std::span<const Point> candidates, std::span<const Point> known,
                                std::span<const float> scores) const;

 private:
  struct Switch {
    std::size_t axis = 0, values = 0;
  };
  std::vector<Switch> switches_;
};

}  // namespace warptune
