#include "db/space/traversal.hpp"

namespace warptune {

namespace {

struct AxisDraw {
  std::uint32_t position = 0;
  double legal = 0;  ///< The number of legal values. For an axis with many values, it is an estimate.
};

/// Assigns a random legal value to the axis at `depth`. The result's `legal` is zero if there is none.
AxisDraw draw_value(const ConstraintSchedule& schedule, ConstraintChecker& checker, std::size_t depth,
                    std::mt19937_64& random) {
  constexpr std::size_t draws = 32;
  const std::size_t count = schedule.axes[schedule.order[depth]].values.size();
  AxisDraw drawn;
  std::size_t found = 0;
  const auto consider = [&](std::size_t position) {
    if (checker.assign(depth, static_cast<std::uint32_t>(position)) && random_below(++found, random) == 0) {
      drawn.position = static_cast<std::uint32_t>(position);
    }
  };
  if (count > draws) {
    for (std::size_t draw = 0; draw < draws; ++draw) consider(random_below(count, random));
    drawn.legal = static_cast<double>(found * count) / draws;
  }
  if (found == 0) {
    for (std::size_t position = 0; position < count; ++position) consider(position);
    drawn.legal = static_cast<double>(found);
  }
  if (found != 0) checker.assign(depth, drawn.position);
  return drawn;
}

}  // namespace

bool list_points(const ConstraintSchedule& schedule, ConstraintChecker& checker, PointList& list,
                 std::size_t max_bytes, std::uint64_t max_work) {
  const std::size_t leaf = schedule.order.size();
  std::vector<std::uint32_t> next(leaf + 1);
  std::vector<std::size_t> count(leaf + 1);
  for (std::size_t depth = 0; depth < leaf; ++depth)
    count[depth] = schedule.axes[schedule.order[depth]].values.size();
  for (std::size_t depth = 0; checker.work() <= max_work;) {
    if (depth == leaf) {
      list.append(checker.finish());
      if (list.bytes() > max_bytes) return false;
    }
    if (next[depth] == count[depth]) {
      if (depth == 0) return true;
      --depth;
    } else if (checker.assign(depth, next[depth]++)) {
      next[++depth] = 0;
    }
  }
  return false;
}

std::optional<RandomPath> random_path(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      std::mt19937_64& random) {
  double weight = 1;
  for (std::size_t depth = 0; depth < schedule.order.size(); ++depth) {
    const AxisDraw drawn = draw_value(schedule, checker, depth, random);
    if (drawn.legal == 0) return std::nullopt;
    weight *= drawn.legal;
  }
  return RandomPath{checker.finish(), weight};
}

std::optional<Point> random_path_near(const ConstraintSchedule& schedule, ConstraintChecker& checker,
                                      const Point& preferred, std::size_t fixed_axis,
                                      std::mt19937_64& random) {
  for (std::size_t depth = 0; depth < schedule.order.size(); ++depth) {
    const std::size_t axis = schedule.order[depth];
    if (checker.assign(depth, preferred[axis])) continue;
    if (axis == fixed_axis || draw_value(schedule, checker, depth, random).legal == 0) return std::nullopt;
  }
  return checker.finish();
}

}  // namespace warptune
