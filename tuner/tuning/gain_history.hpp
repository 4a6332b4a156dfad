#pragma once

#include <algorithm>
#include <cstdint>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

/// Remembers when a search last found a clearly better time.
class GainHistory {
 public:
  /// Takes in the best time after `evaluated` candidates, or zero if there is none yet.
  void add(double best_us, std::int64_t evaluated) {
    evaluated_ = evaluated;
    if (best_us == 0 || (gained_us_ != 0 && best_us * timing_thresholds.search_gain >= gained_us_)) return;
    gained_us_ = best_us;
    gained_at_ = evaluated;
  }

  bool gained_in_second_half() const { return 2 * gained_at_ > evaluated_; }

  /// Returns whether the search has been long, and has gained nothing in its last two thirds.
  bool has_converged() const {
    constexpr std::int64_t min_evaluated = 400;
    return gained_us_ > 0 && evaluated_ >= std::max(min_evaluated, 3 * gained_at_);
  }

 private:
  double gained_us_ = 0;
  std::int64_t gained_at_ = 0, evaluated_ = 0;
};

}  // namespace warptune
