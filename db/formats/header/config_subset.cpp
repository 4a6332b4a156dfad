#include "db/formats/header/config_subset.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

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

/// What picking a configuration would gain. A greater offer is a better one.
struct Offer {
  Coverage::const_iterator config;
  int rankings = 0;  ///< How many rankings it covers that are not covered yet.
  double loss = 0;   ///< The sum of its slowdowns in those.

  friend bool operator<(const Offer& a, const Offer& b) {
    return std::tie(a.rankings, b.loss, b.config->first) < std::tie(b.rankings, a.loss, a.config->first);
  }
};

Offer offer_of(Coverage::const_iterator config, std::span<const int> covered) {
  Offer offer{config};
  for (const auto& [ranking, loss] : config->second) {
    if (covered[ranking] > 0) continue;
    ++offer.rankings;
    offer.loss += loss;
  }
  return offer;
}

/// Takes the best offer until all rankings are covered, and counts the picks that cover each of them.
std::vector<Coverage::const_iterator> greedy_picks(const Coverage& coverage, std::span<int> covered) {
  std::priority_queue<Offer> offers;
  for (auto each = coverage.begin(); each != coverage.end(); ++each) offers.push(offer_of(each, covered));
  std::vector<Coverage::const_iterator> picks;
  while (!offers.empty()) {
    // An offer only gets worse, so it needs to be brought up to date only when it seems to be the best.
    const Offer earlier = offers.top();
    offers.pop();
    const Offer current = offer_of(earlier.config, covered);
    if (current.rankings == earlier.rankings) {
      picks.push_back(current.config);
      for (const auto& [ranking, loss] : current.config->second) ++covered[ranking];
    } else if (current.rankings > 0) {
      offers.push(current);
    }
  }
  return picks;
}

}  // namespace

std::vector<Config> config_subset(std::span<const std::vector<Finalist>> rankings,
                                  std::optional<double> within) {
  const Coverage coverage = coverage_of(rankings, within);
  std::vector<int> covered(rankings.size());
  std::vector<Config> configs;
  for (const auto& pick : greedy_picks(coverage, covered)) {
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
