#pragma once

// The mock library exports the functions of cuda.h that it defines.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace warptune::testing {

/// A driver that runs nothing and records its calls. Its memory reads as zeros, and a launch takes 100 µs
/// plus 1 µs for each thread of a block. mock_settings.hpp describes its machine.

struct MockDriver {
  struct Launch {
    const std::string& kernel;
    unsigned grid_x, block_x, shared_bytes;
    CUstream stream;
    void** arguments;
  };
  std::function<void(const Launch&)> on_launch;
  std::function<void(CUdeviceptr to, CUdeviceptr from, std::size_t bytes)> on_copy;

  static constexpr CUdeviceptr symbol_address = 0x5000;
  /// Memory is on device 0, except at addresses with one of these bits.
  static constexpr CUdeviceptr on_device_1 = 1ULL << 44, on_host = 1ULL << 45;

  CUcontext current = nullptr;
  std::vector<CUcontext> covered;  ///< The contexts that cuCtxPushCurrent has replaced.
  CUresult fault = CUDA_SUCCESS;   ///< What every wait returns.
  double clock_us = 0;
  CUgraph capture = nullptr;  ///< The graph that is being captured, on whichever stream.
  CUresult launch_result = CUDA_SUCCESS;
  int modules_loaded = 0;
  int modules_unloaded = 0;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::map<std::string, unsigned> shared_bytes_allowed;  ///< Its keys serve as the functions' handles.
};

[[gnu::visibility("default")]] MockDriver& mock_driver();

}  // namespace warptune::testing
