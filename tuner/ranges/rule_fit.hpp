#pragma once

#include "tuner/ranges/portfolio_fit.hpp"

namespace warptune {

/// A Portfolio::Clause whose configuration is an index into SizeLosses::by_config.
struct IndexedClause {
  std::string condition;
  std::size_t config = 0;
};

/// Returns the loss of the best member at a size, or total_loss if none is legal there.
double least_loss(const SizeLosses& size, std::span<const std::size_t> members);

/// Finds a short rule that chooses well among the members. It grows a decision tree over the dimensions,
/// their products, their ratios and their alignments, and writes its leaves out as clauses.
std::vector<IndexedClause> fit_rule(const SizeRange& range, std::span<const SizeLosses> sizes,
                                    std::span<const std::size_t> members, const PortfolioGoal& goal);

}  // namespace warptune
