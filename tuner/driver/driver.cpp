#include "tuner/driver/driver.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>

namespace warptune {

namespace {

/// The kernel module's version: the first word of its banner that is digits and points.
std::string module_version() {
  std::ifstream banner("/proc/driver/nvidia/version");
  for (std::string word; banner >> word && word != "GCC";) {
    if (word.find('.') != std::string::npos && word.find_first_not_of("0123456789.") == std::string::npos)
      return word;
  }
  return {};
}

CUtensorMapDataType tensor_map_type(ElementType type) {
  // Copies move bits, so only the size matters.
  switch (size_of(type)) {
    case 1:
      return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    case 2:
      return CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case 4:
      return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    default:
      return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

std::optional<CUtensorMapSwizzle> tensor_map_swizzle(std::int64_t bytes) {
  switch (bytes) {
    case 0:
      return CU_TENSOR_MAP_SWIZZLE_NONE;
    case 32:
      return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64:
      return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128:
      return CU_TENSOR_MAP_SWIZZLE_128B;
    default:
      return std::nullopt;
  }
}

}  // namespace

void* Driver::open_library() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library != nullptr) return library;
  throw Error(fmt::format(
      "no NVIDIA driver was found ({}). Install one for CUDA {} or later, or give this container a GPU. "
      "'warptune check' compiles candidates without one",
      dlerror(), CUDA_VERSION / 1000));
}

Driver::Driver() {
  const CUresult result = cuInit(0);
  if (result == CUDA_SUCCESS) return;
  throw Error(
      fmt::format("the NVIDIA driver {} has no GPU to offer: {}. Check nvidia-smi and CUDA_VISIBLE_DEVICES",
                  version(), describe(result)));
}

std::string Driver::describe(CUresult result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  if (name == nullptr || meaning == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", name, meaning);
}

void Driver::check(CUresult result, const char* doing) const {
  if (result != CUDA_SUCCESS) throw Error(fmt::format("{}: {}", doing, describe(result)));
}

Gpu Driver::gpu(CUdevice device) const {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, which, device), "reading the GPU's properties");
    return value;
  };
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size() - 1, device), "reading the GPU's name");
  return {name.data(),
          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
}

std::string Driver::version() const {
  int cuda = 0;
  cuDriverGetVersion(&cuda);
  const std::string supported = fmt::format("CUDA {}.{}", cuda / 1000, cuda % 1000 / 10);
  const std::string own = module_version();
  return own.empty() ? supported : fmt::format("{} ({})", own, supported);
}

CUresult Driver::encode(CUtensorMap& encoded, const TensorMap& map, CUdeviceptr memory) const {
  constexpr std::size_t max_dimensions = 5;
  constexpr std::int64_t largest_box = 256;
  const auto swizzle = tensor_map_swizzle(map.swizzle_bytes);
  const std::size_t rank = map.shape.size();
  if (!swizzle || rank > max_dimensions || map.box.size() != rank) return CUDA_ERROR_INVALID_VALUE;

  std::array<cuuint64_t, max_dimensions> shape{}, strides{};
  std::array<cuuint32_t, max_dimensions> box{}, steps{1, 1, 1, 1, 1};
  cuuint64_t stride = size_of(map.type);
  for (std::size_t i = 0; i < rank; ++i) {
    if (map.box[i] < 1 || map.box[i] > largest_box) return CUDA_ERROR_INVALID_VALUE;
    shape[i] = map.shape[i];
    box[i] = map.box[i];
    strides[i] = stride *= shape[i];
  }
  return cuTensorMapEncodeTiled(&encoded, tensor_map_type(map.type), rank,
                                reinterpret_cast<void*>(memory),  // NOLINT(performance-no-int-to-ptr)
                                shape.data(), strides.data(), box.data(), steps.data(),
                                CU_TENSOR_MAP_INTERLEAVE_NONE, *swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace warptune
