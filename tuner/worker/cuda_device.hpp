#pragma once

#include "tuner/worker/device.hpp"

namespace warptune {

/// Returns the platform of real GPUs. It loads the CUDA driver when it is first used.
std::unique_ptr<Platform> make_cuda_platform();

}  // namespace warptune
