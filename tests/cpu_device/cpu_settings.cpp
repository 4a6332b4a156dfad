#include "tests/cpu_device/cpu_settings.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

#include "db/base/locations.hpp"

namespace warptune::testing {

namespace {

std::optional<double> number_in(const char* variable) {
  const auto text = environment_variable(variable);
  if (!text) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(text->c_str(), &end);
  if (*end != '\0') throw InputError(fmt::format("{} is '{}', which is not a number", variable, *text));
  return number;
}

/// "A,A,B:90" is three devices; "none" is none. "A!50" fails after 50 launches.
std::vector<CpuSettings::Model> models_in(const std::string& list) {
  std::vector<CpuSettings::Model> models;
  std::istringstream entries(list == "none" ? "" : list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t colon = entry.find(':');
    const std::size_t bang = entry.find('!');
    models.push_back({.name = entry.substr(0, std::min(colon, bang))});
    if (colon != std::string::npos) models.back().arch = std::stoi(entry.substr(colon + 1));
    if (bang != std::string::npos) models.back().launches = std::stoi(entry.substr(bang + 1));
  }
  return models;
}

ThreadOrder order_named(const std::string& name) {
  if (name == "forward") return ThreadOrder::Forward;
  if (name == "reverse") return ThreadOrder::Reverse;
  if (name == "mixed") return ThreadOrder::Mixed;
  throw InputError(fmt::format("WARPTUNE_CPU_ORDER is '{}', not forward, reverse or mixed", name));
}

}  // namespace

CpuSettings CpuSettings::from_environment() {
  CpuSettings settings;
  if (const auto list = environment_variable("WARPTUNE_CPU_DEVICES")) settings.devices = models_in(*list);
  if (const auto name = environment_variable("WARPTUNE_CPU_ORDER")) settings.order = order_named(*name);
  if (const auto bytes = number_in("WARPTUNE_CPU_MEMORY")) settings.memory_bytes = std::int64_t(*bytes);
  if (const auto seed = number_in("WARPTUNE_CPU_SEED")) settings.seed = std::uint64_t(*seed);
  settings.uuid = environment_variable("WARPTUNE_CPU_UUID").value_or(settings.uuid);
  settings.driver = environment_variable("WARPTUNE_CPU_DRIVER").value_or(settings.driver);
  settings.noise = number_in("WARPTUNE_CPU_NOISE").value_or(settings.noise);
  settings.sleep_factor = number_in("WARPTUNE_CPU_SLEEP_FACTOR").value_or(settings.sleep_factor);
  settings.overhead_us = number_in("WARPTUNE_CPU_OVERHEAD").value_or(0);
  settings.stuck_timer_us = number_in("WARPTUNE_CPU_TIMER");
  settings.watts = number_in("WARPTUNE_CPU_WATTS").value_or(settings.watts);
  settings.conditions.throttled = number_in("WARPTUNE_CPU_THROTTLED").value_or(0) != 0;
  settings.conditions.contended = number_in("WARPTUNE_CPU_CONTENDED").value_or(0) != 0;
  settings.unlisted = static_cast<int>(number_in("WARPTUNE_CPU_UNLISTED").value_or(-1));
  return settings;
}

}  // namespace warptune::testing
