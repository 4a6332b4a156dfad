#pragma once

#include <functional>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Returns the joules per job, from running it back to back for over a second. `queue_job` queues one job,
/// which takes about `job_us`. `on_progress` is called before each wait for the device.
double measure_energy_j(Device& device, const std::function<void()>& queue_job, double job_us,
                        const std::function<void()>& on_progress);

}  // namespace warptune
