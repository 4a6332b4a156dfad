#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/prefer.hpp"
#include "db/base/transformed.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/inventory.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct ListOptions : CommonOptions {
  std::vector<std::string> kernel;  ///< At most one name.
  std::string gpu;
};

Json inventory_json(const InventoryEntry& entry, bool shipped) {
  const Run& run = entry.run();
  const Finalist* winner = entry.winner();
  Json json;
  json["gpu"] = run.gpu.name;
  json["kernel"] = run.kernel;
  json["size"] = to_text(run.problem);
  json["candidates"] = entry.summary.candidates;
  json["failed"] = entry.summary.failed;
  json["runs"] = entry.summary.runs;
  json["origin"] = name_of(run.origin);
  json["shipped"] = shipped;
  json["config"] = winner != nullptr ? json_of(winner->config) : Json();
  json["time_us"] = winner != nullptr ? Json(winner->timing.median_us) : Json();
  json["gbps"] =
      winner != nullptr && run.bytes > 0 ? Json(gbps(run.bytes, winner->timing.median_us)) : Json();
  json["stale"] = entry.stale;
  json["caveats"] = names_of(run.caveats);
  json["cache"] = name_of(run.cache);
  json["objective"] = name_of(run.objective);
  json["energy_j"] = winner != nullptr ? positive_or_null(winner->energy_j) : Json();
  json["kernel_time_us"] =
      winner != nullptr && winner->kernel_time_us ? Json(*winner->kernel_time_us) : Json();
  json["max_error"] = winner != nullptr && winner->max_error ? Json(*winner->max_error) : Json();
  json["checked_sizes"] =
      winner != nullptr && winner->checked_sizes
          ? Json(transformed(*winner->checked_sizes, [](const Problem& size) { return to_text(size); }))
          : Json();
  return json;
}

std::vector<std::string> inventory_row(const InventoryEntry& entry, bool shipped) {
  const Run& run = entry.run();
  const Finalist* winner = entry.winner();
  std::vector<std::string> notes = names_of(run.caveats);
  if (run.cache != CacheMode::Cold && run.origin != Origin::Imported)
    notes.insert(notes.begin(), "warm cache");
  if (run.objective != Objective::Time) notes.insert(notes.begin(), "by energy");
  if (entry.stale) notes.insert(notes.begin(), "stale");
  if (winner == nullptr) notes.insert(notes.begin(), run.finished ? "no winner" : "unfinished");
  if (run.origin != Origin::Measured) notes.emplace(notes.begin(), name_of(run.origin));
  if (shipped) notes.insert(notes.begin(), "shipped");
  const bool has_rate = winner != nullptr && run.bytes > 0;
  return {run.gpu.name,
          run.kernel,
          to_text(run.problem),
          std::to_string(entry.summary.candidates),
          std::to_string(entry.summary.failed),
          winner != nullptr ? format_time(winner->timing.median_us) : "",
          has_rate ? format_gbps(gbps(run.bytes, winner->timing.median_us)) : "",
          joined(notes)};
}

ExitStatus run_list(const ListOptions& options) {
  const DatabasePaths paths = database_paths(options.database);
  std::vector<InventoryEntry> entries =
      inventory(open_for_reading(paths), options.kernel.empty() ? "" : options.kernel.front(), options.gpu);
  if (options.json) {
    Json json{{"results", Json::array()}};
    for (const InventoryEntry& each : entries)
      json["results"].push_back(inventory_json(each, each.database == paths.shipped));
    print_json(json);
  } else if (entries.empty()) {
    print_message(
        "No results are stored for that. `warptune tune` measures some; `warptune import` reads them.");
  } else {
    Table table({"GPU", "kernel", "size", ">candidates", ">failed", ">best", ">GB/s", "notes"});
    const std::size_t stored = entries.size();
    prefer(entries, [](const InventoryEntry& each) { return !each.run().sampled; });
    for (const InventoryEntry& each : entries) table.add(inventory_row(each, each.database == paths.shipped));
    table.print();
    if (entries.size() < stored)
      print_message(fmt::format("With --json, the sizes that were sampled from ranges are listed too ({}).",
                                stored - entries.size()));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand list_command() {
  Subcommand command("list", "List what is stored, for each GPU, kernel and size", R"(
Candidates are the distinct configurations tried over all runs, failed ones included. Your own
results hide the shipped ones for the same GPU, kernel and size.

Examples:
  warptune list
  warptune list transpose --gpu H100 --json)");
  ListOptions& options = command.bind(run_list);
  command.positionals("KERNEL", options.kernel, 0, 1, "Only this kernel");
  command.option("--gpu", "NAME", options.gpu, "Only GPUs with this name, or with it in their name");
  return command;
}

}  // namespace warptune
