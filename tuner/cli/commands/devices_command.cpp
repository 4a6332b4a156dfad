#include "tuner/backend/local/local_backend.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/utf8.hpp"
#include "tuner/backend/device_json.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {

namespace {

ExitStatus run_devices(const CommonOptions& options) {
  Json list = Json::array();
  Table table({">device", "name", "arch", ">SMs", ">memory", ">L2", "driver", ""});
  for (const DeviceInfo& device : list_devices()) {
    const Gpu& gpu = device.gpu;
    list.push_back(Json::parse(replace_invalid_utf8(device_json(device).text(), "?")));
    table.add({std::to_string(device.ordinal), gpu.name, fmt::format("sm_{}", gpu.arch),
               std::to_string(gpu.sm_count), format_bytes(static_cast<double>(device.memory_bytes)),
               format_bytes(static_cast<double>(gpu.l2_bytes)), device.driver,
               device.origin == Origin::Measured ? "" : std::string(name_of(device.origin))});
  }
  if (options.json) {
    print_json({{"devices", list}});
  } else {
    table.print();
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand devices_command() {
  Subcommand command("devices", "List the GPUs that can be tuned", R"(
The numbers are those that 'tune --device' takes; CUDA_VISIBLE_DEVICES changes them.
The exit status is 1 if there is no driver or no GPU.)");
  command.bind(run_devices);
  return command;
}

}  // namespace warptune
