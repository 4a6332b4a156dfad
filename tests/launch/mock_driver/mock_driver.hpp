#pragma once

// The mock library exports the functions of cuda.h that it defines.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <functional>
#include <map>
#include <string>

namespace warptune::testing {

/// A driver with one GPU, which runs nothing and records its calls.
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

  CUcontext current = nullptr;
  CUresult launch_result = CUDA_SUCCESS;
  int modules_loaded = 0;
  int modules_unloaded = 0;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::map<std::string, unsigned> shared_bytes_allowed;  ///< Its keys serve as the functions' handles.
};

[[gnu::visibility("default")]] MockDriver& mock_driver();

}  // namespace warptune::testing
