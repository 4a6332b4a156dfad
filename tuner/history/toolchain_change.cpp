#include "tuner/history/toolchain_change.hpp"

#include <algorithm>
#include <utility>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

namespace {

/// Returns the factor by which all times have changed. Returns nothing if the leaders' factors differ, or if
/// a leader failed.
std::optional<double> common_factor(const History& history) {
  std::vector<double> factors;
  double highest_low = 0;
  double lowest_high = std::numeric_limits<double>::infinity();
  for (const Point& point : outdated_leaders(history)) {
    const auto now = history.known.find(point);
    if (now == history.known.end()) continue;
    if (!now->second) return std::nullopt;
    const Timing& before = history.outdated.at(point).value();
    factors.push_back(now->second->median_us / before.median_us);
    highest_low = std::max(highest_low, now->second->low_us / before.high_us);
    lowest_high = std::min(lowest_high, now->second->high_us / before.low_us);
  }
  if (factors.empty() || highest_low > lowest_high * timing_thresholds.same_order_factor) return std::nullopt;
  return summarize(factors).median_us;
}

}  // namespace

std::vector<Point> outdated_leaders(const History& history) {
  constexpr std::size_t max_leaders = 8;
  std::vector<std::pair<double, Point>> timed;
  for (const auto& [point, timing] : history.outdated) {
    if (timing) timed.emplace_back(timing->median_us, point);
  }
  std::sort(timed.begin(), timed.end());
  std::vector<Point> leaders;
  for (std::size_t i = 0; i < std::min(max_leaders, timed.size()); ++i) leaders.push_back(timed[i].second);
  return leaders;
}

bool settle_outdated(History& history, const Space& space) {
  const std::optional<double> factor = common_factor(history);
  Prior prior;
  for (auto [point, timing] : std::exchange(history.outdated, {})) {
    if (!factor) {
      if (!history.known.contains(point)) history.disturbed.erase(point);
      prior.results.emplace_back(space.config(point),
                                 timing ? std::optional(timing->median_us) : std::nullopt);
      continue;
    }
    if (timing) timing = scaled(*timing, *factor);
    history.known.emplace(point, timing);
  }
  if (!factor) history.priors.push_back(std::move(prior));
  return factor.has_value();
}

}  // namespace warptune
