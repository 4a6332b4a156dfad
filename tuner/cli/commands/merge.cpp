#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/store/store.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

ExitStatus run_merge(const Arguments& arguments) {
  // Sources first, so that a misspelled one creates nothing.
  std::vector<Store> sources;
  sources.reserve(arguments.positionals.size());
  for (const std::string& file : arguments.positionals) sources.emplace_back(file, Store::Access::Read);
  Store store = open_for_writing(database_paths(arguments.database()));
  const MergeCounts merged = store.merge(sources);
  if (arguments.json()) {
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

Command merge_command() {
  return {
      "merge",
      "Add the runs of other databases to yours",
      "It is all or nothing, gives the same outcome in any order, and changes nothing when repeated. Every\n"
      "run keeps its provenance. The sources are only read, and none of their code is run.\n\n"
      "Example:\n"
      "  warptune merge node1.db node2.db --db all.db",
      {"DB", "The databases to read", 1, -1},
      {},
      run_merge};
}

}  // namespace warptune
