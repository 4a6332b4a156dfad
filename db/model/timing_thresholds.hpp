#pragma once

#include <cstdint>

namespace warptune {

/// Every number that decides how candidates are timed, and when two times count as different. A margin or a
/// width is a fraction of a time, so 0.01 is 1%. A run is one execution of a job, and a sample is its time.
struct TimingThresholds {
  // Comparing times.

  /// Smaller differences do not repeat from one process to the next, so they count as ties.
  double tie_margin = 0.004;
  /// Two cards of one model differ by about this much.
  double between_cards_margin = 0.02;

  // Sampling a candidate during the search.

  /// In a longer run, neither the launch overhead nor the state of the cache is noticeable.
  double long_run_us = 2000;
  /// A run up to this time is short. One between the two is medium.
  double short_run_us = 200;
  /// The size of the first batch of samples, for a short run and for any other.
  int first_samples_short = 3, first_samples = 2;
  /// The minimum number of samples of a candidate that may still be the best.
  int min_samples_short = 7, min_samples_medium = 4, min_samples_long = 2;
  /// After the minimum, samples are added in batches of this size, up to the maximum.
  int samples_per_batch = 4, max_samples = 15;
  /// A long candidate is not sampled at all if its verified run took this many times the best median.
  double skip_long_run_ratio = 1.25;
  /// Sampling stops once the low end of the confidence interval is this many times the best median.
  double stop_sampling_ratio = 1.04;
  /// Sampling stops once the confidence interval is this narrow.
  double settled_width = 0.01;
  /// Sampling stops once the samples add up to this time.
  double max_sampling_us = 5000;

  // The worker's timer.

  /// The GPU reads about 20 commands ahead. Behind a longer queue, it fetches more in the middle of a run,
  /// which adds 0.7 µs and most of the noise.
  std::int64_t max_queued_commands = 16;
  /// The kernel that blocks the stream while a batch is queued gives up after this many cycles: about 10 ms.
  std::int64_t gate_timeout_cycles = 20'000'000;
  /// L2 is flushed by reading this many times its size, because it does not replace lines strictly by age.
  std::int64_t l2_flush_factor = 2;
  /// Calibration takes this many samples of an empty kernel, and of the driver's copy.
  int empty_kernel_samples = 9, copy_samples = 3;
  /// The size of that copy, if there is enough free memory.
  std::int64_t calibration_copy_bytes = std::int64_t{1} << 30;
  /// Where small arrays lie in memory moves each candidate's time by a few percent. So finalists whose arrays
  /// take at most this much are also timed on `workload_copies` copies of the arrays.
  std::int64_t small_workload_bytes = std::int64_t{64} << 20;
  std::int64_t workload_copies = 7;

  // Measuring energy.

  /// The job runs this long before the measurement starts, so that the GPU's power has settled.
  double energy_warm_up_us = 200'000;
  /// The minimum length of the measurement. The counter advances about ten times per second.
  double energy_window_us = 1'000'000;
  /// A counter that has not advanced after this much more work is broken.
  double energy_counter_timeout_us = 5'000'000;
  /// About this much work is queued between two readings of the counter.
  double energy_batch_us = 4000;
};

inline constexpr TimingThresholds timing_thresholds;

}  // namespace warptune
