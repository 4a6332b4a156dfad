#include "tuner/ranges/portfolio_fit.hpp"

#include <cmath>
#include <limits>

#include "tuner/ranges/rule_fit.hpp"

namespace warptune {
namespace {

using Members = std::vector<std::size_t>;

/// Returns the cost of a portfolio whose rule always names its best member.
double ideal_cost(const Members& members, std::span<const SizeLosses> sizes, const PortfolioGoal& goal) {
  double cost = 0;
  for (const SizeLosses& size : sizes) cost += goal.cost_of(least_loss(size, members));
  return cost;
}

/// Adds a member, and then exchanges members as long as that lowers the cost.
void grow(Members& members, std::size_t config_count, std::span<const SizeLosses> sizes,
          const PortfolioGoal& goal) {
  members.push_back(0);
  double cost = ideal_cost(members, sizes, goal);
  for (double before = std::numeric_limits<double>::infinity(); cost < before;) {
    before = cost;
    for (std::size_t place = members.size(); place-- > 0;) {
      Members changed = members;
      for (changed[place] = 0; changed[place] < config_count; ++changed[place]) {
        const double changed_cost = ideal_cost(changed, sizes, goal);
        if (changed_cost >= cost) continue;
        cost = changed_cost;
        members = changed;
      }
    }
  }
}

Portfolio::Sample follow(std::span<const IndexedClause> rule, const SizeLosses& size) {
  for (std::size_t i = 0; i < rule.size(); ++i) {
    const std::optional<double> loss = size.by_config[rule[i].config];
    // Rounding lets the figure be stored exactly.
    if (loss && holds_at(rule[i].condition, size.size))
      return {size.size, size.held_out, i, std::round(*loss * 1e4) / 1e4};
  }
  return {size.size, size.held_out};
}

double cost_of(const Portfolio& portfolio, const PortfolioGoal& goal) {
  double cost = 0;
  for (const Portfolio::Sample& sample : portfolio.samples) {
    if (!sample.held_out) cost += goal.cost_of(sample.clause ? sample.loss : total_loss);
  }
  return cost;
}

}  // namespace

bool meets(const Portfolio::Losses& losses, const PortfolioGoal& goal) {
  return losses.unserved == 0 && losses.mean <= goal.mean_loss && losses.worst <= goal.worst_loss;
}

Portfolio fit_portfolio(const SizeRange& range, std::span<const Config> configs,
                        std::span<const SizeLosses> table, const PortfolioGoal& goal) {
  std::vector<SizeLosses> sizes(table.begin(), table.end());
  std::erase_if(sizes, [](const SizeLosses& size) { return size.held_out; });
  // No portfolio gains from more members than there are sizes.
  const std::size_t max_members =
      std::min({goal.configs.value_or(sizes.size()), sizes.size(), configs.size()});
  Portfolio best{range};
  for (Members members; members.size() < max_members;) {
    grow(members, configs.size(), sizes, goal);
    const std::vector<IndexedClause> rule = fit_rule(range, sizes, members, goal);
    Portfolio portfolio{range};
    for (const auto& [condition, config] : rule) portfolio.rule.push_back({condition, configs[config]});
    for (const SizeLosses& size : table) portfolio.samples.push_back(follow(rule, size));
    if (!goal.configs && meets(portfolio.losses(false), goal)) return portfolio;
    if (members.size() == 1 || cost_of(portfolio, goal) < cost_of(best, goal)) best = std::move(portfolio);
    if (ideal_cost(members, sizes, goal) == 0) break;
  }
  return best;
}

}  // namespace warptune
