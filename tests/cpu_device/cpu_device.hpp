#pragma once

#include "tests/cpu_device/cpu_settings.hpp"
#include "tuner/worker/device.hpp"

namespace warptune::testing {

/// Returns devices that run CUDA source on the CPU, for tests. They load Image::source and ignore the CUBIN.
/// A DevicePointer is a host address, and work runs as it is queued. A wild address ends the process, and
/// other faults throw.
///
/// Times come from a virtual clock, so they do not depend on the machine or its load. A launch takes 1 µs,
/// plus 1 ns for each thread and for each wait of a thread, plus the longest total __nanosleep of any thread.
std::unique_ptr<Platform> make_cpu_platform(CpuSettings settings);

/// Returns the same with CpuSettings::from_environment(), which is read when the platform is first used.
std::unique_ptr<Platform> make_cpu_platform();

}  // namespace warptune::testing
