#include "tuner/search/search_operators.hpp"

#include <algorithm>
#include <limits>

#include "tuner/search/feature_encoder.hpp"

namespace warptune {

namespace {

constexpr std::size_t max_known_listed = 1 << 15;
constexpr std::size_t known_unlisted = 2000;
constexpr std::size_t max_cached_centres = 256;

/// Returns all the other positions on a short axis. On a long one, returns those 1, 2, 4, 8... steps away.
std::vector<std::uint32_t> other_positions(std::uint32_t position, std::size_t count) {
  constexpr std::size_t short_axis = 32;
  std::vector<std::uint32_t> others;
  for (std::uint32_t step = 1; step < count; step += count <= short_axis ? 1 : step) {
    if (step <= position) others.push_back(position - step);
    if (position + step < count) others.push_back(position + step);
  }
  return others;
}

/// Returns a distance that counts the axes that differ, and breaks ties by how much they differ. It stops
/// counting once it reaches `enough`.
std::uint32_t gap_between(const Point& a, const Point& b, std::uint32_t enough) {
  constexpr std::uint32_t per_axis = 8;
  std::uint32_t gap = 0;
  for (std::size_t axis = 0; axis < a.size() && gap < enough; ++axis) {
    const std::uint32_t steps = std::max(a[axis], b[axis]) - std::min(a[axis], b[axis]);
    gap += std::min(steps, per_axis) + (steps != 0 ? per_axis : 0);
  }
  return gap;
}

}  // namespace

SearchOperators::SearchOperators(Space space, std::uint64_t seed) : space_(std::move(space)), random_(seed) {
  if (space_.listed() && space_.size() <= max_known_listed) {
    for (std::size_t index = 0; index < space_.size(); ++index) known_.push_back(space_.at(index));
  } else {
    known_.resize(space_.listed() ? max_known_listed : known_unlisted);
    for (Point& point : known_) point = space_.sample(random_);
  }
  for (std::size_t axis = 0; axis < space_.axes().size(); ++axis) {
    const std::size_t count = space_.axes()[axis].values.size();
    if (count == 1) continue;
    varied_axes_.push_back(axis);
    if (!is_categorical(space_.axes()[axis])) continue;
    std::vector<std::vector<std::size_t>> members(count);
    for (std::size_t i = 0; i < known_.size(); ++i) members[known_[i][axis]].push_back(i);
    for (std::uint32_t position = 0; position < count; ++position) {
      if (members[position].empty()) continue;
      categories_.push_back({axis, position});
      members_.push_back(std::move(members[position]));
    }
  }
}

const std::vector<Point>& SearchOperators::neighbours(const Point& centre) {
  if (const auto found = neighbours_.find(centre); found != neighbours_.end()) return found->second;
  if (neighbours_.size() == max_cached_centres) neighbours_.clear();
  std::vector<Point>& found = neighbours_[centre];
  std::vector<Category> blocked;
  for (const std::size_t axis : varied_axes_) {
    Point changed = centre;
    for (const std::uint32_t position : other_positions(centre[axis], space_.axes()[axis].values.size())) {
      changed[axis] = position;
      if (space_.contains(changed)) {
        found.push_back(changed);
      } else if (std::optional<Point> near =
                     space_.listed() ? std::nullopt : space_.repair(changed, axis, random_)) {
        found.push_back(std::move(*near));
      } else {
        blocked.push_back({axis, position});
      }
    }
  }
  if (!blocked.empty()) add_closest(centre, blocked, found);
  return found;
}

void SearchOperators::add_closest(const Point& centre, const std::vector<Category>& wanted,
                                  std::vector<Point>& found) const {
  std::vector<std::uint32_t> gaps(wanted.size(), std::numeric_limits<std::uint32_t>::max());
  std::vector<const Point*> closest(wanted.size());
  std::uint32_t widest = wanted.empty() ? 0 : gaps[0];
  for (const Point& point : known_) {
    const std::uint32_t gap = gap_between(point, centre, widest);
    if (gap >= widest) continue;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (gap >= gaps[i] || !wanted[i].contains(point)) continue;
      gaps[i] = gap;
      closest[i] = &point;
      widest = std::ranges::max(gaps);
    }
  }
  for (const Point* point : closest) {
    if (point != nullptr) found.push_back(*point);
  }
}

std::optional<Point> SearchOperators::mutate(Point point, int changes) {
  for (int change = 0; change < changes && !varied_axes_.empty(); ++change) {
    const std::size_t axis = varied_axes_[random_below(varied_axes_.size(), random_)];
    const std::vector<std::uint32_t> others = other_positions(point[axis], space_.axes()[axis].values.size());
    point[axis] = others[random_below(others.size(), random_)];
  }
  return space_.contains(point) ? std::optional(std::move(point)) : std::nullopt;
}

std::optional<Point> SearchOperators::crossover(Point point, const Point& other) {
  for (const std::size_t axis : varied_axes_) {
    if (random_below(2, random_) == 0) point[axis] = other[axis];
  }
  return space_.contains(point) ? std::optional(std::move(point)) : std::nullopt;
}

Point SearchOperators::sample() {
  if (!categories_.empty() && random_below(2, random_) == 0)
    return sample(random_below(categories_.size(), random_));
  return space_.listed() ? space_.sample(random_) : known_[random_below(known_.size(), random_)];
}

Point SearchOperators::sample(std::size_t category) {
  return known_[members_[category][random_below(members_[category].size(), random_)]];
}

}  // namespace warptune
