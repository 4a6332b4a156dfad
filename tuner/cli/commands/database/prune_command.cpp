#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "db/store/store.hpp"
#include "db/text/output_file.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct PruneOptions : CommonOptions {
  std::optional<double> older_than_hours;
  bool dry_run = false;
  std::optional<std::string> winners_file;
};

/// Returns the Unix time before which results count as old, if --older-than was given.
std::optional<std::int64_t> cutoff_ms(const PruneOptions& options) {
  if (!options.older_than_hours) return std::nullopt;
  const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  return now.count() - static_cast<std::int64_t>(std::min(*options.older_than_hours * 3.6e6, 1e18));
}

/// Opens the user's database for reading, without the shipped one. Returns none if it does not exist yet.
std::vector<Store> open_user_database(const DatabasePaths& paths) {
  return open_for_reading({paths.user, std::nullopt, paths.named});
}

void write_winners(const PruneOptions& options, const DatabasePaths& paths) {
  if (options.older_than_hours || options.dry_run) {
    throw InputError("--winners-only leaves the database as it is, and takes no --older-than or --dry-run");
  }
  const std::string& file = *options.winners_file;
  if (is_standard_output(file)) {
    if (options.json) throw InputError("--json and --winners-only cannot both write to standard output");
    write_winners_only(open_user_database(paths), "/dev/stdout");
    return;
  }
  const std::size_t winners = write_winners_only(open_user_database(paths), file);
  if (options.json) {
    print_json({{"file", file}, {"winners", winners}});
  } else {
    print_line(fmt::format("Wrote {}. Winners: {}.", file, winners));
  }
}

ExitStatus run_prune(const PruneOptions& options) {
  const DatabasePaths paths = database_paths(options.database);
  if (options.winners_file) {
    write_winners(options, paths);
    return ExitStatus::Done;
  }
  const std::optional<std::int64_t> before_ms = cutoff_ms(options);
  const bool dry_run = options.dry_run;
  PruneCounts pruned;
  // The database is opened for reading first, so that it is not created just to be pruned.
  for (Store& store : open_user_database(paths)) {
    pruned = dry_run ? store.prune(before_ms, true) : open_for_writing(paths).prune(before_ms, false);
  }
  if (options.json) {
    print_json({{"removed_runs", pruned.runs}, {"removed_results", pruned.results}, {"dry_run", dry_run}});
  } else {
    print_line(fmt::format("{} {} results. Whole runs: {}.", dry_run ? "Would remove" : "Removed",
                           pruned.results, pruned.runs));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand prune_command() {
  Subcommand command("prune", "Drop old results, or write a small database of winners to ship", R"(
With no option, it drops the runs of kernel versions that a later winner has replaced. Current
winners and their finals are always kept.

Examples:
  warptune prune --older-than 90d --dry-run
  warptune prune --db all.db --winners-only ship.db)");
  PruneOptions& options = command.bind(run_prune);
  command.option("--older-than", "AGE", options.older_than_hours,
                 "Also drop results older than this, such as 12h, 90d or 8w", parse_age_hours);
  command.flag("--dry-run", options.dry_run, "Only count what would be dropped");
  command.option("--winners-only", "FILE", options.winners_file,
                 "Drop nothing; write the winners and their specs to a new database");
  return command;
}

}  // namespace warptune
