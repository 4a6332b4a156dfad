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

/// Everything about a launch but its arguments and its stream. Launch attributes, such as a cluster's shape,
/// belong here.
struct KernelLaunch {
  void* function = nullptr;  ///< The result of Module::function.
  std::string_view kernel;   ///< The kernel's name, for error messages.
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::int64_t shared_bytes = 0;  ///< The dynamic shared memory per block.
};

/// A program that is loaded on a device. It must not outlive the device, or be destroyed while its work is
/// queued.
class Module {
 public:
  virtual ~Module() = default;

  /// Returns a handle to a kernel, named as in Program::kernels, and allows that kernel at least
  /// `shared_bytes` of dynamic shared memory.
  virtual void* function(const std::string& kernel, std::int64_t shared_bytes) = 0;

  /// Returns the address and the size of a variable, named as in Program::symbols.
  virtual std::pair<DevicePointer, std::int64_t> symbol(const std::string& name) = 0;
};

/// A queue of work that a device runs in order.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Queues a kernel. `arguments` point at the values, which are copied before this returns.
  virtual void launch(const KernelLaunch& launch, std::span<void*> arguments) = 0;

  /// Queues a copy within the device's memory.
  virtual void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) = 0;

  /// Returns the descriptor of a tensor map over `memory`. It queues nothing.
  virtual EncodedTensorMap encode(const TensorMap& map, DevicePointer memory) = 0;
};

}  // namespace warptune
