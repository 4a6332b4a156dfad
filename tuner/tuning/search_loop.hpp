#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "tuner/backend/evaluator.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

struct SearchLimits {
  double budget_s = std::numeric_limits<double>::infinity();
  std::size_t max_evals = std::numeric_limits<std::size_t>::max();
  /// The number of candidates that are submitted together and then all awaited. With zero, the evaluator is
  /// kept full at all times.
  std::size_t batch = 0;
};

struct SearchHooks {
  /// Receives results before the strategy does. Their `at_s` counts from the start of the search.
  std::function<void(std::span<Result>)> on_results;
  /// Is polled several times a second.
  std::function<bool()> interrupted = [] { return false; };
  /// Returns how much of the budget must stay unspent. The amount may change as results arrive.
  std::function<double()> reserved_s = [] { return 0.0; };
  /// Returns whether more search is unlikely to be worth its time.
  std::function<bool()> has_converged = [] { return false; };
};

enum class SearchEnd { Exhausted, Budget, MaxEvals, Interrupted, Converged };

/// Evaluates `first`, then whatever the strategy asks for, until a limit is reached. The caller tells the
/// strategy the known results beforehand.
SearchEnd run_search(const Space& space, Strategy& strategy, Evaluator& evaluator, const SearchLimits& limits,
                     const SearchHooks& hooks, const std::vector<Point>& first = {});

}  // namespace warptune
