#include "tuner/search/untried_points.hpp"

#include <utility>

namespace warptune {

std::optional<Point> UntriedPoints::take_random(std::mt19937_64& random) {
  if (!space_.listed()) {
    constexpr int attempts = 200;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (Point point = space_.sample(random); take(point)) return point;
    }
    if (!std::exchange(long_search_allowed_, false)) return std::nullopt;
    constexpr std::uint64_t long_search_work = 20'000'000;
    if (std::optional<Point> point = space_.find_random_point(long_search_work, random);
        point && take(*point))
      return point;
    long_search_failed_ = true;
    return std::nullopt;
  }
  const auto entry = [&](std::size_t index) {
    const auto found = moved_.find(index);
    return found == moved_.end() ? index : found->second;
  };
  while (drawn_ < space_.size()) {
    const std::size_t index = drawn_ + random_below(space_.size() - drawn_, random);
    Point point = space_.at(entry(index));
    moved_[index] = entry(drawn_);
    moved_.erase(drawn_++);
    if (take(point)) return point;
  }
  return std::nullopt;
}

}  // namespace warptune
