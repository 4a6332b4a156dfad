#pragma once

#include <warptune/launch.h>

#include <optional>
#include <span>
#include <vector>

#include "tuner/driver/driver.hpp"

namespace warptune {

/// The GPUs of this process. A CUdevice is taken to be its ordinal.
class Devices {
 public:
  Devices();

  const Driver& driver() const { return driver_; }
  int count() const { return static_cast<int>(primary_contexts_.size()); }

  /// Returns a device's primary context, which is kept until the process ends, as the CUDA runtime keeps it.
  /// Throws InputError if there is no such device.
  CUcontext primary_context(int device);

  /// Returns the GPU whose memory this is. Returns nothing for host and managed memory, which any GPU can
  /// use.
  std::optional<int> device_of(const void* array) const;

 private:
  Driver driver_;
  std::vector<CUcontext> primary_contexts_;  ///< Each is null until it is first needed.
};

/// Makes the context current that some work belongs in, and restores the thread's context when it ends.
class ContextScope {
 public:
  explicit ContextScope(Devices& devices);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  /// Enters the device's primary context, unless the current context is on that device.
  void enter_device(int device);

  /// Enters the context that the stream belongs to. A default stream belongs to whichever is current.
  void enter_context_of(CUstream stream);

  /// Enters the GPU for a launch: `device`, or else the stream's, or else the arrays'. Throws InputError if
  /// the stream or an array is on another one. The arrays are not examined if `device` is given.
  void enter_for_launch(std::optional<int> device, CUstream stream,
                        std::span<const warptune_argument> arguments);

  /// Returns the current context. Without one, it makes that of device 0 current for good, as the CUDA
  /// runtime does on a new thread.
  CUcontext context();

 private:
  void enter(CUcontext context);
  void enter_device_of(CUstream stream);
  int current_device() const;
  const warptune_argument* first_unreachable(std::span<const warptune_argument> arguments) const;

  Devices& devices_;
  const Driver& driver_;
  CUcontext original_ = nullptr;
  CUcontext current_ = nullptr;
};

/// Converts a device of the C interface, which may be WARPTUNE_ANY_DEVICE. Throws InputError.
std::optional<int> optional_device(int device);

/// Returns whether the handle stands for a default stream of the current context.
inline bool is_default_stream(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

}  // namespace warptune
