#include "tuner/worker/energy_meter.hpp"

#include <algorithm>
#include <utility>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

double measure_energy_j(Device& device, const std::function<void()>& queue_job, double job_us,
                        const std::function<void()>& on_progress) {
  const TimingThresholds& limits = timing_thresholds;
  const int batch_jobs =
      static_cast<int>(std::clamp(limits.energy_batch_us / std::max(job_us, 1.0), 1.0, 1000.0));

  double busy_us = 0;
  double jobs = 0;
  double reading_j = device.energy_j();
  // The counter advances only about ten times per second, so the measurement starts and ends at such a tick.
  const auto run_until_tick_after = [&](double until_us) {
    while (true) {
      on_progress();
      device.record_event(0);
      for (int i = 0; i < batch_jobs; ++i) queue_job();
      device.record_event(1);
      // Reading the counter takes milliseconds, so it is done while the device works.
      const double before_j = std::exchange(reading_j, device.energy_j());
      device.synchronize();
      busy_us += std::max(1.0, device.elapsed_us(0, 1));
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

}  // namespace warptune
