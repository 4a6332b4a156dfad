#pragma once

#include <algorithm>
#include <span>

#include "db/model/portfolio.hpp"

namespace warptune {

/// How much a portfolio may lose against the best configuration of each size.
struct PortfolioGoal {
  double mean_loss = 0.02;
  double worst_loss = 0.1;
  std::optional<std::size_t> configs;  ///< If it is set, the best so many are taken, whatever they lose.

  /// Returns what a loss counts for in a sum. The part above `worst_loss` counts most.
  double cost_of(double loss) const { return loss + 10 * std::max(0.0, loss - worst_loss); }

  friend bool operator==(const PortfolioGoal&, const PortfolioGoal&) = default;
};

/// How a list of configurations did at one size.
struct SizeLosses {
  Problem size;
  bool held_out = false;
  std::vector<std::optional<double>> by_config;  ///< Nothing for a configuration that is not legal there.
};

/// Returns the portfolio with the fewest configurations whose rule meets the goal, or else the best one that
/// it finds. Sizes that are held out only get their losses filled in.
Portfolio fit_portfolio(const SizeRange& range, std::span<const Config> configs,
                        std::span<const SizeLosses> table, const PortfolioGoal& goal);

/// Returns the portfolio with a sample for each size of the table. Its members must be among `configs`.
Portfolio with_samples(Portfolio portfolio, std::span<const Config> configs,
                       std::span<const SizeLosses> table);

/// Returns the sum of what the losses count for, at the sizes that were held out or at the others.
double cost_of(const Portfolio& portfolio, const PortfolioGoal& goal, bool held_out);

bool meets(const Portfolio::Losses& losses, const PortfolioGoal& goal);

}  // namespace warptune
