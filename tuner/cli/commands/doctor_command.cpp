#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "db/base/words.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/diagnosis.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {

namespace {

std::string_view state_name(Diagnosis::State state) {
  constexpr std::array names{"ok", "absent", "warning", "problem"};
  return names.at(static_cast<std::size_t>(state));
}

ExitStatus run_doctor(const CommonOptions& options) {
  const std::vector<Diagnosis> diagnoses = diagnose_machine(options.database);
  const bool ready = std::ranges::count(diagnoses, Diagnosis::State::Problem, &Diagnosis::state) == 0;
  if (options.json) {
    Json parts = Json::array();
    for (const auto& [part, state, found, advice] : diagnoses) {
      parts.push_back({{"part", part},
                       {"state", state_name(state)},
                       {"found", found},
                       {"advice", advice.empty() ? Json() : Json(advice)}});
    }
    print_json({{"version", WARPTUNE_VERSION}, {"ready", ready}, {"parts", parts}});
  } else {
    for (const auto& [part, state, found, advice] : diagnoses) {
      print_line(fmt::format("{:<10}{:<9}{}", part, state_name(state), found));
      for (const std::string_view line : split_trimmed(advice, '\n'))
        print_line(fmt::format("{:19}{}", "", line));
    }
    print_line(fmt::format(
        "\nwarptune {} {}", WARPTUNE_VERSION,
        ready ? "can tune on this machine." : "cannot tune on this machine until each problem is solved."));
  }
  return ready ? ExitStatus::Done : ExitStatus::Failed;
}

}  // namespace

Subcommand doctor_command() {
  Subcommand command("doctor", "Show what this machine has, and what to do about what it lacks", R"(
It examines the driver, the GPUs, NVRTC and its headers, nvcc, CUPTI, the databases and the compile
cache, and creates no file. The exit status is 1 if something would stop 'warptune tune'.)");
  command.bind(run_doctor);
  return command;
}

}  // namespace warptune
