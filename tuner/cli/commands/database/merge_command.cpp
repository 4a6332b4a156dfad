#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/store/store.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct MergeOptions : CommonOptions {
  std::vector<std::string> sources;
};

ExitStatus run_merge(const MergeOptions& options) {
  // The sources are opened first, so that no database is created if one of them is misspelled.
  std::vector<Store> sources;
  sources.reserve(options.sources.size());
  for (const std::string& file : options.sources) sources.emplace_back(file, Store::Access::Read);
  Store store = open_for_writing(database_paths(options.database));
  const MergeCounts merged = store.merge(sources);
  if (options.json) {
    print_json({{"database", store.path().string()},
                {"added_runs", merged.runs},
                {"added_results", merged.results},
                {"known_runs", merged.known_runs}});
  } else {
    print_line(fmt::format("Merged into {}. Runs added: {}, with {} results. Runs already there: {}.",
                           store.path().string(), merged.runs, merged.results, merged.known_runs));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand merge_command() {
  Subcommand command("merge", "Add the runs of other databases to yours", R"(
It is all or nothing, gives the same outcome in any order, and changes nothing when repeated. Every
run keeps its provenance. The sources are only read, and none of their code is run.

Example:
  warptune merge node1.db node2.db --db all.db)");
  MergeOptions& options = command.bind(run_merge);
  command.positionals("DB", options.sources, 1, Subcommand::unlimited, "The databases to read");
  return command;
}

}  // namespace warptune
