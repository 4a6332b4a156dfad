#include "tuner/worker/sample_count.hpp"

#include <algorithm>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

int samples_wanted(const Timing& so_far, double first_us, double best_us) {
  const TimingThresholds& limits = timing_thresholds;
  const int taken = so_far.samples;
  const auto slower_than_best = [&](double us, double ratio) { return best_us > 0 && us > best_us * ratio; };
  if (taken == 0) {
    if (first_us > limits.long_run_us && slower_than_best(first_us, limits.skip_long_run_ratio)) return 0;
    return first_us > limits.short_run_us ? limits.first_samples : limits.first_samples_short;
  }
  if (slower_than_best(so_far.low_us, limits.stop_sampling_ratio)) return 0;
  const int minimum = so_far.median_us > limits.long_run_us    ? limits.min_samples_long
                      : so_far.median_us > limits.short_run_us ? limits.min_samples_medium
                                                               : limits.min_samples_short;
  if (taken < minimum) return minimum - taken;
  const bool settled = so_far.high_us - so_far.low_us <= limits.settled_width * so_far.median_us;
  if (settled || taken * so_far.median_us > limits.max_sampling_us) return 0;
  return std::clamp(limits.max_samples - taken, 0, limits.samples_per_batch);
}

}  // namespace warptune
