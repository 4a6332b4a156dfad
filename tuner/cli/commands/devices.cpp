#include "tuner/tuning/devices.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {

namespace {

ExitStatus run_devices(const Arguments& arguments) {
  Json list = Json::array();
  Table table({">device", "name", "arch", ">SMs", ">memory", ">L2", "driver", ""});
  for (const DeviceInfo& device : list_devices()) {
    const Gpu& gpu = device.gpu;
    list.push_back({{"device", device.ordinal},
                    {"name", gpu.name},
                    {"arch", fmt::format("sm_{}", gpu.arch)},
                    {"sm_count", gpu.sm_count},
                    {"memory_bytes", device.memory_bytes},
                    {"l2_bytes", gpu.l2_bytes},
                    {"shared_bytes", gpu.shared_bytes},
                    {"driver", device.driver},
                    {"emulated", device.emulated}});
    table.add({std::to_string(device.ordinal), gpu.name, fmt::format("sm_{}", gpu.arch),
               std::to_string(gpu.sm_count), format_bytes(static_cast<double>(device.memory_bytes)),
               format_bytes(static_cast<double>(gpu.l2_bytes)), device.driver,
               device.emulated ? "emulated" : ""});
  }
  if (arguments.json()) {
    print_json({{"devices", list}});
  } else {
    table.print();
  }
  return ExitStatus::Done;
}

}  // namespace

Command devices_command() {
  return {"devices",
          "List the GPUs that can be tuned",
          "The numbers are those that 'tune --device' takes; CUDA_VISIBLE_DEVICES changes them.\n"
          "The exit status is 1 if there is no driver or no GPU.",
          {},
          {},
          run_devices};
}

}  // namespace warptune
