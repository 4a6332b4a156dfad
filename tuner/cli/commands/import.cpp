#include "db/formats/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/store/store.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

RunNames import_names(const Arguments& arguments) {
  RunNames names;
  if (arguments.has("--gpu")) names.gpu = trimmed(arguments.text("--gpu"));
  if (arguments.has("--kernel")) names.kernel = trimmed(arguments.text("--kernel"));
  if (arguments.has("--size")) {
    names.problem = arguments.text("--size") == "none" ? Problem{} : parse_problem(arguments.text("--size"));
  }
  return names;
}

ExitStatus run_import(const Arguments& arguments) {
  std::vector<RunRecord> records;
  std::vector<StoredSpec> specs;
  Json runs = Json::array();
  Table table({"kernel", "gpu", "size", ">candidates", ">failed", ">best"});
  for (Recording& recording : read_imports(arguments.positionals, import_names(arguments))) {
    for (const std::string& note : recording.notes)
      print_message(fmt::format("{}: {}", recording.file.string(), note));
    specs.insert(specs.end(), recording.specs.begin(), recording.specs.end());
    for (RunRecord& record : recording.runs) {
      const Run& run = record.run;
      const auto failed =
          std::ranges::count_if(record.results, [](const Result& r) { return r.status != Status::Ok; });
      const double best_us = record.finalists.empty() ? 0 : record.finalists.front().timing.median_us;
      runs.push_back({{"file", recording.file.string()},
                      {"format", name_of(recording.format)},
                      {"id", run.id},
                      {"gpu", run.gpu.name},
                      {"kernel", run.kernel},
                      {"problem", to_text(run.problem)},
                      {"candidates", record.results.size()},
                      {"failed", failed},
                      {"time_us", best_us > 0 ? Json(best_us) : Json()}});
      table.add({run.kernel, run.gpu.name, to_text(run.problem), std::to_string(record.results.size()),
                 std::to_string(failed), best_us > 0 ? format_time(best_us) : "-"});
      records.push_back(std::move(record));
    }
  }

  Store store = open_for_writing(database_paths(arguments.database()));
  const std::size_t added = store.add_records(records, specs);
  if (arguments.json()) {
    print_json({{"database", store.path().string()},
                {"added", added},
                {"known", records.size() - added},
                {"runs", runs}});
  } else {
    table.print();
    print_line(fmt::format("Runs added to {}: {}. Already there: {}.", store.path().string(), added,
                           records.size() - added));
  }
  return ExitStatus::Done;
}

}  // namespace

Command import_command() {
  return {
      .name = "import",
      .summary = "Add results from Kernel Tuner caches, T4 files or JSON exports",
      .details =
          "Files may be gzipped. Either all of them are imported or none is, and importing one again "
          "changes\n"
          "nothing. --gpu, --kernel and --size go to the files that lack them, or to all if none does.\n\n"
          "Examples:\n"
          "  warptune import convolution_cache.json\n"
          "  warptune import results.t4.json --gpu \"NVIDIA A100\" --kernel convolution --size 4096x4096",
      .positional = {"FILE", "Files of results", 1, -1},
      .options = {{"--gpu", "NAME", "The GPU that the results are from"},
                  {"--kernel", "NAME", "The kernel's name"},
                  {"--size", "SIZE", "The problem size: 4096x4096, rows=64,type=f32, or none"}},
      .run = run_import};
}

}  // namespace warptune
