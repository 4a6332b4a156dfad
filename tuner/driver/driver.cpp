#include "tuner/driver/driver.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <fstream>
#include <thread>

namespace warptune {

namespace {

/// Returns the kernel module's version, which is the first word of its banner that has only digits and dots.
std::string module_version() {
  std::ifstream banner("/proc/driver/nvidia/version");
  for (std::string word; banner >> word && word != "GCC";) {
    if (word.find('.') != std::string::npos && word.find_first_not_of("0123456789.") == std::string::npos)
      return word;
  }
  return {};
}

std::string cuda_name(int version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

}  // namespace

void throw_missing_entry_point(const char* symbol) {
  throw Error(fmt::format("the NVIDIA driver is too old for this: it lacks {}. Install a newer one", symbol));
}

void* Driver::open_library() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library != nullptr) return library;
  throw Error(fmt::format(
      "no NVIDIA driver was found ({}). Install one for {} or later, or give this container a GPU. "
      "'warptune check' compiles candidates without one",
      dlerror(), cuda_name(oldest_driver_cuda_version)));
}

Driver::Driver() {
  // The toolkit's stub library has no version. cuInit explains that case.
  if (const int cuda = cuda_version(); cuda != 0 && cuda < oldest_driver_cuda_version) {
    throw Error(fmt::format("the NVIDIA driver {} is too old. Install one for {} or later", version(),
                            cuda_name(oldest_driver_cuda_version)));
  }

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

void Driver::throw_error(const Driver& driver, CUresult result, std::string_view doing) {
  throw Error(fmt::format("{}: {}", doing, driver.describe(result)));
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

std::string Driver::uuid(CUdevice device) const {
  CUuuid identity{};
  check(cuDeviceGetUuid(&identity, device), "identifying a GPU");
  std::string digits;
  for (const char byte : identity.bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

CUcontext Driver::retain_primary_context(CUdevice device) const {
  int mode = CU_COMPUTEMODE_DEFAULT;
  cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);
  const bool exclusive = mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;

  CUcontext context = nullptr;
  CUresult result = cuDevicePrimaryCtxRetain(&context, device);
  // The process that has the GPU may be about to end, as a worker that is being replaced is.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  while (exclusive && result != CUDA_SUCCESS && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    result = cuDevicePrimaryCtxRetain(&context, device);
  }
  if (result != CUDA_SUCCESS && mode != CU_COMPUTEMODE_DEFAULT) {
    throw Error(fmt::format(
        "cannot open {}: {}. {}", gpu(device).name, describe(result),
        exclusive
            ? "It is in exclusive-process mode, which admits one process at a time. Wait for the process "
              "that nvidia-smi shows, or choose another GPU"
            : "Its compute mode is 'prohibited'. Choose another GPU, or ask the administrator"));
  }
  check(result, "opening the GPU");
  return context;
}

CUcontext Driver::enter_primary_context(CUdevice device) const {
  CUcontext context = retain_primary_context(device);
  check(cuCtxSetCurrent(context), "opening the GPU");
  return context;
}

int Driver::cuda_version() const {
  int cuda = 0;
  return cuDriverGetVersion(&cuda) == CUDA_SUCCESS ? cuda : 0;
}

std::string Driver::version() const {
  const std::string supported = cuda_name(cuda_version());

  const std::string own = module_version();
  return own.empty() ? supported : fmt::format("{} ({})", own, supported);
}

}  // namespace warptune
