#include "tuner/backend/device_json.hpp"

#include <fmt/core.h>

namespace warptune {

JsonText device_json(const DeviceInfo& device) {
  const Gpu& gpu = device.gpu;
  return JsonText::object({{"device", device.ordinal},
                           {"name", gpu.name},
                           {"arch", fmt::format("sm_{}", gpu.arch)},
                           {"sm_count", gpu.sm_count},
                           {"memory_bytes", device.memory_bytes},
                           {"l2_bytes", gpu.l2_bytes},
                           {"shared_bytes", gpu.shared_bytes},
                           {"driver", device.driver},
                           {"uuid", device.uuid},
                           {"pci_bus_id", device.pci_bus_id},
                           {"cuda_version", device.cuda_version},
                           {"emulated", device.origin == Origin::Emulated}});
}

}  // namespace warptune
