#include "tuner/worker/energy_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

namespace {

double time_once_us(Device& device, const std::function<void()>& queue_work) {
  device.record_event(0);
  queue_work();
  device.record_event(1);
  device.synchronize();
  return device.elapsed_us(0, 1);
}

/// Returns the joules per call of `queue_job`, whose work takes about `job_us`.
double energy_per_job_j(Device& device, const std::function<void()>& queue_job, double job_us,
                        const std::function<void()>& on_progress) {
  const TimingThresholds& limits = timing_thresholds;
  double busy_us = 0;
  double jobs = 0;
  double reading_j = device.energy_j();
  // The counter advances only about ten times per second, so the measurement starts and ends at such a tick.
  const auto run_until_tick_after = [&](double until_us) {
    while (true) {
      on_progress();
      const int batch_jobs = static_cast<int>(std::ceil(limits.energy_batch_us / std::max(job_us, 2.0)));
      device.record_event(0);
      for (int i = 0; i < batch_jobs; ++i) queue_job();
      device.record_event(1);
      // Reading the counter takes milliseconds, so it is done while the device works.
      const double before_j = std::exchange(reading_j, device.energy_j());
      device.synchronize();
      const double batch_us = std::max(1.0, device.elapsed_us(0, 1));
      busy_us += batch_us;
      // A short job takes far longer alone than in a batch.
      job_us = batch_us / batch_jobs;
      jobs += batch_jobs;
      if (busy_us >= until_us && reading_j != before_j) return;
      if (busy_us > until_us + limits.energy_counter_timeout_us)
        throw Error("the GPU's energy counter does not move");
    }
  };
  run_until_tick_after(limits.energy_warm_up_us);
  const double start_j = reading_j;
  const double start_jobs = jobs;
  run_until_tick_after(busy_us + limits.energy_window_us);
  return (reading_j - start_j) / (jobs - start_jobs);
}

}  // namespace

double measure_energy_j(Device& device, const std::function<void()>& queue_setup,
                        const std::function<void()>& queue_job, const std::function<void()>& on_progress) {
  if (!queue_setup) return energy_per_job_j(device, queue_job, time_once_us(device, queue_job), on_progress);
  const double setup_us = time_once_us(device, queue_setup);
  const double job_us = time_once_us(device, queue_job);
  const auto queue_both = [&] {
    queue_setup();
    queue_job();
  };
  const double both_j = energy_per_job_j(device, queue_both, setup_us + job_us, on_progress);
  const double share_by_time_j = both_j * job_us / (setup_us + job_us);
  if (setup_us < timing_thresholds.energy_short_setup * job_us) return share_by_time_j;
  // Beside a much longer setup, the difference of two measurements is mostly noise and may be negative.
  return std::max(both_j - energy_per_job_j(device, queue_setup, setup_us, on_progress),
                  share_by_time_j / 10);
}

}  // namespace warptune
