#pragma once

// This folder decides which candidates to try. The tuner owns the loop: it asks a Strategy for points of a
// Space, evaluates them, and tells the Strategy their times. A point is in flight between those two calls.
// Only one thread at a time may use a Strategy.
//
// strategies.hpp lists the strategies. They track their state in UntriedPoints and Observations, and derive
// new points with SearchOperators. The strategy `auto` also fits a GaussianProcess to points that a
// FeatureEncoder has encoded. It uses WarmStart to learn from Priors, CategoryCoverage to keep trying
// every variant, a CostModel to prefer candidates that are quick to try, and RivalPeaks to look beyond those.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/space/space.hpp"

namespace warptune {

/// Chooses the points to try. The same seed and the same sequence of calls always give the same points.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Returns up to `count` points that were not returned, told or reserved before. Earlier points may still
  /// be in flight. If it returns no point while none is in flight, the search is over.
  virtual std::vector<Point> ask(std::size_t count) = 0;

  /// Reports a point's time, or nothing if it failed. The point need not have come from `ask`.
  virtual void tell(const Point& point, std::optional<double> time_us) = 0;

  /// Reports how much of a time budget a point has taken. It is not called if only evaluations are limited.
  virtual void tell_cost(const Point& /*point*/, double /*seconds*/) {}

  /// Prevents `ask` from returning a point that the tuner has chosen itself. Its time is told later.
  virtual void reserve(const Point& point) = 0;

  /// Reports about how many more points the budget allows. The tuner calls this whenever its estimate
  /// changes.
  virtual void expect(double /*remaining*/) {}
};

/// Results of the same kernel from another GPU, size or version of the source.
struct Prior {
  /// The configurations, which need not be in the space, and their times. A failure has no time.
  std::vector<std::pair<Config, std::optional<double>>> results;
  /// How similar the prior's setting seems to the current one before any measurement, in (0, 1].
  double relevance = 1;
};

std::vector<std::string> strategy_names();

/// Throws InputError for an unknown name.
void check_strategy(std::string_view name);

/// Throws InputError for an unknown name, or for `exhaustive` in a space that is not listed.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const Space& space, std::uint64_t seed,
                                        const std::vector<Prior>& priors = {});

}  // namespace warptune
