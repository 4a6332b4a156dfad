#include "db/lookup/idle_blocks.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace warptune {
namespace {

/// Returns how often a dimension can be doubled before the grid grows. Each such doubling means that half of
/// the threads have no work. It returns zero if the grid never grows, because the blocks then loop.
int free_doublings(LookupTarget target, const LegalConfig& legal, std::size_t dimension) {
  constexpr int max_doublings = 12;
  std::int64_t& size = target.problem.dimensions[dimension].second;
  for (int count = 0; count < max_doublings && size <= std::numeric_limits<std::int64_t>::max() / 2;
       ++count) {
    size *= 2;
    const std::optional<LegalConfig> larger = make_legal_config(target, legal.config);
    if (!larger) break;
    if (first_grid_blocks(larger->job) > first_grid_blocks(legal.job)) return count;
  }
  return 0;
}

}  // namespace

double idle_cost(const LookupTarget& target, const LegalConfig& legal, const Problem& tuned) {
  constexpr double cost_per_doubling = 4;
  int doublings = 0;
  for (std::size_t i = 0; target.version && i < tuned.dimensions.size(); ++i) {
    // Threads that were idle at the tuned size too are a part of the measured time.
    const auto ratio =
        static_cast<std::uint64_t>(tuned.dimensions[i].second / target.problem.dimensions[i].second);
    if (ratio >= 2) doublings += std::min(free_doublings(target, legal, i), 63 - std::countl_zero(ratio));
  }
  return cost_per_doubling * std::max(doublings - 1, 0);
}

}  // namespace warptune
