#pragma once

#include <string>

#include "tuner/worker/device.hpp"

namespace warptune {

/// Reads one card's state from NVML, which is loaded at run time. It never changes a setting.
class Nvml {
 public:
  /// Does not throw. Without NVML, `conditions` reports no disturbance, and `energy_j` throws with the
  /// reason.
  explicit Nvml(const std::string& pci_bus_id);

  DeviceConditions conditions() const;
  double energy_j() const;

 private:
  /// Calls a function of NVML by name, and returns its status, where zero is success.
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;

  void* library_ = nullptr;
  void* card_ = nullptr;
  std::string unavailable_reason_;  ///< Empty if NVML knows the card.
};

}  // namespace warptune
