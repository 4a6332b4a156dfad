#include "tuner/backend/local/caller_context.hpp"

#include <bit>

namespace warptune {

bool has_primary_context(int ordinal) {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  const EntryPoint<decltype(cuDevicePrimaryCtxGetState)> get_state(library, "cuDevicePrimaryCtxGetState");
  const EntryPoint<decltype(cuDeviceGet)> get_device(library, "cuDeviceGet");
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  if (get_state.exists() && get_device(&device, ordinal) == CUDA_SUCCESS) get_state(device, &flags, &active);
  dlclose(library);
  return active != 0;
}

CallerContext::CallerContext(int ordinal) {
  driver_.check(driver_.cuDeviceGet(&device_, ordinal), "finding the arrays' GPU");
  driver_.check(driver_.cuCtxGetCurrent(&before_), "finding the current context");
  driver_.enter_primary_context(device_);
  const CUresult waited = driver_.cuCtxSynchronize();
  if (waited != CUDA_SUCCESS) leave();
  driver_.check(waited, "waiting for the caller's work on the GPU");
}

CallerContext::~CallerContext() { leave(); }

void CallerContext::leave() noexcept {
  driver_.cuCtxSetCurrent(before_);
  driver_.cuDevicePrimaryCtxRelease(device_);
}

void CallerContext::copy(void* to, const void* from, std::int64_t bytes) const {
  driver_.check(driver_.cuMemcpy(std::bit_cast<CUdeviceptr>(to), std::bit_cast<CUdeviceptr>(from), bytes),
                "copying the caller's array");
  driver_.check(driver_.cuCtxSynchronize(), "copying the caller's array");
}

}  // namespace warptune
