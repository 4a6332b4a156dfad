// NVML for the machine of mock_settings.hpp. It behaves as NVML's reference says: a card in MIG mode counts
// the processes of all its slices, and has one energy counter.
#include <array>
#include <string_view>

#include "tests/launch/mock_driver/mock_settings.hpp"

using warptune::testing::mock_number;

namespace {

enum Status { Success = 0, InvalidArgument = 2, NotFound = 6, InsufficientSize = 7 };

struct Handle {
  int device = 0;
  bool is_slice = false;
  std::string_view name;
};

constexpr std::array<Handle, 4> handles{{{0, false, "0000:00:00.0"},
                                         {1, false, "0000:01:00.0"},
                                         {0, true, "MIG-e0e0e0e0-e0e0-e0e0-e0e0-e0e0e0e0e0e0"},
                                         {1, true, "MIG-e1e1e1e1-e1e1-e1e1-e1e1-e1e1e1e1e1e1"}}};

Status find_handle(std::string_view name, const Handle** found) {
  for (const Handle& handle : handles) {
    if (handle.name != name) continue;
    *found = &handle;
    return Success;
  }
  return NotFound;
}

Status clock_reasons(const Handle* handle, unsigned long long* reasons) {
  constexpr unsigned long long power_cap = 0x4;
  *reasons = mock_number("THROTTLED") != 0 && !handle->is_slice ? power_cap : 0;
  return handle->is_slice ? InvalidArgument : Success;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return Success; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, const Handle** card) { return find_handle(bus, card); }
int nvmlDeviceGetHandleByUUID(const char* uuid, const Handle** slice) { return find_handle(uuid, slice); }

int nvmlDeviceGetMigMode(const Handle*, unsigned* current, unsigned* pending) {
  *current = *pending = mock_number("MIG");
  return Success;
}

// CUDA 13 deprecates the earlier name. The mock leaves it out, so that each name is tested.
#if MOCK_CUDA_MAJOR >= 13
int nvmlDeviceGetCurrentClocksEventReasons(const Handle* card, unsigned long long* reasons) {
  return clock_reasons(card, reasons);
}
#else
int nvmlDeviceGetCurrentClocksThrottleReasons(const Handle* card, unsigned long long* reasons) {
  return clock_reasons(card, reasons);
}
#endif

int nvmlDeviceGetComputeRunningProcesses_v3(const Handle* handle, unsigned* count, void*) {
  const int busy = mock_number("BUSY_DEVICE", -1);
  const bool covers_both = mock_number("MIG") != 0 && !handle->is_slice;
  *count = busy == handle->device || (covers_both && busy >= 0) ? 2 : 1;
  return InsufficientSize;
}

int nvmlDeviceGetTotalEnergyConsumption(const Handle* card, unsigned long long* millijoules) {
  static unsigned long long counter = 0;
  *millijoules = counter += 1000;
  return card->is_slice ? InvalidArgument : Success;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
