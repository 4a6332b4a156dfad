#include "tuner/tuning/search_loop.hpp"

#include <algorithm>
#include <cmath>

namespace warptune {

namespace {

constexpr double poll_s = 0.05;

/// Estimates how many more candidates the limits allow, at the rate so far.
double remaining_evals(std::size_t evals_left, double left_s, std::size_t done, double spent_s) {
  const auto by_count = static_cast<double>(evals_left);
  if (std::isinf(left_s)) return by_count;
  // Without a rate the estimate is zero, because a strategy cannot undo a switch to exhaustive search.
  if (done == 0 || spent_s <= 0) return 0;
  return std::min(by_count, static_cast<double>(done) / spent_s * left_s);
}

}  // namespace

SearchEnd run_search(const Space& space, Strategy& strategy, Evaluator& evaluator, const SearchLimits& limits,
                     const SearchHooks& hooks, const std::vector<Point>& first) {
  const double start_s = evaluator.now_s();
  std::size_t submitted = 0;
  std::size_t done = 0;
  const auto submit = [&](const Point& point) {
    evaluator.submit(space.config(point));
    ++submitted;
  };
  for (const Point& point : first) {
    if (submitted == limits.max_evals) break;
    strategy.reserve(point);
    submit(point);
  }

  while (true) {
    const double spent_s = evaluator.now_s() - start_s;
    const double left_s = limits.budget_s - hooks.reserved_s() - spent_s;
    const bool interrupted = hooks.interrupted();
    if (interrupted || left_s <= 0) {
      evaluator.cancel();
      return interrupted ? SearchEnd::Interrupted : SearchEnd::Budget;
    }

    if (hooks.has_converged()) {
      evaluator.cancel();
      return SearchEnd::Converged;
    }

    const std::size_t in_flight = submitted - done;
    const std::size_t capacity = evaluator.capacity();
    std::size_t room = capacity - std::min(in_flight, capacity);
    if (limits.batch != 0) room = in_flight == 0 ? limits.batch : 0;
    room = std::min(room, limits.max_evals - submitted);
    if (room != 0) {
      strategy.expect(remaining_evals(limits.max_evals - submitted, left_s, done, spent_s));
      for (const Point& point : strategy.ask(room)) submit(point);
    }
    if (submitted == done) return submitted == limits.max_evals ? SearchEnd::MaxEvals : SearchEnd::Exhausted;

    std::vector<Result> results = evaluator.collect(std::min(poll_s, left_s));
    done += results.size();
    for (Result& result : results) result.at_s = evaluator.now_s() - start_s;
    if (!results.empty()) hooks.on_results(results);
    for (const Result& result : results) {
      const Point point = space.locate(result.config).value();
      strategy.tell(point,
                    result.timed() && result.details.ranked_by ? result.details.ranked_by : time_of(result));
      if (std::isfinite(limits.budget_s)) strategy.tell_cost(point, result.cost_s);
    }
  }
}

}  // namespace warptune
