#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "db/space/constraint_checker.hpp"
#include "db/space/point_list.hpp"

namespace warptune {

// Ways through a plan's tree of choices. Each takes a walker whose start() has passed.

/// Appends every legal point. False if it stopped early, at one of the limits.
bool list_points(const ConstraintSchedule& schedule, ConstraintChecker& checker, PointList& list,
                 std::size_t max_bytes, std::uint64_t max_work);

struct RandomPath {
  Point point;
  double weight =
      0;  ///< One over the chance of this path. Its mean, with dead ends as 0, is the space's size.
};

/// One random path, on which each axis takes one of the values that are still legal. Nothing at a dead end.
std::optional<RandomPath> random_path(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      std::mt19937_64& random);

/// The same, but each axis keeps its position in `wish` where that is legal, and `fixed_axis` has to.
std::optional<Point> random_path_near(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      const Point& preferred, std::size_t fixed_axis,
                                      std::mt19937_64& random);

}  // namespace warptune
