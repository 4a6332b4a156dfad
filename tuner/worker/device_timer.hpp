#pragma once

#include <functional>

#include "tuner/worker/device_memory.hpp"
#include "tuner/worker/protocol.hpp"
#include "tuner/worker/worker_kernels.hpp"

namespace warptune {

/// The work behind one sample.
struct TimedWork {
  std::function<void()> queue_setup;  ///< Queues untimed work, which runs before L2 is flushed.
  std::function<void()> queue_timed;
  std::int64_t commands = 1;  ///< The number of launches and copies that the two functions queue together.
  /// Is set for work that waits for the device and times itself. It returns the time of the latest run.
  std::function<double()> own_time_us;
};

/// Times work with the device's own events, and leaves the host's launch delays out.
class DeviceTimer {
 public:
  /// `on_batch` is called before each wait for the device, with the maximum number of runs that it waits for.
  DeviceTimer(Device& device, WorkerKernels& kernels, const Gpu& gpu, std::function<void(int)> on_batch);

  /// Returns one sample per element of `runs`, in microseconds and in the same order.
  std::vector<double> time(const std::vector<const TimedWork*>& runs, CacheMode cache);

  /// Queues reads that replace everything in L2.
  void flush_l2();

  /// Times an empty kernel, the driver's copy and arithmetic.
  Calibration calibrate();

 private:
  void queue_batch(std::span<const TimedWork* const> runs, CacheMode cache);

  Device& device_;
  WorkerKernels& kernels_;
  std::function<void(int)> on_batch_;
  DeviceMemory zeros_;  ///< The array that is read to flush L2.
};

}  // namespace warptune
