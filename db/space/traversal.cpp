#include "db/space/traversal.hpp"

namespace warptune {

namespace {

struct Choice {
  std::uint32_t position = 0;
  double legal = 0;  ///< How many there were to choose from: an estimate for a long axis.
};

/// Assigns a random legal value to the axis at `depth`. The choice's count is zero if there is none.
Choice choose(const Plan& plan, Walker& walker, std::size_t depth, std::mt19937_64& random) {
  constexpr std::size_t draws = 32;
  const std::size_t count = plan.axes[plan.order[depth]].values.size();
  Choice choice;
  std::size_t found = 0;
  const auto consider = [&](std::size_t position) {
    if (walker.assign(depth, static_cast<std::uint32_t>(position)) && random_below(++found, random) == 0) {
      choice.position = static_cast<std::uint32_t>(position);
    }
  };
  if (count > draws) {
    for (std::size_t draw = 0; draw < draws; ++draw) consider(random_below(count, random));
    choice.legal = static_cast<double>(found * count) / draws;
  }
  if (found == 0) {
    for (std::size_t position = 0; position < count; ++position) consider(position);
    choice.legal = static_cast<double>(found);
  }
  if (found != 0) walker.assign(depth, choice.position);
  return choice;
}

}  // namespace

bool list_points(const Plan& plan, Walker& walker, PointList& list, std::size_t max_bytes,
                 std::uint64_t max_work) {
  const std::size_t leaf = plan.order.size();
  std::vector<std::uint32_t> next(leaf + 1);
  std::vector<std::size_t> count(leaf + 1);
  for (std::size_t depth = 0; depth < leaf; ++depth)
    count[depth] = plan.axes[plan.order[depth]].values.size();
  for (std::size_t depth = 0; walker.work() <= max_work;) {
    if (depth == leaf) {
      list.append(walker.finish());
      if (list.bytes() > max_bytes) return false;
    }
    if (next[depth] == count[depth]) {
      if (depth == 0) return true;
      --depth;
    } else if (walker.assign(depth, next[depth]++)) {
      next[++depth] = 0;
    }
  }
  return false;
}

std::optional<Descent> descend(const Plan& plan, Walker& walker, std::mt19937_64& random) {
  double weight = 1;
  for (std::size_t depth = 0; depth < plan.order.size(); ++depth) {
    const Choice choice = choose(plan, walker, depth, random);
    if (choice.legal == 0) return std::nullopt;
    weight *= choice.legal;
  }
  return Descent{walker.finish(), weight};
}

std::optional<Point> descend_near(const Plan& plan, Walker& walker, const Point& wish, std::size_t fixed_axis,
                                  std::mt19937_64& random) {
  for (std::size_t depth = 0; depth < plan.order.size(); ++depth) {
    const std::size_t axis = plan.order[depth];
    if (walker.assign(depth, wish[axis])) continue;
    if (axis == fixed_axis || choose(plan, walker, depth, random).legal == 0) return std::nullopt;
  }
  return walker.finish();
}

}  // namespace warptune
