#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline auto device_floats(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return std::unique_ptr<float, decltype(&cudaFree)>(static_cast<float*>(memory), cudaFree);
}
