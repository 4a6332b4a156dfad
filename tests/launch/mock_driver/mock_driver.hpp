#pragma once

// The mock library exports the functions of cuda.h that it defines.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdint>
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

  /// The first module's symbols are at this address, and each later module's are 0x100 further.
  static constexpr CUdeviceptr symbol_address = 0x5000;
  /// Memory is on device 0, except at addresses with one of these bits.
  static constexpr CUdeviceptr on_device_1 = 1ULL << 44, on_host = 1ULL << 45, managed = 1ULL << 46;
  /// Any number serves as a stream. Those from this one to twice this one are on device 1.
  static constexpr std::uintptr_t stream_on_device_1 = 0x9000;

  CUcontext current = nullptr;
  std::vector<CUcontext> covered;  ///< The contexts that cuCtxPushCurrent has replaced.
  CUresult fault = CUDA_SUCCESS;   ///< What every wait returns.
  double clock_us = 0;
  bool has_peer_access = false;
  CUgraph capture = nullptr;  ///< The graph that is being captured.
  CUstream captured_stream = nullptr;
  std::uint64_t captures_begun = 0;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::uint64_t stream_generation = 0;  ///< Raising it makes every handle that of a new stream.
  int queries = 0;                      ///< The calls that asked about a pointer or a stream.
  int waits = 0;                        ///< The calls that blocked the host.
  int live_events = 0;
  std::string launch_attributes;  ///< Those of all launches so far.
  CUresult launch_result = CUDA_SUCCESS;
  int modules_loaded = 0;
  int modules_unloaded = 0;
  std::map<CUstream, CUcontext> created_streams;
  std::map<CUdeviceptr, std::size_t> allocations;
  std::map<std::string, unsigned> shared_bytes_allowed;  ///< Its keys serve as the functions' handles.
};

[[gnu::visibility("default")]] MockDriver& mock_driver();

}  // namespace warptune::testing
