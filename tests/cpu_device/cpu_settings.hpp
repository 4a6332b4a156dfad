#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/worker/device.hpp"

namespace warptune::testing {

enum class ThreadOrder {
  Forward,
  Reverse,  ///< Both threads and blocks run in reverse.
  Mixed     ///< Forward in even blocks and reversed in odd ones, so that one launch tries both.
};

/// How the CPU device behaves. docs/testing.md lists the environment variable for each field.
struct CpuSettings {
  struct Model {
    std::string name = "Emulated CPU device";
    int arch = 75;
    std::optional<std::int64_t> launches;  ///< The number of launches after which the device fails.
  };
  std::vector<Model> devices{Model{}};
  std::string uuid;  ///< The start of each device's UUID. By default it is made from the parent's process ID.
  std::string driver = "1.0";
  std::int64_t memory_bytes = std::int64_t{256} << 20;
  ThreadOrder order = ThreadOrder::Mixed;

  double noise = 0.002;  ///< A time is off by up to this fraction, either way.
  std::uint64_t seed = 1;
  double sleep_factor = 1;               ///< Scales __nanosleep, to change which candidate is the fastest.
  double overhead_us = 0;                ///< What timing adds to the time between two events.
  std::optional<double> stuck_timer_us;  ///< What a broken timer always answers.
  double watts = 0;  ///< The power of working threads; sleeping ones draw a tenth. Zero means no counter.
  DeviceConditions conditions;
  int unlisted = -1;  ///< A device that has dropped out, so that those after it are numbered anew.

  /// Throws InputError for a value that it cannot read.
  static CpuSettings from_environment();
};

}  // namespace warptune::testing
