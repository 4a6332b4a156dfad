#include "tuner/driver/cuda_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warptune {

namespace {

CUresult encode_tensor_map(const Driver& cuda, CUtensorMap& encoded, const TensorMap& map,
                           CUdeviceptr memory) {
  constexpr std::size_t max_dimensions = 5;
  constexpr std::int64_t largest_box = 256;
  // Copies move bits, so only the size of an element matters. These types have 1, 2, 4 and 8 bytes.
  constexpr std::array types{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                             CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  constexpr std::array<std::int64_t, 4> swizzle_bytes{0, 32, 64, 128};
  constexpr std::array swizzles{CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B,
                                CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B};
  const std::size_t swizzle = std::ranges::find(swizzle_bytes, map.swizzle_bytes) - swizzle_bytes.begin();
  const std::size_t rank = map.shape.size();
  if (swizzle == swizzles.size() || rank > max_dimensions || map.box.size() != rank)
    return CUDA_ERROR_INVALID_VALUE;

  std::array<cuuint64_t, max_dimensions> shape{}, strides{};
  std::array<cuuint32_t, max_dimensions> box{}, steps{1, 1, 1, 1, 1};
  cuuint64_t stride = size_of(map.type);
  for (std::size_t i = 0; i < rank; ++i) {
    if (map.box[i] < 1 || map.box[i] > largest_box) return CUDA_ERROR_INVALID_VALUE;
    shape[i] = map.shape[i];
    box[i] = map.box[i];
    strides[i] = stride *= shape[i];
  }
  return cuda.cuTensorMapEncodeTiled(&encoded, types.at(std::countr_zero(size_of(map.type))), rank,
                                     reinterpret_cast<void*>(memory),  // NOLINT(performance-no-int-to-ptr)
                                     shape.data(), strides.data(), box.data(), steps.data(),
                                     CU_TENSOR_MAP_INTERLEAVE_NONE, swizzles[swizzle],
                                     CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace

CudaModule::CudaModule(const Driver& cuda, const Image& image)
    : cuda_(cuda), module_(nullptr, cuda.cuModuleUnload.pointer()), symbols_(image.symbols) {
  CUmodule module = nullptr;
  cuda.check(cuda.cuModuleLoadData(&module, image.cubin.data()), "loading the module");
  module_.reset(module);
  // Asking for a function also loads it, which would otherwise happen inside its first launch.
  for (const auto& [name, kernel] : image.kernels)
    cuda.check(cuda.cuModuleGetFunction(&functions_[name].handle, module, kernel.lowered_name.c_str()), name);
}

void* CudaModule::function(const std::string& kernel, std::int64_t shared_bytes) {
  // A kernel must opt in to more than 48 KiB of static and dynamic shared memory together. The allowance is
  // only ever raised, because jobs of other sizes share the function.
  Function& function = functions_.at(kernel);
  if (shared_bytes > function.allowed_shared_bytes) {
    cuda_.check(cuda_.cuFuncSetAttribute(function.handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         static_cast<int>(shared_bytes)),
                fmt::format("asking for {} bytes of shared memory", shared_bytes));
    function.allowed_shared_bytes = shared_bytes;
  }
  return function.handle;
}

std::pair<DevicePointer, std::int64_t> CudaModule::symbol(const std::string& name) {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  cuda_.check(cuda_.cuModuleGetGlobal(&address, &bytes, module_.get(), symbols_.at(name).c_str()), name);
  return {address, bytes};
}

// This is the only place where warptune launches a kernel.
void CudaStream::launch(const KernelLaunch& launch, std::span<void*> arguments) {
  const auto& [function, kernel, grid, block, shared_bytes] = launch;
  const CUresult result =
      cuda_.cuLaunchKernel(static_cast<CUfunction>(function), grid[0], grid[1], grid[2], block[0], block[1],
                           block[2], shared_bytes, stream_, arguments.data(), nullptr);
  // The message is built only after a failure, so that a launch allocates nothing.
  if (result != CUDA_SUCCESS) cuda_.check(result, fmt::format("launching {}", kernel));
}

void CudaStream::copy(DevicePointer to, DevicePointer from, std::int64_t bytes) {
  if (bytes != 0) cuda_.check(cuda_.cuMemcpyDtoDAsync(to, from, bytes, stream_), "queueing a copy");
}

EncodedTensorMap CudaStream::encode(const TensorMap& map, DevicePointer memory) {
  CUtensorMap encoded{};
  cuda_.check(encode_tensor_map(cuda_, encoded, map, memory), "the tensor map was refused");
  return std::bit_cast<EncodedTensorMap>(encoded);
}

}  // namespace warptune
