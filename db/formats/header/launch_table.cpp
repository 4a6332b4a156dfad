#include "db/formats/header/launch_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "db/base/error.hpp"
#include "db/formats/header/c_rules.hpp"

namespace warptune {
namespace {

constexpr std::string_view struct_text = R"(#ifndef WARPTUNE_TUNED_LAUNCH_1
#define WARPTUNE_TUNED_LAUNCH_1
/* What a launch needs besides its grid, block and shared memory. */
typedef struct warptune_tuned_launch {
  int cluster[3];
  int cooperative;
  int dependent; /* Whether it is a programmatic dependent launch. */
  int fit_grid;  /* Whether grid[0] must be cut to the blocks that can be resident at once. */
  int carveout;  /* The preferred carve-out for shared memory in percent, or -1. */
} warptune_tuned_launch;
#endif

)";

bool has_attributes(const Launch& launch) {
  return launch.kind != LaunchKind::Kernel || !launch.cluster[0].empty() || !launch.cooperative.empty() ||
         !launch.dependent.empty() || !launch.fit_grid.empty() || !launch.carveout.empty();
}

std::string row_text(const LaunchAttributes& launch) {
  return fmt::format("  {{{{{}, {}, {}}}, {:d}, {:d}, {:d}, {}}},\n", launch.cluster[0], launch.cluster[1],
                     launch.cluster[2], launch.cooperative, launch.dependent, launch.fit_grid,
                     launch.carveout.value_or(-1));
}

}  // namespace

std::string launch_table_text(const HeaderTable& table, const std::string& name) {
  std::map<Config, std::string> rows;
  bool all_are_plain = true;
  for (const HeaderEntry& entry : table.entries) {
    if (entry.spec == nullptr || std::ranges::none_of(entry.spec->launches, has_attributes)) continue;
    for (const Finalist& choice : entry.choices) {
      const Job job = timed_job(*entry.spec, entry.run, choice.config);
      all_are_plain &= std::ranges::all_of(job.timed, &Step::is_plain);
      const Step* first = job.first_kernel();
      const std::string row = row_text(first != nullptr ? first->attributes : LaunchAttributes{});
      if (rows.emplace(choice.config, row).first->second != row) {
        throw InputError(
            fmt::format("a header cannot hold {}, because the launch attributes of {} differ between sizes; "
                        "export one --size",
                        entry.run.kernel, to_text(choice.config)));
      }
    }
  }
  if (rows.empty()) return "";
  std::string text(struct_text);
  if (!all_are_plain) {
    text += fmt::format(
        "#ifndef WARPTUNE_TUNED_ANY_LAUNCH\n#error \"A grid and a block are not enough to launch this "
        "kernel. Follow {}_launches and "
        "the kernel's spec, and then define WARPTUNE_TUNED_ANY_LAUNCH\"\n#endif\n",
        name);
  }
  text += fmt::format("WARPTUNE_TUNED_TABLE warptune_tuned_launch {}_launches[] = {{\n", name);
  for (const Config& config : table.configs) text += rows.try_emplace(config, row_text({})).first->second;
  return text + fmt::format(
                    "}};\n\nWARPTUNE_TUNED_FUNCTION warptune_tuned_launch {0}_launch(int config) {{ return "
                    "{0}_launches[config]; }}\n\n",
                    name);
}

}  // namespace warptune
