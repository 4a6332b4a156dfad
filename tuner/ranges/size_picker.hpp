#pragma once

// This folder has the arithmetic behind tuning a range of sizes, which tuner/tuning/tune_range.hpp drives.
//
// A SizePicker proposes the sizes to tune. Once the leaders of all those sizes have been timed at each of
// them, fit_portfolio (portfolio_fit.hpp) chooses a few, and fit_rule (rule_fit.hpp) finds the conditions
// that tell which to use where. Nothing here does I/O, and each object belongs to one thread at a time.

#include <functional>
#include <optional>
#include <random>
#include <set>

#include "db/model/problem.hpp"

namespace warptune {

/// Proposes sizes of a range, on a logarithmic scale. It never proposes a size twice, and a method returns
/// nothing if it finds no new one.
class SizePicker {
 public:
  using SizeTest = std::function<bool(const Problem&)>;
  using SizesFor = std::function<std::vector<Problem>(const Problem&)>;

  /// A size that fails `can_tune` is replaced with a rounder or a smaller one.
  /// A size that fails `is_wanted` is never proposed. That test must be quick.
  SizePicker(
      SizeRange range, SizeTest can_tune, std::uint64_t seed,
      SizeTest is_wanted = [](const Problem&) { return true; });

  /// Returns the corners, which include the extreme aspect ratios, a round and an odd size in the middle, and
  /// a large odd one.
  std::vector<Problem> outline();

  /// Returns a size just past the point where `is_past` becomes true, on the way from the smallest size to
  /// the largest.
  std::optional<Problem> landmark(const SizeTest& is_past);

  /// Returns the size halfway between two, with the alignment that they share, unless it is nearer to a third
  /// size than to them.
  std::optional<Problem> between(const Problem& a, const Problem& b);

  /// Returns a size far from all earlier ones.
  std::optional<Problem> in_largest_gap();

  /// Draws random sizes, and asks `known_sizes` which sizes to compare each with. Returns the one that
  /// differs most from those, in length or in alignment. A size with nothing to compare with is taken last.
  std::optional<Problem> far_from(const SizesFor& known_sizes);

  /// Returns a size whose dimensions are log-uniform. Half of the values are round, as programs' sizes often
  /// are.
  std::optional<Problem> random();

  /// Returns the size, or the rounder or smaller one that replaces it.
  std::optional<Problem> take(Problem size);

 private:
  using SizeScore = std::function<double(const Problem&)>;

  Problem on_diagonal(double share) const;
  Problem clamped(Problem size) const;
  Problem random_size();
  std::optional<Problem> best_of_random(int draws, const SizeScore& score);
  double distance_to_nearest(const Problem& size) const;

  SizeRange range_;
  SizeTest can_tune_, is_wanted_;
  std::mt19937_64 random_;
  std::vector<std::size_t> varying_ = range_.varying_dimensions();
  std::set<Problem> taken_;
};

}  // namespace warptune
