#include "tuner/search/observations.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace warptune {

void Observations::add(Point point, std::optional<double> time_us) {
  points_.push_back(std::move(point));
  times_us_.push_back(time_us && *time_us > 0 ? *time_us : std::numeric_limits<double>::infinity());
}

std::vector<std::size_t> Observations::best_points(std::size_t count) const {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < size(); ++i) {
    if (std::isfinite(times_us_[i])) order.push_back(i);
  }
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
  std::ranges::partial_sort(order, end, {}, [&](std::size_t i) { return std::pair(times_us_[i], i); });
  order.erase(end, order.end());
  return order;
}

std::vector<std::size_t> Observations::training_set(std::size_t count, std::mt19937_64& random) const {
  count = std::min(count, size());
  const std::vector<std::size_t> best = best_points(count / 3);
  std::set<std::size_t> chosen(best.begin(), best.end());
  for (std::size_t age = 1; age <= (count == size() ? count : count / 4); ++age) chosen.insert(size() - age);
  while (chosen.size() < count) chosen.insert(random_below(size(), random));
  return {chosen.begin(), chosen.end()};
}

}  // namespace warptune
