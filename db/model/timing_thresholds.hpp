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
  /// A time must be better by these factors to be worth a longer race, and a longer search.
  double real_gain = 1.01, search_gain = 1.005;
  /// After a change of toolchain, candidates have kept their order if their slowdowns agree within this
  /// factor.
  double same_order_factor = 1.04;

  // Timeouts and polling.

  /// The timeout of a run that there is no other run to compare with yet.
  double first_run_timeout_s = 60;
  /// Later runs may take this many times as long as the reference or the default.
  double timeout_factor = 30;
  /// Whatever the timeout, one run may take only this share of a task's budget, or `budget_timeout_factor`
  /// times as long as the reference or the default if that is more.
  double timeout_share_of_budget = 0.25, budget_timeout_factor = 4;
  /// When the search ends, a candidate that is running gets this long, beyond a few usual runs, to finish.
  double cancel_grace_s = 0.25;
  /// The GPU is checked this often for throttling and for other processes.
  double conditions_poll_s = 1;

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

  // The finals.

  /// Candidates within this factor of the best time enter the finals. A slower one can still use less energy.
  double finals_reach = 1.03, energy_finals_reach = 1.3;
  /// The limits of a race's usual duration, and the duration that a close race may take.
  double min_race_s = 0.06, max_race_s = 2, close_race_s = 0.4;
  /// The duration of a race at a size that only shapes a portfolio, whose losses may be several percent.
  double brief_race_s = 0.015;
  /// The time that is set aside for verifying the finalists of a short job.
  double finals_verification_s = 0.05;
  /// The finals make new inputs only once if the reference takes longer than this.
  double quick_reference_s = 0.1;
  /// The minimum number of rounds in each stage of a race. It is lower if all jobs take `long_job_us` or
  /// more.
  int min_rounds = 8, min_rounds_of_long_jobs = 3;
  double long_job_us = 1000;
  /// A run is `unstable` if the winner's time drifts by this much, or if its confidence interval is this
  /// wide.
  double unstable_drift = 0.03, unstable_width = 0.05;
  /// A run is `too_short` if the winner's own time is within this factor of an empty kernel's.
  double too_short_factor = 1.25;

  // The worker's timer.

  /// The GPU reads about 20 commands ahead. Behind a longer queue, it fetches more in the middle of a run,
  /// which adds 0.7 µs and most of the noise.
  std::int64_t max_queued_commands = 16;
  /// The kernel that blocks the stream while a batch is queued gives up after this many cycles: about 10 ms.
  std::int64_t gate_timeout_cycles = 20'000'000;
  /// L2 is flushed by reading this many times its size, because it does not replace lines strictly by age.
  std::int64_t l2_flush_factor = 2;
  /// Calibration takes this many samples of an empty kernel, and of the driver's copy.
  int empty_kernel_samples = 20, copy_samples = 3;
  /// The own time of an empty kernel is measured in a graph of this many launches.
  int calibration_graph_launches = 128;
  /// The size of that copy, if there is enough free memory.
  std::int64_t calibration_copy_bytes = std::int64_t{1} << 30;
  /// A workload of at most this size is timed on several placements (see Workload), within the limits below.
  std::int64_t small_workload_bytes = std::int64_t{64} << 20;
  std::int64_t max_placements = 128, max_placement_bytes = std::int64_t{1} << 30;

  // Measuring energy.

  /// The job runs this long before the measurement starts, so that the GPU's power has settled.
  double energy_warm_up_us = 200'000;
  /// The minimum length of the measurement. The counter advances about ten times per second.
  double energy_window_us = 1'000'000;
  /// A counter that has not advanced after this much more work is broken.
  double energy_counter_timeout_us = 5'000'000;
  /// About this much work is queued between two readings of the counter. It must outlast a reading, which
  /// takes about 4 ms, or the energy of an idle GPU would count as the job's.
  double energy_batch_us = 10'000;
  /// A setup that takes less than this share of the job's time is assumed to draw the job's power.
  double energy_short_setup = 0.1;
  /// Smaller differences in energy count as ties.
  double energy_tie_margin = 0.02;
};

inline constexpr TimingThresholds timing_thresholds;

}  // namespace warptune
