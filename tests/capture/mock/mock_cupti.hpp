#pragma once

#include <functional>
#include <vector>

#include "tuner/cupti/cupti_types.hpp"

// A driver and a CUPTI whose GPU memory is the host's, and whose kernels are host functions.

namespace warptune::testing {

struct MockKernel {
  const char* mangled_name;
  std::vector<std::size_t> argument_bytes;
};

/// Loads the library that CUDA_INJECTION64_PATH names, as the driver does when it starts.
void start_mock_driver();

/// With a `symbol`, the memory is that variable of the module.
float* mock_allocate(std::size_t count, const char* symbol = "");

/// `launch.function` is set to the kernel.
void mock_launch(MockKernel& kernel, cupti::LaunchParameters launch, int time_us,
                 const std::function<void()>& work);

}  // namespace warptune::testing
