#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "db/space/constraint_checker.hpp"
#include "db/space/point_list.hpp"

namespace warptune {

// These functions find points by choosing a value for each axis in the schedule's order. One such sequence of
// choices is a path. Each function needs a checker whose start() has returned true.

/// Appends every legal point to `list`. Returns false if it stopped early because it reached one of the
/// limits.
bool list_points(const ConstraintSchedule& schedule, ConstraintChecker& checker, PointList& list,
                 std::size_t max_bytes, std::uint64_t max_work);

struct RandomPath {
  Point point;
  /// The inverse of this path's probability. Its mean over all paths, with 0 for those that find no point, is
  /// the size of the space.
  double weight = 0;
};

/// Gives each axis a random value that is still legal. Returns nothing if some axis has no legal value left.
std::optional<RandomPath> random_path(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      std::mt19937_64& random);

/// Is like random_path, but each axis keeps its position in `preferred` where that is legal. Returns nothing
/// if `fixed_axis` cannot keep it.
std::optional<Point> random_path_near(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      const Point& preferred, std::size_t fixed_axis,
                                      std::mt19937_64& random);

}  // namespace warptune
