#include "tests/launch/mock_driver/mock_driver.hpp"

#include <cstdio>
#include <cstring>

using warptune::testing::mock_driver;
using warptune::testing::MockDriver;

MockDriver& warptune::testing::mock_driver() {
  static MockDriver driver;
  return driver;
}

namespace {

using Function = std::pair<const std::string, unsigned>;

template <class T>
CUresult give(T* place, std::type_identity_t<T> value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuDeviceGet(CUdevice* device, int) { return give(device, 0); }

CUresult cuDeviceGetName(char* name, int capacity, CUdevice) {
  std::snprintf(name, capacity, "Acme Big 80GB");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20}};
  return values.contains(attribute) ? give(value, values.at(attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, reinterpret_cast<CUcontext>(&mock_driver()));
}
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, mock_driver().current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&mock_driver().current, context); }
CUresult cuCtxGetDevice(CUdevice* device) {
  return mock_driver().current != nullptr ? give(device, 0) : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxPushCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream, nullptr); }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (std::memcmp(image, "\177ELF", 4) != 0) return CUDA_ERROR_INVALID_IMAGE;
  ++mock_driver().modules_loaded;
  return give(module, reinterpret_cast<CUmodule>(&mock_driver()));
}

CUresult cuModuleUnload(CUmodule) {
  ++mock_driver().modules_unloaded;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  Function& entry = *mock_driver().shared_bytes_allowed.emplace(name, 48 * 1024).first;
  return give(function, reinterpret_cast<CUfunction>(&entry));
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule, const char*) {
  *bytes = 64;
  return give(address, MockDriver::symbol_address);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int value) {
  return give(&reinterpret_cast<Function*>(function)->second, value);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  auto& allocations = mock_driver().allocations;
  *address = (allocations.empty() ? 0 : allocations.rbegin()->first) + (1ULL << 40);
  allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  return mock_driver().allocations.erase(address) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  if (mock_driver().on_copy) mock_driver().on_copy(to, from, bytes);
  return CUDA_SUCCESS;
}

// A mock descriptor starts with its array's address.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType, cuuint32_t, void* address,
                                const cuuint64_t*, const cuuint64_t*, const cuuint32_t*, const cuuint32_t*,
                                CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill) {
  if (reinterpret_cast<std::uintptr_t>(map) % 64 != 0) return CUDA_ERROR_INVALID_VALUE;
  map->opaque[0] = reinterpret_cast<std::uintptr_t>(address);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned, unsigned, unsigned block_x, unsigned,
                        unsigned, unsigned shared_bytes, CUstream stream, void** arguments, void**) {
  const auto& [name, shared_bytes_allowed] = *reinterpret_cast<Function*>(function);
  if (shared_bytes > shared_bytes_allowed) return CUDA_ERROR_INVALID_VALUE;
  const MockDriver& driver = mock_driver();
  if (driver.on_launch) driver.on_launch({name, grid_x, block_x, shared_bytes, stream, arguments});
  return driver.launch_result;
}
