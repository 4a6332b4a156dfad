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

}  // namespace

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  void* address = library_ != nullptr ? dlsym(library_, function) : nullptr;
  if (address == nullptr) return nvml_function_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
}

Nvml::Nvml(const std::string& pci_bus_id) : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY)) {
  if (library_ == nullptr) {
    unavailable_reason_ = "libnvidia-ml.so.1 was not found";
  } else if (const int status = call("nvmlInit_v2"); status != 0) {
    unavailable_reason_ = fmt::format("it did not start (status {})", status);
  } else if (const int found = call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &card_);
             found != 0) {
    unavailable_reason_ = fmt::format("it does not know the GPU at {} (status {})", pci_bus_id, found);
  }
}

DeviceConditions Nvml::conditions() const {
  if (!unavailable_reason_.empty()) return {};
  unsigned long long reasons = 0;
  call("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &reasons);
  // With no room for the list, it returns the number of processes.
  unsigned processes = 0;
  const int status =
      call("nvmlDeviceGetComputeRunningProcesses_v3", card_, &processes, static_cast<void*>(nullptr));
  return {(reasons & nvml_slowdowns) != 0, status == nvml_insufficient_size && processes > 1};
}

double Nvml::energy_j() const {
  if (!unavailable_reason_.empty()) throw Error("energy is read through NVML, but " + unavailable_reason_);
  unsigned long long millijoules = 0;
  if (const int status = call("nvmlDeviceGetTotalEnergyConsumption", card_, &millijoules); status != 0) {
    throw Error(fmt::format("NVML has no energy counter for this GPU (status {})", status));
  }
  return static_cast<double>(millijoules) / 1e3;
}

}  // namespace warptune
