#pragma once

#include "tuner/driver/driver.hpp"
#include "tuner/driver/stream.hpp"
#include "tuner/driver/texture_objects.hpp"

// Launches in the current CUDA context. Failures are reported through Driver::check.

namespace warptune {

/// A launch in the form that cuLaunchKernelEx takes.
class LaunchConfig {
 public:
  LaunchConfig(const KernelLaunch& launch, CUstream stream);
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  const CUlaunchConfig* get() const { return &config_; }

 private:
  std::array<CUlaunchAttribute, 3> list_{};
  CUlaunchConfig config_{};
};

/// Gives the kernel the launch's carve-out, if it has one. Candidates that differ only in that share a
/// kernel.
void set_carveout(const Driver& cuda, const KernelLaunch& launch);

/// Calls the launch's HostFunction. Returns a message if that fails.
std::optional<std::string> call_host_function(const KernelLaunch& launch, std::span<void*> arguments,
                                              CUstream stream);

/// Queues work on a CUDA stream that it does not own. Constructing one makes no driver call.
class CudaStream final : public Stream {
 public:
  CudaStream(const Driver& cuda, CUstream stream, TextureObjects& textures)
      : cuda_(cuda), stream_(stream), textures_(textures) {}

  void launch(const KernelLaunch& launch, std::span<void*> arguments) override;
  void copy(DevicePointer to, DevicePointer from, std::int64_t bytes) override;
  void set(DevicePointer to, unsigned char byte, std::int64_t bytes) override;
  std::uint64_t texture(const Texture& texture, DevicePointer memory) override {
    return textures_.over(texture, memory);
  }
  EncodedTensorMap encode(const TensorMap& map, DevicePointer memory) override;

 private:
  const Driver& cuda_;
  CUstream stream_;
  TextureObjects& textures_;
};

}  // namespace warptune
