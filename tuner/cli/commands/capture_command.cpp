#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/hash.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/spec/load/disk_folder.hpp"
#include "db/spec/load/load.hpp"
#include "db/text/text_file.hpp"
#include "tuner/capture/watch_program.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/compiled_signature.hpp"
#include "tuner/cli/interrupt.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

struct CaptureOptions : CommonOptions {
  std::vector<std::string> command, sources, kernels, compiler_options;
  fs::path folder = ".";
  double max_megabytes = 2000;
  bool force = false;
};

/// A kernel of the sources, and what has become of it.
struct Target {
  std::string source;  ///< Relative to the output folder.
  std::string name;
  fs::path spec;
  std::vector<std::string> advice;
  std::string problem;
};

/// Returns the chosen kernels by their plain names, and adds them and their sources' constants to the
/// request.
std::map<std::string, Target> find_targets(const CaptureOptions& options, const DiskFolder& folder,
                                           CaptureRequest& request) {
  std::map<std::string, Target> targets;
  std::vector<std::string> known;
  for (const std::string& file : options.sources) {
    if (!fs::is_regular_file(file)) throw InputError(fmt::format("there is no file '{}'", file));
    const SourceOutline outline = outline_with_headers(folder.path_to(file), folder);
    if (outline.kernels.empty()) throw InputError(fmt::format("{} defines no kernel", file));
    for (const Declaration& constant : outline.constants) request.symbols.push_back(constant.name);
    for (const KernelOutline& kernel : outline.kernels) {
      const std::string& plain = known.emplace_back(parse_kernel_name(kernel.name).plain);
      const auto names_it = [&](const std::string& chosen) {
        return chosen == plain || chosen == kernel.name;
      };
      if (options.kernels.empty() || std::ranges::any_of(options.kernels, names_it))
        targets.emplace(plain, Target{folder.path_to(file), kernel.name, options.folder / (plain + ".json")});
    }
  }
  for (const std::string& chosen : options.kernels) {
    if (options.sources.empty()) throw InputError("--kernel needs the --source that defines it");
    if (!targets.contains(parse_kernel_name(chosen).plain))
      throw InputError(fmt::format("the sources have no kernel '{}' ({}){}", chosen, joined(known),
                                   suggestion(chosen, known)));
  }
  for (const auto& [plain, target] : targets) {
    if (!options.force && fs::exists(target.spec))
      throw InputError(
          fmt::format("{} exists; --force replaces it, and -o names another folder", target.spec.string()));
    request.kernels.push_back(plain);
  }
  return targets;
}

void write_spec(Target& target, const SeenLaunch& seen, const CaptureOptions& options,
                const DiskFolder& folder) {
  // The spec's paths are relative to its own folder.
  std::vector<std::string> flags = options.compiler_options;
  for (std::string& flag : flags) {
    if (flag.starts_with("-I") && flag.size() > 2) flag = "-I" + fs::absolute(flag.substr(2)).string();
  }
  const Starter starter =
      make_starter(target.source, target.name, folder, correct_by_compiling, {flags, &seen});
  fs::create_directories(options.folder / data_folder(target.name));
  std::map<std::string, fs::path> moved;
  for (const DataFile& file : starter.data_files) {
    const fs::path path = options.folder / file.path;
    if (const auto [first, is_first] = moved.emplace(file.seen, path); is_first) {
      fs::rename(file.seen, path);
    } else {
      fs::copy_file(first->second, path, fs::copy_options::overwrite_existing);
    }
    fs::resize_file(path, file.bytes);
  }
  write_text_file(options.folder / schema_file_name, spec_schema());
  write_text_file(target.spec, starter.json);
  load_spec(target.spec.string());  // This throws if the draft is faulty.
  target.advice = starter.advice;
  if (moved.size() < starter.data_files.size())
    target.advice.emplace_back(
        "two arguments pointed to the same array, and each has a copy of it in the spec");
}

using TimedKernels = std::vector<std::pair<std::string, KernelTime>>;

void print_times(const TimedKernels& kernels) {
  constexpr std::size_t max_rows = 20, max_name_length = 90;
  double all_us = 0;
  for (const auto& [name, time] : kernels) all_us += time.total_us;
  Table table({">share", ">GPU time", ">launches", "kernel"});
  for (const auto& [name, time] : std::span(kernels).first(std::min(kernels.size(), max_rows))) {
    table.add({fmt::format("{:.1f}%", all_us > 0 ? 100 * time.total_us / all_us : 0),
               format_time(time.total_us), std::to_string(time.launches),
               name.size() > max_name_length ? name.substr(0, max_name_length) + "..." : name});
  }
  table.print();
  if (kernels.size() > max_rows) print_line(fmt::format("--json lists {} more.", kernels.size() - max_rows));
}

