#pragma once

#include <optional>
#include <random>
#include <unordered_map>
#include <vector>

#include "db/space/space.hpp"

namespace warptune {

/// The points that have one value of a categorical axis, such as one variant of a kernel.
struct Category {
  std::size_t axis = 0;
  std::uint32_t position = 0;

  bool contains(const Point& point) const { return point[axis] == position; }
};

/// Derives legal points from other points. The operators also work in spaces where most changes of a single
/// parameter break a constraint.
class SearchOperators {
 public:
  SearchOperators(Space space, std::uint64_t seed);

  /// For each other value of each axis, finds the legal point with that value that is closest to `centre`. On
  /// an axis with many values, only a few are tried. The returned reference is valid until the next call.
  const std::vector<Point>& neighbours(const Point& centre);

  /// Changes `changes` random axes of the point. Returns nothing if the result is not legal.
  std::optional<Point> mutate(Point point, int changes);

  /// Takes each axis's position from one of the two points at random. Returns nothing if the result is not
  /// legal.
  std::optional<Point> crossover(Point point, const Point& other);

  /// Returns a random point. A small category is sampled as often as a large one.
  Point sample();
  Point sample(std::size_t category);

  /// Returns the categories that are known to contain a legal point.
  const std::vector<Category>& categories() const { return categories_; }

 private:
  void add_closest(const Point& centre, const std::vector<Category>& wanted, std::vector<Point>& found) const;

  Space space_;
  std::mt19937_64 random_;
  std::vector<std::size_t> varied_axes_;
  std::vector<Point> known_;  ///< All points of the space, or a sample if the space is large.
  std::vector<Category> categories_;
  /// For each category, the positions of its points in known_.
  std::vector<std::vector<std::size_t>> members_;
  std::unordered_map<Point, std::vector<Point>, PointHash> neighbours_;
};

}  // namespace warptune
