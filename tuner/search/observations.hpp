#pragma once

#include <optional>
#include <random>
#include <vector>

#include "db/space/point.hpp"

namespace warptune {

/// The points that a strategy has been told about, with their times, in the order of arrival.
class Observations {
 public:
  /// Adds a point. A time that is missing, or is not positive and finite, counts as a failure.
  void add(Point point, std::optional<double> time_us);

  std::size_t size() const { return points_.size(); }
  const std::vector<Point>& points() const { return points_; }
  const std::vector<double>& times_us() const { return times_us_; }  ///< A failure's time is infinite.

  /// Returns the positions in points() of up to `count` points that did not fail, with the fastest first.
  std::vector<std::size_t> best_points(std::size_t count) const;

  /// Returns the positions of up to `count` points to fit a model to: the best, the latest and a random
  /// sample.
  std::vector<std::size_t> training_set(std::size_t count, std::mt19937_64& random) const;

 private:
  std::vector<Point> points_;
  std::vector<double> times_us_;
};

/// Returns the items at the given positions.
template <class Item>
std::vector<Item> items_at(const std::vector<Item>& items, const std::vector<std::size_t>& positions) {
  std::vector<Item> chosen;
  chosen.reserve(positions.size());
  for (const std::size_t position : positions) chosen.push_back(items[position]);
  return chosen;
}

}  // namespace warptune
