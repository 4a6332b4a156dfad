#include "tuner/search/untried.hpp"

#include <utility>

namespace warptune {

std::optional<Point> Untried::take_random(std::mt19937_64& random) {
  if (!space_.listed()) {
    constexpr int attempts = 200;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (Point point = space_.sample(random); take(point)) return point;
    }
    if (!std::exchange(may_dig_, false)) return std::nullopt;
    constexpr std::uint64_t digging_work = 20'000'000;
    if (std::optional<Point> point = space_.dig(digging_work, random); point && take(*point)) return point;
    dug_in_vain_ = true;
    return std::nullopt;
  }
  const auto entry = [&](std::size_t place) {
    const auto found = moved_.find(place);
    return found == moved_.end() ? place : found->second;
  };
  while (drawn_ < space_.size()) {
    const std::size_t place = drawn_ + random_below(space_.size() - drawn_, random);
    Point point = space_.at(entry(place));
    moved_[place] = entry(drawn_);
    moved_.erase(drawn_++);
    if (take(point)) return point;
  }
  return std::nullopt;
}

}  // namespace warptune
