#pragma once

#include <string>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Reads the state of one card or MIG slice from NVML, which is loaded at run time. It never changes a
/// setting.
class Nvml {
 public:
  /// Does not throw. Without NVML, `conditions` reports no disturbance, and `energy_j` throws with the
  /// reason. `uuid` is the result of Driver::uuid. A slice has the bus address of its card.
  Nvml(const std::string& pci_bus_id, const std::string& uuid);

  DeviceConditions conditions() const;
  GpuState state() const;
  double energy_j() const;

 private:
  /// Calls a function of NVML by name, and returns its status, where zero is success.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_ = nullptr;
  void* card_ = nullptr;
  bool sliced_ = false;    ///< Whether the card is in MIG mode.
  void* slice_ = nullptr;  ///< Null if the card is whole, or if NVML does not show the slice.

  std::string unavailable_reason_;  ///< Empty if NVML knows the card.
};

}  // namespace warptune
