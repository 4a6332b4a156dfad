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

/// Ways to get from one legal point to others, in spaces where most single changes break a rule.
class SearchOperators {
 public:
  SearchOperators(Space space, std::uint64_t seed);

  /// For each other value of each axis (of a long axis, a few), the legal point with that value that is
  /// closest to `centre`. The reference lasts until the next call.
  const std::vector<Point>& neighbours(const Point& centre);

  /// The point with `changes` random axes changed, if that is legal.
  std::optional<Point> mutate(Point point, int changes);

  /// Each position from one of the two, if that is legal.
  std::optional<Point> crossover(Point point, const Point& other);

  /// A random point. A small category gets as many as a large one.
  Point sample();
  Point sample(std::size_t category);

  /// Those that are known to have points.
  const std::vector<Category>& categories() const { return categories_; }

 private:
  void add_closest(const Point& centre, const std::vector<Category>& wanted, std::vector<Point>& found) const;

  Space space_;
  std::mt19937_64 random_;
  std::vector<std::size_t> varied_axes_;
  std::vector<Point> known_;  ///< The whole space, or a sample of a large one.
  std::vector<Category> categories_;
  std::vector<std::vector<std::size_t>> members_;  ///< By category: positions in known_.
  std::unordered_map<Point, std::vector<Point>, PointHash> neighbours_;
};

}  // namespace warptune
