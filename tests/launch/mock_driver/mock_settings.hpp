#pragma once

#include <cstdlib>
#include <string>

// The mock driver and the mock NVML show a machine with two devices. These variables, each with the prefix
// WARPTUNE_MOCK_, change that machine for a process and its children:
//
// - CUDA_VERSION is the version that the driver reports and loads code for, such as 12040. What it exports
//   stays the same.
// - MIG=1 makes the devices two slices of one card.
// - COMPUTE_MODE is a value of CUcomputemode. An exclusive device is the lock on
//   $WARPTUNE_LOCK_DIR/context-N.
// - BUSY_DEVICE is the device on which NVML sees a second process.
// - THROTTLED=1 makes NVML report the power cap.
// - FAULTING_BLOCK is the number of threads per block at which a launch ruins the context.
// - LOG is a file that gets a line for each launch, recorded event, and wait for an event or a stream.
// - SHAPES is a file that gets the grid, the block and the first argument of each launch.
// - SMS is the number of multiprocessors.
// - DEVICES=1 hides the second device.

namespace warptune::testing {

inline std::string mock_text(const std::string& name) {
  const char* value = std::getenv(("WARPTUNE_MOCK_" + name).c_str());
  return value != nullptr ? value : "";
}

inline int mock_number(const std::string& name, int otherwise = 0) {
  const std::string text = mock_text(name);
  return text.empty() ? otherwise : std::stoi(text);
}

}  // namespace warptune::testing