void print_outcome(const TimedKernels& kernels, const std::map<std::string, Target>& targets, bool as_json) {
  Json times = Json::array(), specs = Json::array();
  for (const auto& [name, time] : kernels)
    times.push_back({{"kernel", name}, {"launches", time.launches}, {"time_us", time.total_us}});
  if (!as_json && !kernels.empty()) print_times(kernels);
  for (const auto& [plain, target] : targets) {
    if (!target.problem.empty()) {
      print_message(fmt::format("warptune: {} has no spec: {}", target.name, target.problem));
      continue;
    }
    specs.push_back({{"kernel", target.name}, {"spec", target.spec.string()}, {"advice", target.advice}});
    if (as_json) continue;
    print_line(fmt::format("\nWrote {}. Add the values to try, and run `warptune tune` on it.",
                           target.spec.string()));
    for (const std::string& advice : target.advice) print_line("  - " + advice);
  }
  if (as_json) return print_json({{"kernels", times}, {"specs", specs}});
  if (targets.empty()) print_line("\nWith --source, each kernel that the file defines gets a spec.");
}

ExitStatus run_capture(const CaptureOptions& options) {
  const DiskFolder folder{options.folder / "spec.json"};
  fs::create_directories(options.folder);
  CaptureRequest request{.max_bytes = static_cast<std::int64_t>(std::min(options.max_megabytes, 1e12) * 1e6)};
  std::map<std::string, Target> targets = find_targets(options, folder, request);
  const fs::path scratch = options.folder / (".capture-" + random_id());
  fs::create_directory(scratch);
  const auto remove = [](const fs::path* path) {
    std::error_code ignored;
    fs::remove_all(*path, ignored);
  };
  const std::unique_ptr<const fs::path, decltype(remove)> remove_on_return(&scratch, remove);

  catch_interrupts();  // Ctrl-C ends the program, and what was seen until then is used.
  const auto [record, failure] = watch_program(options.command, request, scratch);
  if (!failure.empty())
    print_message(fmt::format("warptune: {} ended with {}", options.command.front(), failure));
  if (record.times.empty() && record.launches.empty() && record.problems.empty())
    throw Error(options.command.front() + " launched no kernel, or ended before CUPTI could report any");
  for (auto& [plain, target] : targets) {
    try {
      const bool has_problem = record.problems.contains(plain);
      if (!record.launches.contains(plain))
        throw InputError(has_problem ? record.problems.at(plain) : "it was not launched");
      write_spec(target, record.launches.at(plain), options, folder);
      if (has_problem)
        target.advice.push_back("a larger launch was not saved, because " + record.problems.at(plain));
    } catch (const Error& error) {
      target.problem = error.what();
    }
  }
  TimedKernels kernels(record.times.begin(), record.times.end());
  std::ranges::stable_sort(kernels, std::greater{}, [](const auto& each) { return each.second.total_us; });
  print_outcome(kernels, targets, options.json);
  const auto written =
      std::ranges::count_if(targets, [](const auto& each) { return each.second.problem.empty(); });
  const bool has_enough = written == std::ssize(targets) || (options.kernels.empty() && written > 0);
  return has_enough ? ExitStatus::Done : ExitStatus::Failed;
}

}  // namespace

Subcommand capture_command() {
  Subcommand command("capture", "List a program's kernels, and write specs with their real data", R"(
Runs the program unchanged. Each kernel of the sources that it launches gets a spec, with the
arguments, the arrays and the outputs of one launch.

Examples:
  warptune capture -- ./app input.dat
  warptune capture -o specs --source app.cu -- ./app input.dat
  warptune capture -o specs --source ops.cuh --kernel softmax -- python train.py)");
  CaptureOptions& options = command.bind(run_capture);
  command.positionals("PROGRAM", options.command, 1, Subcommand::unlimited,
                      "The program and its arguments, after --");
  command.repeated_option("--source", "FILE", options.sources,
                          "A CUDA file that defines kernels of the program");
  command.repeated_option("--kernel", "NAME", options.kernels,
                          "A kernel to write a spec for (default: all of the sources')");
  command.repeated_option("--option", "FLAG", options.compiler_options,
                          "A flag of the program's build, as in --option=-DTILE=32");
  command.option("-o,--output", "FOLDER", options.folder, "Where to write specs and data (default: here)");
  command.option("--max-size", "MB", options.max_megabytes, "The most disk space to use (default: 2000)",
                 parse_positive_number);
  command.flag("--force", options.force, "Replace specs that exist");
  return command;
}

}  // namespace warptune
