#include "db/formats/header/config_subset.hpp"

#include <algorithm>
#include <map>

namespace warptune {
namespace {

/// For each configuration, its loss in each ranking that it is good enough for.
using Reach = std::map<Config, std::map<std::size_t, double>>;

Reach reach_of(std::span<const std::vector<Finalist>> rankings, std::optional<double> within) {
  Reach reach;
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    const Finalist& winner = rankings[i].front();
    reach[winner.config][i] = 0;
    if (!within) continue;
    for (const Finalist& other : std::span(rankings[i]).subspan(1)) {
      if (other.timing.median_us > winner.timing.median_us * (1 + *within)) continue;
      // A winner is the proven one, so even a lower time from elsewhere does not go before it.
      reach[other.config][i] = std::max(other.timing.median_us / winner.timing.median_us - 1, 1e-9);
    }
  }
  return reach;
}

/// The configuration that serves the most rankings that are not served yet, at the least loss.
Reach::const_iterator most_useful(const Reach& reach, std::span<const int> served) {
  auto best = reach.end();
  std::pair<int, double> best_gain{0, 0};
  for (auto each = reach.begin(); each != reach.end(); ++each) {
    std::pair<int, double> gain{0, 0};
    for (const auto& [ranking, loss] : each->second) {
      if (served[ranking] == 0) gain = {gain.first + 1, gain.second - loss};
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
  const Reach reach = reach_of(rankings, within);
  std::vector<int> served(rankings.size());
  std::vector<Reach::const_iterator> picks;
  for (auto pick = most_useful(reach, served); pick != reach.end(); pick = most_useful(reach, served)) {
    picks.push_back(pick);
    for (const auto& [ranking, loss] : pick->second) ++served[ranking];
  }
  std::vector<Config> configs;
  for (const auto& pick : picks) {
    if (std::ranges::any_of(pick->second, [&](const auto& each) { return served[each.first] == 1; })) {
      configs.push_back(pick->first);
    } else {
      for (const auto& [ranking, loss] : pick->second) --served[ranking];
    }
  }
  std::sort(configs.begin(), configs.end());
  return configs;
}

}  // namespace warptune
