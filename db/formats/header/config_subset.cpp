#include "db/formats/header/config_subset.hpp"

#include <algorithm>
#include <map>

#include "db/base/precondition.hpp"

namespace warptune {
namespace {

/// Maps each configuration to its slowdown in each ranking for which it is fast enough.
using Coverage = std::map<Config, std::map<std::size_t, double>>;

Coverage coverage_of(std::span<const std::vector<Finalist>> rankings, std::optional<double> within) {
  Coverage coverage;
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    precondition(!rankings[i].empty(), "each ranking has a winner");
    const Finalist& winner = rankings[i].front();
    coverage[winner.config][i] = 0;
    if (!within) continue;
    for (const Finalist& other : std::span(rankings[i]).subspan(1)) {
      if (other.timing.median_us > winner.timing.median_us * (1 + *within)) continue;
      // The winner was confirmed in the finals, so it is preferred even to a lower time from another run.
      coverage[other.config][i] = std::max(other.timing.median_us / winner.timing.median_us - 1, 1e-9);
    }
  }
  return coverage;
}

/// Returns the configuration that covers the most rankings that are not covered yet. The smallest slowdown
/// breaks a tie.
Coverage::const_iterator most_useful(const Coverage& coverage, std::span<const int> covered) {
  auto best = coverage.end();
  std::pair<int, double> best_gain{0, 0};
  for (auto each = coverage.begin(); each != coverage.end(); ++each) {
    std::pair<int, double> gain{0, 0};
    for (const auto& [ranking, loss] : each->second) {
      if (covered[ranking] == 0) gain = {gain.first + 1, gain.second - loss};
    }
    if (gain > best_gain) {
      best = each;
      best_gain = gain;
    }
  }
  return best;
}

}  // namespace

std::vector<Config> config_subset(std::span<const std::vector<Finalist>> rankings,
                                  std::optional<double> within) {
  const Coverage coverage = coverage_of(rankings, within);
  std::vector<int> covered(rankings.size());
  std::vector<Coverage::const_iterator> picks;
  for (auto pick = most_useful(coverage, covered); pick != coverage.end();
       pick = most_useful(coverage, covered)) {
    picks.push_back(pick);
    for (const auto& [ranking, loss] : pick->second) ++covered[ranking];
  }
  std::vector<Config> configs;
  for (const auto& pick : picks) {
    if (std::ranges::any_of(pick->second, [&](const auto& each) { return covered[each.first] == 1; })) {
      configs.push_back(pick->first);
    } else {
      for (const auto& [ranking, loss] : pick->second) --covered[ranking];
    }
  }
  std::sort(configs.begin(), configs.end());
  return configs;
}

}  // namespace warptune
