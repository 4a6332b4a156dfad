#pragma once

#include "tuner/driver/cuda_stream.hpp"

namespace warptune {

/// Runs host functions so that none can look faster than it is.
///
/// The first launch with some arguments calls the function, so that it can set itself up, and then captures a
/// second call into a graph. Every later launch only replays that graph. Work that the function does on the
/// host, or on a stream of its own, is thus missing from the runs that are verified and timed, whose outputs
/// are then wrong.
class FunctionReplayer {
 public:
  FunctionReplayer(const Driver& cuda, CUstream stream) : cuda_(cuda), stream_(stream) {}

  /// Throws DeviceError if the function fails, or cannot be captured.
  void launch(const KernelLaunch& launch, std::span<void*> arguments);

 private:
  void call(const KernelLaunch& launch, std::span<void*> arguments);
  std::shared_ptr<void> capture(const KernelLaunch& launch, std::span<void*> arguments);

  const Driver& cuda_;
  CUstream stream_;
  CUstream capturing_stream_ = nullptr;
};

}  // namespace warptune
