#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/store/store.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

std::optional<std::int64_t> cutoff_ms(const Arguments& arguments) {
  if (!arguments.has("--older-than")) return std::nullopt;
  const std::string age = arguments.text("--older-than");
  // A bare number is refused, since a wrong guess at its unit would delete results.
  const double unit_hours = age.ends_with('h') ? 1 : age.ends_with('d') ? 24 : age.ends_with('w') ? 168 : 0;
  const Value number = parse_value(age.substr(0, age.size() - 1));
  const double count = std::holds_alternative<bool>(number) ? -1 : as_number(number).value_or(-1);
  if (unit_hours == 0 || count < 0) {
    throw InputError(fmt::format("--older-than takes an age such as 12h, 90d or 8w, not '{}'", age));
  }
  const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  return now.count() - static_cast<std::int64_t>(std::min(count * unit_hours * 3.6e6, 1e18));
}

/// Without the shipped one.
std::vector<Store> open_own(const DatabasePaths& paths) {
  return open_for_reading({paths.user, std::nullopt, paths.named});
}

void write_winners(const Arguments& arguments, const DatabasePaths& paths) {
  if (arguments.has("--older-than") || arguments.has("--dry-run")) {
    throw InputError("--winners-only leaves the database as it is, and takes no --older-than or --dry-run");
  }
  const std::string file = arguments.text("--winners-only");
  const std::size_t winners = write_winners_only(open_own(paths), file);
  if (arguments.json()) {
    print_json({{"file", file}, {"winners", winners}});
  } else {
    print_line(fmt::format("Wrote {}. Winners: {}.", file, winners));
  }
}

ExitStatus run_prune(const Arguments& arguments) {
  const DatabasePaths paths = database_paths(arguments.database());
  if (arguments.has("--winners-only")) {
    write_winners(arguments, paths);
    return ExitStatus::Done;
  }
  const std::optional<std::int64_t> before_ms = cutoff_ms(arguments);
  const bool dry_run = arguments.has("--dry-run");
  PruneCounts pruned;
  // Opened for reading first, so that a database is not created just to be pruned.
  for (Store& store : open_own(paths)) {
    pruned = dry_run ? store.prune(before_ms, true) : open_for_writing(paths).prune(before_ms, false);
  }
  if (arguments.json()) {
    print_json({{"removed_runs", pruned.runs}, {"removed_results", pruned.results}, {"dry_run", dry_run}});
  } else {
    print_line(fmt::format("{} {} results. Whole runs: {}.", dry_run ? "Would remove" : "Removed",
                           pruned.results, pruned.runs));
  }
  return ExitStatus::Done;
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Drop old results, or write a small database of winners to ship",
          "With no option, it drops the runs of kernel versions that a later winner has replaced. Current\n"
          "winners and their finals are always kept.\n\n"
          "Examples:\n"
          "  warptune prune --older-than 90d --dry-run\n"
          "  warptune prune --db all.db --winners-only ship.db",
          {},
          {{"--older-than", "AGE", "Also drop results older than this, such as 12h, 90d or 8w"},
           {"--dry-run", "", "Only count what would be dropped", Option::Kind::Flag},
           {"--winners-only", "FILE", "Drop nothing; write the winners and their specs to a new database"}},
          run_prune};
}

}  // namespace warptune
