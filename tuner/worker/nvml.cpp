#include "tuner/worker/nvml.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

// nvml.h is missing from many toolkits, so the few values needed are stated here. NVML keeps them stable.

namespace warptune {

namespace {

constexpr int nvml_insufficient_size = 7;
constexpr int nvml_function_not_found = 13;

/// These bits are the power cap, the hardware's slowdown, the two thermal slowdowns and the power brake.
constexpr unsigned long long nvml_slowdowns = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

std::string slice_name(const std::string& uuid) {
  return fmt::format("MIG-{}-{}-{}-{}-{}", uuid.substr(0, 8), uuid.substr(8, 4), uuid.substr(12, 4),
                     uuid.substr(16, 4), uuid.substr(20));
}

}  // namespace

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  void* address = library_ != nullptr ? dlsym(library_, function) : nullptr;
  if (address == nullptr) return nvml_function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
}

Nvml::Nvml(const std::string& pci_bus_id, const std::string& uuid)
    : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY)) {
  if (library_ == nullptr) {
    unavailable_reason_ = "libnvidia-ml.so.1 was not found";
  } else if (const int status = call("nvmlInit_v2"); status != 0) {
    unavailable_reason_ = fmt::format("it did not start (status {})", status);
  } else if (const int found = call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &card_);
             found != 0) {
    unavailable_reason_ = fmt::format("it does not know the GPU at {} (status {})", pci_bus_id, found);
  } else {
    unsigned mig_mode = 0;
    unsigned pending_mig_mode = 0;
    sliced_ = call("nvmlDeviceGetMigMode", card_, &mig_mode, &pending_mig_mode) == 0 && mig_mode != 0;
    if (sliced_ && call("nvmlDeviceGetHandleByUUID", slice_name(uuid).c_str(), &slice_) != 0)
      slice_ = nullptr;
  }
}

DeviceConditions Nvml::conditions() const {
  if (!unavailable_reason_.empty()) return {};
  // All slices share their card's clocks. The first drivers of CUDA 12 have only the second name, which is
  // now deprecated.
  unsigned long long reasons = 0;
  if (call("nvmlDeviceGetCurrentClocksEventReasons", card_, &reasons) == nvml_function_not_found)
    call("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &reasons);

  // A card would count the processes of all its slices. With no room for the list, NVML returns its length.
  void* device = sliced_ ? slice_ : card_;
  unsigned processes = 0;
  const bool counted =
      device != nullptr && call("nvmlDeviceGetComputeRunningProcesses_v3", device, &processes,
                                static_cast<void*>(nullptr)) == nvml_insufficient_size;
  return {.throttled = (reasons & nvml_slowdowns) != 0,
          .contended = counted && processes > 1,
          .processes = processes};
}

GpuState Nvml::state() const {
  constexpr int graphics_clock = 0, memory_clock = 2, gpu_sensor = 0;
  GpuState now;
  if (!unavailable_reason_.empty()) return now;
  call("nvmlDeviceGetClockInfo", card_, graphics_clock, &now.core_mhz);
  call("nvmlDeviceGetClockInfo", card_, memory_clock, &now.memory_mhz);
  call("nvmlDeviceGetTemperature", card_, gpu_sensor, &now.celsius);
  return now;
}

double Nvml::energy_j() const {
  if (!unavailable_reason_.empty()) throw Error("energy is read through NVML, but " + unavailable_reason_);
  if (sliced_)
    throw Error("energy cannot be measured on a MIG slice, because NVML counts that of the whole card");
  unsigned long long millijoules = 0;
  if (const int status = call("nvmlDeviceGetTotalEnergyConsumption", card_, &millijoules); status != 0) {
    throw Error(fmt::format("NVML has no energy counter for this GPU (status {})", status));
  }
  return static_cast<double>(millijoules) / 1e3;
}

}  // namespace warptune
