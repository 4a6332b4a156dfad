#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "db/spec/job.hpp"

// The two interfaces through which a BoundJob reaches a GPU. They need no CUDA header, so that a device that
// is not a GPU can implement them too. cuda_stream.hpp implements them over the driver.

namespace warptune {

using DevicePointer = std::uint64_t;

/// The bytes of a CUtensorMap.
struct alignas(128) EncodedTensorMap {
  std::array<char, 128> bytes{};
};

/// Everything about a launch but its arguments and its stream.
struct KernelLaunch {
  void* function = nullptr;  ///< The result of Module::function.
  std::string_view kernel;   ///< The kernel's name, for error messages.
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::int64_t shared_bytes = 0;  ///< The dynamic shared memory per block.
  LaunchAttributes attributes;
  LaunchKind kind = LaunchKind::Kernel;  ///< A kernel or a host function.
  bool may_synchronize = false;          ///< See Step::may_synchronize.
};

/// A program that is loaded on a device. It must not outlive the device, or be destroyed while its work is
/// queued.
class Module {
 public:
  virtual ~Module() = default;

  /// Returns a handle to a kernel or a host function, named as in the Program. It allows a kernel at least
  /// `shared_bytes` of dynamic shared memory.
  virtual void* function(const std::string& kernel, std::int64_t shared_bytes) = 0;

  /// Prepares a kernel for the launch's attributes, and cuts the grid if they ask for that.
  virtual void fit(KernelLaunch& /*launch*/) {}

  /// Drops what was captured of its host functions' calls.
  virtual void forget_captures() {}

  /// Returns the address and the size of a variable, named as in Program::symbols.
  virtual std::pair<DevicePointer, std::int64_t> symbol(const std::string& name) = 0;
};

/// A queue of work that a device runs in order.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Queues a kernel or a host function. `arguments` point at the values, which are copied before this
  /// returns.
  virtual void launch(const KernelLaunch& launch, std::span<void*> arguments) = 0;

  /// Queues a copy within the device's memory.
  virtual void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) = 0;

  /// Queues a memset.
  virtual void set(DevicePointer to, unsigned char byte, std::int64_t bytes) = 0;

  /// Returns a texture object over `memory`, which lasts as long as the device's context is in use.
  virtual std::uint64_t texture(const Texture& texture, DevicePointer memory) = 0;

  /// Returns the descriptor of a tensor map over `memory`. It queues nothing.
  virtual EncodedTensorMap encode(const TensorMap& map, DevicePointer memory) = 0;
};

}  // namespace warptune
