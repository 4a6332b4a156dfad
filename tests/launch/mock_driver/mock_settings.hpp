#pragma once

#include <cstdlib>
#include <string>

// The mock driver and the mock NVML show a machine with two devices. These variables, each with the prefix
// WARPTUNE_MOCK_, change that machine for a process and its children:
//
//   CUDA_VERSION    The version that the driver reports and loads code for, such as 12040. What it exports
//   stays
//                   the same.
//   MIG             1 makes the devices two slices of one card.
//   COMPUTE_MODE    A value of CUcomputemode. An exclusive device is the lock on
//   $WARPTUNE_LOCK_DIR/context-N. BUSY_DEVICE     The device on which NVML sees a second process. THROTTLED
//   1 makes NVML report the power cap. FAULTING_BLOCK  A launch with this many threads per block ruins the
//   context. LOG             A file that gets a line for each launch, recorded event and wait for an event.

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
