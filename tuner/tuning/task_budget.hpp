#pragma once

#include <algorithm>
#include <limits>

#include "db/model/timing_thresholds.hpp"
#include "tuner/finals/race.hpp"

namespace warptune {

/// Divides the time of one task between its search and its finals. It reads no clock.
struct TaskBudget {
  double total_s = std::numeric_limits<double>::infinity();
  bool has_brief_race = false;

  /// Returns the time for the race after a search of `search_s`: a twentieth of that, within limits. A close
  /// race may take longer where the budget has room.
  RaceTime race_time(double search_s) const {
    if (has_brief_race) return {timing_thresholds.brief_race_s, timing_thresholds.brief_race_s};
    const double usual_s =
        std::clamp(search_s / 20, timing_thresholds.min_race_s, timing_thresholds.max_race_s);
    return {usual_s, std::max(usual_s, std::min(timing_thresholds.close_race_s, 0.15 * total_s))};
  }

  /// Returns how long the finals of a short job take, with their verification.
  double usual_finals_s() const { return timing_thresholds.finals_verification_s + race_time(total_s).max_s; }

  /// Returns the time for a search that starts `elapsed_s` into the task. It is at least a quarter of the
  /// total.
  double search_s(double elapsed_s) const {
    return std::max(total_s - elapsed_s - usual_finals_s(), total_s / 4);
  }

  /// Returns how much of `search_s` must be left for finals that need at least `minimum_finals_s`. If the
  /// budget is too short for both, the search keeps half of its time and the budget is overrun.
  double reserved_s(double search_s, double minimum_finals_s) const {
    return std::clamp(minimum_finals_s - usual_finals_s(), 0.0, search_s / 2);
  }

  /// Estimates the time until the task ends, from the candidates that are done and those that remain.
  double remaining_s(double elapsed_s, double done, double remaining) const {
    return std::min(total_s - elapsed_s, done > 0 ? remaining * elapsed_s / done : total_s);
  }
};

}  // namespace warptune
