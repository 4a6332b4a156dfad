#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "db/base/error.hpp"
#include "db/base/locations.hpp"
#include "db/model/records.hpp"
#include "tuner/compile/program.hpp"
#include "tuner/cupti/range_profiler.hpp"
#include "tuner/driver/stream.hpp"

// What the worker needs from a GPU. cuda_device.cpp implements it with the CUDA driver, and the tests
// implement it on the CPU.

namespace warptune {

struct DeviceInfo {
  Gpu gpu;
  int ordinal = 0;
  std::string uuid;  ///< The identity of this one card, which also names its lock file.
  std::string driver;
  std::int64_t memory_bytes = 0;
  Origin origin = Origin::Measured;  ///< The origin that its runs are stored with.
  double minimum_timeout_s = 1;      ///< The part of a candidate's timeout that allows for a busy host.
  bool loads_source = false;         ///< Whether Device::load reads Image::source.
  std::string pci_bus_id;
  int cuda_version = 0;  ///< The latest CUDA that the driver supports, as 12040 for 12.4.
};

/// Returns `image`, which was compiled from `program`, in the form that the device loads. The source goes
/// only to a device that asks for it, because with its headers it can take many megabytes per candidate.
inline Image image_for(const DeviceInfo& device, Image image, const Program& program) {
  if (device.loads_source) image.source = program;
  return image;
}

/// A call that the device refused or that failed on it.
class DeviceError : public Error {
 public:
  enum class Kind {
    Refused,      ///< A load or a launch was turned down. The device can still be used.
    OutOfMemory,  ///< An allocation failed. The device can still be used.
    Fault         ///< A kernel failed. The process cannot use the device again.
  };
  DeviceError(Kind kind, const std::string& message) : Error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// What disturbs measurements at the moment.
struct DeviceConditions {
  bool throttled = false;  ///< Whether a power or temperature limit has lowered the clocks.
  bool contended = false;  ///< Whether another process uses the GPU.
  bool launch_blocking = false;
  unsigned processes = 0;  ///< How many have a context on the GPU, or zero if that is unknown.
};

/// Returns whether CUDA_LAUNCH_BLOCKING makes every launch wait for its kernel.
inline bool launches_block() { return environment_variable("CUDA_LAUNCH_BLOCKING").value_or("0") != "0"; }

/// One GPU with one stream, for one thread. Any method may throw DeviceError. A kernel's fault may be
/// reported by any later call, or may end the process.
class Device : public Stream {
 public:
  virtual std::int64_t free_bytes() = 0;
  /// Returns memory that is aligned to 256 bytes.
  virtual DevicePointer allocate(std::int64_t bytes) = 0;
  virtual void release(DevicePointer memory) noexcept = 0;
  /// Returns zeroed memory that the host and kernels both reach at this address, for the device's lifetime.
  virtual void* allocate_mapped(std::int64_t bytes) = 0;

  /// Returns the handle by which another process can open an allocation, or nothing if there is no such way.
  virtual std::optional<std::string> share(DevicePointer /*memory*/) { return std::nullopt; }

  /// These two copy after the work that is queued, and wait until the copy is done.
  virtual void upload(DevicePointer to, const void* from, std::int64_t bytes) = 0;
  virtual void download(void* to, DevicePointer from, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;

  virtual std::unique_ptr<Module> load(const Image& image) = 0;
  /// Returns the fraction of an SM's warps that the launch can keep resident, or zero if that is unknown.
  virtual double occupancy(const KernelLaunch& launch) = 0;

  /// Queues a timestamp. Events are numbered from zero, and are created when they are first recorded.
  virtual void record_event(std::size_t event) = 0;
  /// Returns the time between two events. Call `synchronize` first.
  virtual double elapsed_us(std::size_t from_event, std::size_t to_event) = 0;

  /// Calls `queue_work`, and keeps the device from starting that work until all of it is queued. Otherwise
  /// the host's launch delays would be timed too. `worker_kernels` is the module of worker_kernels.cu.
  virtual void queue_gated(Module& worker_kernels, const std::function<void()>& queue_work) = 0;
  /// Returns how many commands one gated batch may have. A single run that has more gets a batch of its own.
  virtual std::int64_t max_gated_commands() const = 0;
  /// Returns the time that the device itself spends on a short kernel, without the cost of launching and
  /// timing it, or nothing if that cannot be measured. `queue_kernel` queues one launch.
  virtual std::optional<double> own_time_us(const std::function<void()>& queue_kernel) = 0;
  /// Returns the size of a copy that shows the memory's bandwidth, or zero if there is none to measure.
  virtual std::int64_t calibration_copy_bytes() = 0;

  virtual DeviceConditions conditions() = 0;
  virtual GpuState state() { return {}; }
  /// Reads the energy counter, which advances several times per second. Throws Error if there is none.
  virtual double energy_j() = 0;
  /// Reads the hardware counters of `queue_job`, which it runs several times, each after `queue_setup`.
  /// Throws CountersUnavailable.
  virtual Counters counters(const std::function<void()>& /*queue_setup*/,
                            const std::function<void()>& /*queue_job*/, bool /*is_one_kernel*/) {
    throw CountersUnavailable("this device has none");
  }
};

/// Lists and opens the devices of one kind.
class Platform {
 public:
  virtual ~Platform() = default;
  /// Lists the devices without creating a context. Throws Error, saying what to do, if there is none.
  virtual std::vector<DeviceInfo> devices() = 0;
  /// Creates a device's context. Throws Error.
  virtual std::unique_ptr<Device> open(int ordinal) = 0;
};

/// Answers the requests of the tuner that started this process, and returns the exit status for main.
int serve(Platform& platform);

}  // namespace warptune
