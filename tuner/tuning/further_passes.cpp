#include "tuner/tuning/further_passes.hpp"

#include <algorithm>
#include <cmath>

namespace warptune {

double likely_gain(const TaskOutcome& outcome, std::span<const CurrentWinner> current_winners) {
  if (outcome.end != SearchEnd::Budget) return 0;
  const auto tried = static_cast<double>(outcome.evaluated + outcome.reused);
  const double untried = std::max(1 - tried / outcome.valid, 0.0);
  double headroom = 0.15;
  if (const double ceiling = ceiling_gbps(outcome.run, current_winners);
      ceiling > 0 && !outcome.finalists.empty()) {
    const double share = gbps(outcome.run.bytes, outcome.finalists[0].timing.median_us) / ceiling;
    // Far above the ceiling, the kernel is not bound by memory and the share says nothing.
    if (share > 0 && share < 1.1) headroom = std::clamp(1 - share, 0.02, headroom);
  }
  constexpr double few_candidates = 10;
  return untried * headroom * (outcome.still_improving ? 2 : 1) / std::sqrt(1 + tried / few_candidates);
}

double min_pass_s(const TaskOutcome& outcome) {
  // In this time, each compiler can build about two small candidates.
  constexpr double shortest_s = 0.35;
  return std::max(shortest_s, 2 * outcome.fixed_s);
}

std::vector<FurtherPass> passes_that_fit(std::vector<FurtherPass> passes, double left_s) {
  std::ranges::stable_sort(passes, std::greater{},
                           [](const FurtherPass& pass) { return pass.gain / pass.min_s; });
  std::vector<FurtherPass> chosen;
  for (const FurtherPass& pass : passes) {
    if (pass.gain <= 0 || pass.min_s > left_s) continue;
    chosen.push_back(pass);
    left_s -= pass.min_s;
  }
  return chosen;
}

double time_for_first(std::span<const FurtherPass> passes, double left_s) {
  double all_gain = 0, spare_s = left_s;
  for (const FurtherPass& pass : passes) {
    all_gain += pass.gain;
    spare_s -= pass.min_s;
  }
  return passes.front().min_s + std::max(spare_s, 0.0) * passes.front().gain / all_gain;
}

}  // namespace warptune
