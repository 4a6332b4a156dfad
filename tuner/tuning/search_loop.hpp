#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "tuner/search/strategy.hpp"
#include "tuner/tuning/evaluator.hpp"

namespace warptune {

struct SearchLimits {
  double budget_s = std::numeric_limits<double>::infinity();
  std::size_t max_evals = std::numeric_limits<std::size_t>::max();
  /// Zero keeps the evaluator full at all times. Otherwise that many are asked for, then all awaited.
  std::size_t batch = 0;
};

struct SearchHooks {
  /// Gets results as they come, with at_s counted from the start of the search, before the strategy does.
  std::function<void(std::span<Result>)> on_results;
  /// Polled several times a second.
  std::function<bool()> interrupted = [] { return false; };
  /// How much of the budget to leave unspent, as far as the results so far tell.
  std::function<double()> held_back_s = [] { return 0.0; };
};

enum class SearchEnd { Exhausted, Budget, MaxEvals, Interrupted };

/// Evaluates `first`, then whatever the strategy asks for, until a limit is reached. The strategy has been
/// told what is already known.
SearchEnd run_search(const Space& space, Strategy& strategy, Evaluator& evaluator, const SearchLimits& limits,
                     const SearchHooks& hooks, const std::vector<Point>& first = {});

}  // namespace warptune
