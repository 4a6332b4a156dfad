#include "tuner/driver/cuda_module.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/driver/cuda_stream.hpp"

namespace warptune {

CudaModule::CudaModule(const Driver& cuda, const Image& image)
    : cuda_(cuda), module_(nullptr, cuda.cuModuleUnload.pointer()), symbols_(image.symbols) {
  if (image.is_library) {
    load_library(image);
    return;
  }
  CUmodule module = nullptr;
  cuda.check(cuda.cuModuleLoadData(&module, image.cubin.data()), "loading the module");
  module_.reset(module);
  // Asking for a function also loads it, which would otherwise happen inside its first launch.
  for (const auto& [name, kernel] : image.kernels)
    cuda.check(cuda.cuModuleGetFunction(&functions_[name].handle, module, kernel.lowered_name.c_str()), name);
}

void CudaModule::load_library(const Image& image) {
  library_.emplace(image);
  for (const auto& [name, kernel] : image.kernels) {
    if (library_->host_function(name) != nullptr) continue;
    functions_[name].handle = reinterpret_cast<CUfunction (*)()>(library_->accessor(kernel.lowered_name))();
    if (functions_[name].handle == nullptr) cuda_.check(CUDA_ERROR_NOT_FOUND, name);
  }
}

void* CudaModule::function(const std::string& kernel, std::int64_t shared_bytes) {
  if (HostFunction* host = library_ ? library_->host_function(kernel) : nullptr) return host;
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
  if (library_) {
    address = reinterpret_cast<CUdeviceptr (*)(std::size_t*)>(library_->accessor(symbols_.at(name)))(&bytes);
    if (address == 0) cuda_.check(CUDA_ERROR_NOT_FOUND, name);
  } else {
    cuda_.check(cuda_.cuModuleGetGlobal(&address, &bytes, module_.get(), symbols_.at(name).c_str()), name);
  }
  return {address, bytes};
}

std::int64_t CudaModule::resident_blocks(const KernelLaunch& launch) const {
  auto* const function = static_cast<CUfunction>(launch.function);
  const Extent& cluster = launch.attributes.cluster;
  constexpr std::string_view doing = "asking for the occupancy";
  int count = 0;
  if (launch.attributes.has_cluster()) {
    KernelLaunch one_cluster = launch;
    one_cluster.grid = cluster;
    one_cluster.attributes = {cluster};
    cuda_.check(
        cuda_.cuOccupancyMaxActiveClusters(&count, function, LaunchConfig(one_cluster, nullptr).get()),
        doing);
    return count * cluster[0] * cluster[1] * cluster[2];
  }
  CUdevice device = 0;
  cuda_.check(cuda_.cuCtxGetDevice(&device), doing);
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
  cuda_.check(
      cuda_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&count, function, threads, launch.shared_bytes),
      doing);
  return std::int64_t{count} * cuda_.gpu(device).sm_count;
}

void CudaModule::fit(KernelLaunch& launch) {
  constexpr std::int64_t largest_portable_cluster = 8;
  const Extent& cluster = launch.attributes.cluster;
  if (cluster[0] * cluster[1] * cluster[2] > largest_portable_cluster) {
    cuda_.check(cuda_.cuFuncSetAttribute(static_cast<CUfunction>(launch.function),
                                         CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
                "asking for a large cluster");
  }
  if (!launch.attributes.fit_grid) return;
  set_carveout(cuda_, launch);
  const std::int64_t fitting = resident_blocks(launch) / (launch.grid[1] * launch.grid[2]);
  launch.grid[0] = std::max<std::int64_t>(std::min(launch.grid[0], fitting) / cluster[0], 1) * cluster[0];
}

void CudaModule::forget_captures() {
  if (library_) library_->forget_captures();
}

}  // namespace warptune
