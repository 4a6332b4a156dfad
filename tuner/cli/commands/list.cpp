#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/inventory.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

Json holding_json(const InventoryEntry& holding, bool shipped) {
  const Run& run = holding.run();
  const Finalist* winner = holding.winner();
  Json json;
  json["gpu"] = run.gpu.name;
  json["kernel"] = run.kernel;
  json["size"] = to_text(run.problem);
  json["candidates"] = holding.summary.candidates;
  json["failed"] = holding.summary.failed;
  json["runs"] = holding.summary.runs;
  json["origin"] = name_of(run.origin);
  json["shipped"] = shipped;
  json["config"] = winner != nullptr ? json_of(winner->config) : Json();
  json["time_us"] = winner != nullptr ? Json(winner->timing.median_us) : Json();
  json["gbps"] =
      winner != nullptr && run.bytes > 0 ? Json(gbps(run.bytes, winner->timing.median_us)) : Json();
  json["stale"] = holding.stale;
  json["caveats"] = names_of(run.caveats);
  json["cache"] = name_of(run.cache);
  json["objective"] = name_of(run.objective);
  json["energy_j"] = winner != nullptr && winner->energy_j > 0 ? Json(winner->energy_j) : Json();
  return json;
}

std::vector<std::string> holding_row(const InventoryEntry& holding, bool shipped) {
  const Run& run = holding.run();
  const Finalist* winner = holding.winner();
  std::vector<std::string> notes = names_of(run.caveats);
  if (run.cache != CacheMode::Cold && run.origin != Origin::Imported)
    notes.insert(notes.begin(), "warm cache");
  if (run.objective != Objective::Time) notes.insert(notes.begin(), "by energy");
  if (holding.stale) notes.insert(notes.begin(), "stale");
  if (winner == nullptr) notes.insert(notes.begin(), run.finished ? "no winner" : "unfinished");
  if (run.origin != Origin::Measured) notes.emplace(notes.begin(), name_of(run.origin));
  if (shipped) notes.insert(notes.begin(), "shipped");
  const bool has_rate = winner != nullptr && run.bytes > 0;
  return {run.gpu.name,
          run.kernel,
          to_text(run.problem),
          std::to_string(holding.summary.candidates),
          std::to_string(holding.summary.failed),
          winner != nullptr ? format_time(winner->timing.median_us) : "",
          has_rate ? format_gbps(gbps(run.bytes, winner->timing.median_us)) : "",
          joined(notes)};
}

ExitStatus run_list(const Arguments& arguments) {
  const DatabasePaths paths = database_paths(arguments.database());
  const std::vector<InventoryEntry> holdings =
      inventory(open_for_reading(paths), arguments.positionals.empty() ? "" : arguments.positionals.front(),
                arguments.text("--gpu"));
  if (arguments.json()) {
    Json json{{"results", Json::array()}};
    for (const InventoryEntry& each : holdings)
      json["results"].push_back(holding_json(each, each.database == paths.shipped));
    print_json(json);
  } else if (holdings.empty()) {
    print_message(
        "No results are stored for that. `warptune tune` measures some; `warptune import` reads them.");
  } else {
    Table table({"GPU", "kernel", "size", ">candidates", ">failed", ">best", ">GB/s", "notes"});
    for (const InventoryEntry& each : holdings) table.add(holding_row(each, each.database == paths.shipped));
    table.print();
  }
  return ExitStatus::Done;
}

}  // namespace

Command list_command() {
  return {"list",
          "List what is stored, for each GPU, kernel and size",
          "Candidates are the distinct configurations tried over all runs, failed ones included. Your own\n"
          "results hide the shipped ones for the same GPU, kernel and size.\n\n"
          "Examples:\n"
          "  warptune list\n"
          "  warptune list transpose --gpu H100 --json",
          {"KERNEL", "Only this kernel", 0, 1},
          {{"--gpu", "NAME", "Only GPUs with this name, or these words in it"}},
          run_list};
}

}  // namespace warptune
