#pragma once

#include <optional>
#include <random>
#include <unordered_map>

#include "db/space/space.hpp"

namespace warptune {

/// The points of a space that a strategy has neither proposed nor been told of.
class UntriedPoints {
 public:
  explicit UntriedPoints(Space space) : space_(std::move(space)) {}

  bool contains(const Point& point) const { return !taken_.contains(point); }
  std::size_t taken() const { return taken_.size(); }

  /// Marks a point as tried. Returns false if it already was.
  bool take(const Point& point) { return taken_.insert(point).second; }

  /// Takes a random untried point. Returns nothing if none is left, or if none can be found in a space that
  /// is not listed.
  std::optional<Point> take_random(std::mt19937_64& random);

  /// Allows one long search for a point. Where legal points are very rare, such a search takes a second or
  /// two. With only one per batch, a strategy returns the points that it has, and the tuner can check its
  /// budget.
  void begin_batch() { long_search_allowed_ = !long_search_failed_; }

 private:
  Space space_;
  PointSet taken_;
  bool long_search_allowed_ = false;
  bool long_search_failed_ = false;
  // These hold a Fisher-Yates shuffle of the list that advances one draw at a time. Only moved entries are
  // stored.
  std::size_t drawn_ = 0;
  std::unordered_map<std::size_t, std::size_t> moved_;
};

}  // namespace warptune
