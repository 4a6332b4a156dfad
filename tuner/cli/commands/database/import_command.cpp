#include "db/formats/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/locations.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/store/store.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct ImportOptions : CommonOptions {
  std::vector<std::string> files;
  RunNames names;
};

std::vector<Run> shipped_runs() {
  const std::optional<std::filesystem::path> file = shipped_database_file();
  return file ? Store(*file, Store::Access::Read).runs() : std::vector<Run>{};
}

ExitStatus run_import(const ImportOptions& options) {
  const DatabasePaths databases = database_paths(options.database);
  std::size_t shipped = 0;

  std::vector<RunRecord> records;
  std::vector<StoredSpec> specs;
  Json runs = Json::array();
  Table table({"kernel", "gpu", "size", ">candidates", ">failed", ">best"});
  for (Recording& recording : read_imports(options.files, options.names)) {
    // A named database is read without the shipped one, so it needs the shipped answers itself.
    if (recording.format == RecordingFormat::Warptune)
      shipped += drop_shipped_runs(recording, shipped_runs(), databases.named);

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
                      {"time_us", positive_or_null(best_us)}});
      table.add({run.kernel, run.gpu.name, to_text(run.problem), std::to_string(record.results.size()),
                 std::to_string(failed), best_us > 0 ? format_time(best_us) : "-"});
      records.push_back(std::move(record));
    }
  }

  Store store = open_for_writing(databases);
  const std::size_t added = store.add_records(records, specs);
  if (options.json) {
    print_json({{"database", store.path().string()},
                {"added", added},
                {"known", records.size() - added},
                {"runs", runs},
                {"shipped", shipped}});
  } else {
    table.print();
    print_line(fmt::format("Runs added to {}: {}. Already there: {}.", store.path().string(), added,
                           records.size() - added));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand import_command() {
  Subcommand command("import", "Add results from Kernel Tuner caches, T4 or wisdom files, or JSON exports",
                     R"(
Files may be gzipped. Either all of them are imported or none is, and importing one again changes
nothing. --gpu, --kernel and --size go to the files that lack them, or to all if none does.

Examples:
  warptune import convolution_cache.json vector_add.wisdom

  warptune import results.t4.json --gpu "NVIDIA A100" --kernel convolution --size 4096x4096)");
  ImportOptions& options = command.bind(run_import);
  command.positionals("FILE", options.files, 1, Subcommand::unlimited, "Files of results");
  command.option("--gpu", "NAME", options.names.gpu, "The GPU that the results are from", trimmed);
  command.option("--kernel", "NAME", options.names.kernel, "The kernel's name", trimmed);
  command.option("--size", "SIZE", options.names.problem,
                 "The problem size: 4096x4096, rows=64,type=f32, or none", parse_new_problem);
  return command;
}

}  // namespace warptune
