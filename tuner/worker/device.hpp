#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/base/error.hpp"
#include "db/model/records.hpp"
#include "db/spec/job.hpp"
#include "tuner/compile/program.hpp"

namespace warptune {

using DevicePointer = std::uint64_t;

struct DeviceInfo {
  Gpu gpu;
  int ordinal = 0;
  std::string uuid;  ///< Of this one card; names its lock.
  std::string driver;
  std::int64_t memory_bytes = 0;
  /// A device that is not a GPU. It gets each module's source, runs work as it is queued, and its runs are
  /// stored as emulated.
  bool emulated = false;
};

/// A call that the device refused or that failed on it.
class DeviceError : public Error {
 public:
  enum class Kind {
    Refused,      ///< A load or a launch was turned down. The device is still sound.
    OutOfMemory,  ///< The device is still sound.
    Fault         ///< A kernel failed. The process cannot use the device again.
  };
  DeviceError(Kind kind, const std::string& message) : Error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Whether the surroundings spoil measurements at the moment.
struct DeviceConditions {
  bool throttled = false;
  bool contended = false;
};

/// Loaded code. It must not outlive its device, or be destroyed while its work is queued.
class Module {
 public:
  virtual ~Module() = default;

  /// Queues a kernel, named as in Program::kernels. `arguments` point at the values, which are copied.
  virtual void launch(const std::string& kernel, const Extent& grid, const Extent& block,
                      std::int64_t shared_bytes, std::span<void*> arguments) = 0;

  /// The address and the size of a variable, named as in Program::symbols.
  virtual std::pair<DevicePointer, std::int64_t> symbol(const std::string& name) = 0;

  /// Resident over possible warps; zero if unknown.
  virtual double occupancy(const std::string& kernel, const Extent& block, std::int64_t shared_bytes) = 0;
};

/// One GPU with one queue of work, for one thread. Everything throws DeviceError; a kernel's fault may
/// surface in any later call, or end the process.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::int64_t free_bytes() = 0;
  virtual DevicePointer allocate(std::int64_t bytes) = 0;  ///< Aligned to 256 bytes.
  virtual void release(DevicePointer memory) noexcept = 0;
  /// Zeroed memory that the host and kernels both reach at this address. Lives as long as the device.
  virtual void* allocate_shared(std::int64_t bytes) = 0;

  virtual void set(DevicePointer to, unsigned char byte, std::int64_t bytes) = 0;   ///< Queued.
  virtual void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) = 0;  ///< Queued.
  virtual void upload(DevicePointer to, const void* from, std::int64_t bytes) = 0;  ///< In order; waits.
  virtual void download(void* to, DevicePointer from, std::int64_t bytes) = 0;      ///< In order; waits.

  virtual std::unique_ptr<Module> load(const Image& image) = 0;

  /// The 128 bytes of a CUtensorMap over `memory`.
  virtual std::string encode(const TensorMap& map, DevicePointer memory) = 0;

  /// Queues a timestamp into a slot; slots are made as they are first used.
  virtual void mark(std::size_t slot) = 0;
  /// After synchronize.
  virtual double elapsed_us(std::size_t from_slot, std::size_t to_slot) = 0;
  virtual void synchronize() = 0;

  virtual DeviceConditions conditions() = 0;
  /// A counter that moves several times a second. Throws Error, saying why, if there is none.
  virtual double energy_j() = 0;
};

/// A kind of device. Listing is quick; opening creates the context. Both throw Error.
class Platform {
 public:
  virtual ~Platform() = default;
  virtual std::vector<DeviceInfo> devices() = 0;  ///< Never empty: it throws, saying what to do.
  virtual std::unique_ptr<Device> open(int ordinal) = 0;
};

/// The whole of a worker program: serves the tuner that started it, and returns the exit status.
int serve(Platform& platform);

}  // namespace warptune
