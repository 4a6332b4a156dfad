#include "tuner/ranges/portfolio_fit.hpp"

#include <cmath>
#include <limits>

#include "db/base/transformed.hpp"
#include "tuner/ranges/rule_fit.hpp"

namespace warptune {
namespace {

/// Further members would mostly fit the noise of single sizes.
constexpr std::size_t max_members_for_goal = 8;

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

}  // namespace

Portfolio with_samples(Portfolio portfolio, std::span<const Config> configs,
                       std::span<const SizeLosses> table) {
  portfolio.samples = transformed(table, [&](const SizeLosses& size) -> Portfolio::Sample {
    for (const std::size_t clause : portfolio.clauses_for(size.size)) {
      const auto member = std::ranges::find(configs, portfolio.rule[clause].config);
      // Rounding lets the figure be stored exactly.
      if (const std::optional<double> loss = size.by_config.at(member - configs.begin()))
        return {size.size, size.held_out, clause, std::round(*loss * 1e4) / 1e4};
    }
    return {size.size, size.held_out};
  });
  return portfolio;
}

double cost_of(const Portfolio& portfolio, const PortfolioGoal& goal, bool held_out) {
  double cost = 0;
  for (const Portfolio::Sample& sample : portfolio.samples) {
    if (sample.held_out == held_out) cost += goal.cost_of(sample.clause ? sample.loss : total_loss);
  }
  return cost;
}

bool meets(const Portfolio::Losses& losses, const PortfolioGoal& goal) {
  return losses.unserved == 0 && losses.mean <= goal.mean_loss && losses.worst <= goal.worst_loss;
}

Portfolio fit_portfolio(const SizeRange& range, std::span<const Config> configs,
                        std::span<const SizeLosses> table, const PortfolioGoal& goal) {
  std::vector<SizeLosses> sizes(table.begin(), table.end());
  std::erase_if(sizes, [](const SizeLosses& size) { return size.held_out; });
  // No portfolio gains from more members than there are sizes.
  const std::size_t max_members =
      std::min({goal.configs.value_or(max_members_for_goal), sizes.size(), configs.size()});
  Portfolio best{range};
  for (Members members; members.size() < max_members;) {
    grow(members, configs.size(), sizes, goal);
    const std::vector<IndexedClause> rule = fit_rule(range, sizes, members, goal);
    Portfolio portfolio{range};
    for (const auto& [condition, config] : rule) portfolio.rule.push_back({condition, configs[config]});
    portfolio = with_samples(std::move(portfolio), configs, table);
    if (!goal.configs && meets(portfolio.losses(false), goal)) return portfolio;
    if (members.size() == 1 || cost_of(portfolio, goal, false) < cost_of(best, goal, false))
      best = std::move(portfolio);
    if (ideal_cost(members, sizes, goal) == 0) break;
  }
  return best;
}

}  // namespace warptune
