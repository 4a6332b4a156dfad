#include "tuner/driver/cuda_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tuner/driver/shared_library.hpp"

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

LaunchConfig::LaunchConfig(const KernelLaunch& launch, CUstream stream) {
  const auto narrow = [](std::int64_t size) { return static_cast<unsigned>(size); };
  config_ = {narrow(launch.grid[0]),
             narrow(launch.grid[1]),
             narrow(launch.grid[2]),
             narrow(launch.block[0]),
             narrow(launch.block[1]),
             narrow(launch.block[2]),
             narrow(launch.shared_bytes),
             stream,
             list_.data(),
             0};
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    list_.at(config_.numAttrs).id = id;
    return list_.at(config_.numAttrs++).value;
  };
  const LaunchAttributes& attributes = launch.attributes;
  if (attributes.has_cluster())
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {
        narrow(attributes.cluster[0]), narrow(attributes.cluster[1]), narrow(attributes.cluster[2])};
  if (attributes.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  if (attributes.dependent)
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
}

void set_carveout(const Driver& cuda, const KernelLaunch& launch) {
  if (!launch.attributes.carveout) return;
  cuda.check(cuda.cuFuncSetAttribute(static_cast<CUfunction>(launch.function),
                                     CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                     static_cast<int>(*launch.attributes.carveout)),
             "setting the carve-out");
}

std::optional<std::string> call_host_function(const KernelLaunch& launch, std::span<void*> arguments,
                                              CUstream stream) {
  const auto& function = *static_cast<const HostFunction*>(launch.function);
  // The runtime may be the application's too, whose earlier error is not the function's.
  function.take_cuda_error();
  const char* failure = function.call(arguments.data(), stream);
  const char* cuda_error = function.take_cuda_error();
  if (failure == nullptr && cuda_error == nullptr) return std::nullopt;
  return fmt::format("{} failed: {}{}{}", launch.kernel, failure != nullptr ? failure : "",
                     failure != nullptr && cuda_error != nullptr ? "; " : "",
                     cuda_error != nullptr ? cuda_error : "");
}

// This is the only place where warptune launches a kernel.
void CudaStream::launch(const KernelLaunch& launch, std::span<void*> arguments) {
  if (launch.kind == LaunchKind::Function) {
    if (const auto failure = call_host_function(launch, arguments, stream_)) throw Error(*failure);
    return;
  }
  set_carveout(cuda_, launch);
  auto* const function = static_cast<CUfunction>(launch.function);
  const Extent &grid = launch.grid, &block = launch.block;
  const LaunchAttributes& attributes = launch.attributes;
  const CUresult result =
      attributes.has_cluster() || attributes.cooperative || attributes.dependent
          ? cuda_.cuLaunchKernelEx(LaunchConfig(launch, stream_).get(), function, arguments.data(), nullptr)
          : cuda_.cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                 launch.shared_bytes, stream_, arguments.data(), nullptr);
  // The message is built only after a failure, so that a launch allocates nothing.
  if (result != CUDA_SUCCESS) cuda_.check(result, fmt::format("launching {}", launch.kernel));
}

void CudaStream::set(DevicePointer to, unsigned char byte, std::int64_t bytes) {
  if (bytes != 0) cuda_.check(cuda_.cuMemsetD8Async(to, byte, bytes, stream_), "setting memory");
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
