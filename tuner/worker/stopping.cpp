#include "tuner/worker/stopping.hpp"

#include <algorithm>

namespace warptune {

int samples_wanted(const Timing& so_far, double first_us, double best_us) {
  // Past this length, neither the launch nor the cache's state is a noticeable part of a run.
  constexpr double long_run_us = 2000;
  constexpr double sampling_limit_us = 5000;
  constexpr double certain = 0.01;  // The interval's width over the median.
  constexpr int max_samples = 15;
  constexpr int one_batch = 4;

  const int taken = so_far.samples;
  const auto behind = [&](double us, double factor) { return best_us > 0 && us > best_us * factor; };
  if (taken == 0) {
    if (first_us > long_run_us) return behind(first_us, 1.25) ? 0 : 2;
    return first_us > long_run_us / 10 ? 2 : 3;
  }
  if (behind(so_far.low_us, 1.04)) return 0;
  const int fewest = so_far.median_us > long_run_us ? 2 : so_far.median_us > long_run_us / 10 ? 4 : 7;
  if (taken < fewest) return fewest - taken;
  const bool settled = so_far.high_us - so_far.low_us <= certain * so_far.median_us;
  if (settled || taken * so_far.median_us > sampling_limit_us) return 0;
  return std::clamp(max_samples - taken, 0, one_batch);
}

}  // namespace warptune
