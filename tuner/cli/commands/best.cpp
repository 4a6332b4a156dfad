#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/locations.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/catalog.hpp"
#include "db/lookup/current_gpu.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/tuning/devices.hpp"

namespace warptune {
namespace {

/// A program in the working folder may well have its kernel's name, so a bare file does not count.
bool names_a_spec(const std::filesystem::path& path) {
  std::error_code ignored;
  if (path.extension() == ".json" || std::filesystem::exists(path / "spec.json", ignored)) return true;
  return (path.has_extension() || path.has_parent_path()) && std::filesystem::exists(path, ignored);
}

template <class Parse>
auto named_option(const Arguments& arguments, const char* option, const char* fallback, Parse parse) {
  try {
    return parse(arguments.text(option, fallback));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

void describe_this_machine(LookupRequest& question) {
  if (environment_variable("WARPTUNE_WORKER")) {
    const DeviceInfo device = list_devices().front();
    question.device = device.gpu;
    question.driver = device.driver;
  } else if (const std::optional<int> device = current_device()) {
    question.device = gpu_of_device(*device);
    question.driver = installed_driver_version();
  } else {
    return;
  }
  try {
    question.compiler = CompilePool(1).info().version;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lookup needs no compiler.
  }
}

LookupRequest question_from(const Arguments& arguments) {
  LookupRequest question{.kernel = arguments.positionals.front(),
                         .size = arguments.text("--size"),
                         .gpu_name = arguments.text("--gpu"),
                         .arch = arguments.arch("--arch").value_or(0),
                         .pins = arguments.bindings("--where"),
                         .alignment = arguments.integer("--alignment", 1).value_or(0),
                         .cache = named_option(arguments, "--cache", "cold", parse_name<CacheMode>),
                         .objective = named_option(arguments, "--objective", "time", parse_name<Objective>),
                         .accept = named_option(arguments, "--accept", "default", parse_match)};
  if (names_a_spec(question.kernel)) {
    Spec spec = load_spec(question.kernel);
    question.kernel = spec.name;
    std::string version = fingerprint(spec);
    question.version = std::make_shared<const KernelVersion>(std::move(spec), std::move(version));
  }
  return question;
}

std::string match_text(const Choice& choice) {
  if (!choice.source) return "default: nothing stored fits, so this was not measured";
  const Run& run = choice.source->run;
  std::string text = fmt::format("{}: {}", name_of(choice.match), name_of(run.origin));
  if (choice.match == Match::SimilarGpu) text += " on " + run.gpu.name;
  if (run.problem != choice.problem) text += " at " + to_text(run.problem);
  text += fmt::format(", {} cache", name_of(run.cache));
  if (run.objective != Objective::Time) text += fmt::format(", tuned for {}", name_of(run.objective));
  return text;
}

std::string time_text(const Provenance& source) {
  const Timing& timing = source.timing;
  std::string text = format_time(timing.median_us);
  if (timing.low_us < timing.high_us) {
    text += fmt::format(" ({} to {})", format_time(timing.low_us), format_time(timing.high_us));
  }
  if (source.run.bytes > 0)
    text += fmt::format(", {} GB/s", format_gbps(gbps(source.run.bytes, timing.median_us)));
  if (source.energy_j > 0) text += fmt::format(", {:.3g} J", source.energy_j);
  return text;
}

std::string launch_text(const Step& step) {
  return fmt::format("{}<<<({}, {}, {}), ({}, {}, {}), {}>>>{}", step.kernel, step.grid[0], step.grid[1],
                     step.grid[2], step.block[0], step.block[1], step.block[2], step.shared_bytes,
                     step.repeat > 1 ? fmt::format(", {} times", step.repeat) : "");
}

void print_choice(const Choice& choice) {
  const auto row = [](const char* label, const std::string& text) {
    if (!text.empty()) print_line(fmt::format("{:<9}{}", label, text));
  };
  row("kernel", choice.kernel);
  row("size", to_text(choice.problem));
  row("GPU", choice.gpu.name);
  row("config", to_text(choice.config));
  row("match", match_text(choice));
  if (choice.source) {
    row("time", time_text(*choice.source));
    row("caveats", joined(names_of(choice.source->run.caveats)));
  }
  row("stale", choice.stale_reason);
  row("note", choice.toolchain_change);
  for (const Step& step : choice.job.timed) row("launch", launch_text(step));
}

/// Flags go straight to a compiler, so whatever weakens them is said on the side.
void print_defines(const Choice& choice) {
  print_line(to_defines(choice));
  if (choice.match != Match::Exact) print_message("warptune: " + match_text(choice));
  if (!choice.stale_reason.empty()) print_message("warptune: stale: " + choice.stale_reason);
  if (!choice.toolchain_change.empty()) print_message("warptune: " + choice.toolchain_change);
}

ExitStatus run_best(const Arguments& arguments) {
  const std::string format = arguments.text("--format", arguments.json() ? "json" : "text");
  if (format != "text" && format != "json" && format != "defines") {
    throw InputError(fmt::format("--format is one of text, json, defines, not '{}'", format));
  }
  if (arguments.json() && format != "json") throw InputError("give either --json or --format " + format);
  LookupRequest question = question_from(arguments);
  Catalog catalog(open_for_reading(database_paths(arguments.database())));
  if (question.gpu_name.empty() && question.arch == 0) describe_this_machine(question);
  try {
    const Choice choice = catalog.choose(question);
    if (format == "json") print_json(Json::parse(to_json(choice)));
    if (format == "defines") print_defines(choice);
    if (format == "text") print_choice(choice);
  } catch (const NoAnswer& error) {
    print_message(fmt::format("warptune: {}", error.what()));
    return ExitStatus::NoAnswer;
  }
  return ExitStatus::Done;
}

}  // namespace

Command best_command() {
  return {
      "best",
      "Print the best stored configuration for a kernel, a size and a GPU",
      "The answer is the winner for that very size and GPU (exact), else that of the nearest size\n"
      "(nearest_size), else that of another GPU (similar_gpu), else the spec's default. It is always legal\n"
      "for the size and the GPU. Name a spec file to learn whether the answer is stale. The exit status is "
      "3\n"
      "if nothing matches well enough.\n\n"
      "Examples:\n"
      "  warptune best transpose --size 8192x8192\n"
      "  warptune best record_load --where ALIGN=4 --gpu H100 --json\n"
      "  nvcc $(warptune best my/spec.json --accept exact --format defines) my/kernel.cu",
      {"KERNEL", "A kernel's name, or a spec file", 1, 1},
      {{"--size", "SIZE", "Such as 4096x4096 or rows=4096,type=f16; the rest keeps the kernel's defaults"},
       {"--gpu", "NAME", "A GPU's name, or a part of it (default: this machine's, else the only one stored)"},
       {"--arch", "sm_NN", "The architecture of a GPU that the database does not know"},
       {"--where", "P=V", "Only configurations with this value", Option::Kind::Repeated},
       {"--accept", "MATCH", "The weakest match that will do: exact, nearest_size, similar_gpu or default"},
       {"--alignment", "BYTES", "What your arrays are aligned to, if that is less than usual"},
       {"--cache", "MODE", "Prefer the winner with a cold (default) or a warm L2 cache"},
       {"--objective", "GOAL", "Prefer the winner for time (default) or for energy"},
       {"--format", "FORMAT", "text (default), json, or defines for -D flags"}},
      run_best};
}

}  // namespace warptune
