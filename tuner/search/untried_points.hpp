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

  /// False if it was taken already.
  bool take(const Point& point) { return taken_.insert(point).second; }

  /// Takes one at random. Nothing if none is left or, in a space that is not listed, none can be found.
  std::optional<Point> take_random(std::mt19937_64& random);

  /// Where legal points are very rare, finding one takes a second or two. That is done once for each call of
  /// this, so that a strategy hands over what it has and the tuner can look at its clock.
  void begin_batch() { long_search_allowed_ = !long_search_failed_; }

 private:
  Space space_;
  PointSet taken_;
  bool long_search_allowed_ = false;
  bool long_search_failed_ = false;
  // A shuffle of the list that is carried out a draw at a time, and keeps only the entries that moved.
  std::size_t drawn_ = 0;
  std::unordered_map<std::size_t, std::size_t> moved_;
};

}  // namespace warptune
