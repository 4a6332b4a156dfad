#pragma once

#include <functional>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Returns the joules per job, from running it back to back for over a second. `queue_setup`, unless it is
/// empty, is called before each job, and its energy is left out. `on_progress` is called before each wait for
/// the device.
double measure_energy_j(Device& device, const std::function<void()>& queue_setup,
                        const std::function<void()>& queue_job, const std::function<void()>& on_progress);

}  // namespace warptune
