#pragma once

#include <optional>
#include <random>
#include <vector>

#include "db/space/point.hpp"

namespace warptune {

/// Points with their times, in the order told.
class Observations {
 public:
  /// No time, or one that is not positive and finite, is a failure.
  void add(Point point, std::optional<double> time_us);

  std::size_t size() const { return points_.size(); }
  const std::vector<Point>& points() const { return points_; }
  const std::vector<double>& times_us() const { return times_us_; }  ///< Infinite for a failure.

  /// Up to `count` positions in points(), the fastest first, without failures.
  std::vector<std::size_t> best_points(std::size_t count) const;

  /// Up to `count` positions that stand for the whole: the leaders, the latest, and a sample of the rest.
  std::vector<std::size_t> training_set(std::size_t count, std::mt19937_64& random) const;

 private:
  std::vector<Point> points_;
  std::vector<double> times_us_;
};

/// The items at those positions.
template <class Item>
std::vector<Item> items_at(const std::vector<Item>& items, const std::vector<std::size_t>& positions) {
  std::vector<Item> chosen;
  chosen.reserve(positions.size());
  for (const std::size_t position : positions) chosen.push_back(items[position]);
  return chosen;
}

}  // namespace warptune
