#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "db/base/locations.hpp"
#include "db/base/transformed.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/call_log.hpp"
#include "db/lookup/catalog.hpp"
#include "db/lookup/caveats.hpp"
#include "db/lookup/current_gpu.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {
namespace {

struct BestOptions : CommonOptions {
  std::vector<std::string> kernel;  ///< Exactly one name or spec file.
  LookupRequest request;            ///< The request, apart from the kernel and this machine's GPU.
  std::optional<std::string> format;
};

/// Fills in the GPU, driver and compiler of this machine, if it has a GPU.
void describe_this_machine(LookupRequest& request) {
  if (environment_variable("WARPTUNE_WORKER")) {
    const DeviceInfo device = list_devices().front();
    request.device = device.gpu;
    request.driver = device.driver;
  } else if (const std::optional<int> device = current_device()) {
    request.device = gpu_of_device(*device);
    request.driver = installed_driver_version();
  } else {
    return;
  }
  try {
    request.compiler = CompilePool(1).info().version;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lookup needs no compiler.
  }
}

LookupRequest lookup_request(const BestOptions& options) {
  LookupRequest request = options.request;
  request.kernel = options.kernel.front();
  if (names_a_spec(request.kernel)) {
    Spec spec = load_spec(request.kernel);
    request.kernel = spec.name;
    std::string version = fingerprint(spec);
    request.version = std::make_shared<const KernelVersion>(std::move(spec), std::move(version));
  }
  return request;
}

std::string match_text(const Choice& choice) {
  if (!choice.source) return "default: nothing stored fits, so this was not measured";
  const Run& run = choice.source->run;
  const std::string rule =
      choice.range ? fmt::format("the rule for {} chose it; ", to_text(*choice.range)) : "";
  std::string text = fmt::format("{}: {}{}", name_of(choice.match), rule, name_of(run.origin));
  if (choice.match == Match::SimilarGpu) text += " on " + run.gpu.name;
  if (run.problem != choice.problem) text += " at " + to_text(run.problem);
  text += fmt::format(", {} cache", name_of(run.cache));
  if (run.objective != Objective::Time) text += fmt::format(", tuned for {}", name_of(run.objective));
  if (const double apart = choice.distance().value(); apart > 0)
    text += fmt::format(", at a distance of {:.2g}", apart);
  return text;
}

std::string time_text(const Provenance& source) {
  const Timing& timing = source.timing;
  std::string text = format_time(timing.median_us);
  if (timing.low_us < timing.high_us) {
    text += fmt::format(" ({} to {})", format_time(timing.low_us), format_time(timing.high_us));
  }
  if (source.kernel_time_us)
    text += fmt::format(", of which the kernel takes {}", format_time(*source.kernel_time_us));
  if (source.run.bytes > 0)
    text += fmt::format(", {} GB/s", format_gbps(gbps(source.run.bytes, timing.median_us)));
  if (source.energy_j > 0) text += fmt::format(", {:.3g} J", source.energy_j);
  return text;
}

std::string checked_text(const Provenance& source) {
  if (!source.checked_sizes) return "";
  if (source.checked_sizes->empty()) return "at no other size";
  constexpr std::size_t max_listed = 3;
  if (source.checked_sizes->size() > max_listed)
    return fmt::format("also at {} other sizes", source.checked_sizes->size());
  return "also at " +
         joined(transformed(*source.checked_sizes, [](const Problem& size) { return to_text(size); }),
                " and ");
}

std::string launch_text(const Step& step) {
  const auto extent = [](const Extent& size) {
    return fmt::format("({}, {}, {})", size[0], size[1], size[2]);
  };
  const LaunchAttributes& attributes = step.attributes;
  std::string text = step.kernel;
  if (step.kind == LaunchKind::Function) text += ", a host function";
  if (step.kind == LaunchKind::Kernel)
    text += fmt::format("<<<{}, {}, {}>>>", extent(step.grid), extent(step.block), step.shared_bytes);
  if (attributes.fit_grid) text += ", with the grid cut to the resident blocks";
  if (attributes.has_cluster()) text += ", in clusters of " + extent(attributes.cluster);
  if (attributes.cooperative) text += ", cooperative";
  if (attributes.dependent) text += ", as a dependent launch";
  if (attributes.carveout.value_or(-1) >= 0)
    text += fmt::format(", with a carve-out of {}%", *attributes.carveout);
  return text + (step.repeat > 1 ? fmt::format(", {} times", step.repeat) : "");
}

void print_choice(const Choice& choice) {
  const auto row = [](const char* label, const std::string& text) {
    if (!text.empty()) print_line(fmt::format("{:<9}{}", label, text));
  };
  row("kernel", choice.kernel);
  row("size", to_text(choice.problem));
  row("GPU", choice.gpu.name);
  const std::string config =
      choice.version ? config_text(choice.version->spec, choice.scope()) : to_text(choice.config);
  row("config", !config.empty() ? config : "none: the kernel has no parameters");
  row("match", match_text(choice));
  if (choice.source) {
    row("time", time_text(*choice.source));
    if (const auto error = choice.source->max_error) row("error", fmt::format("at most {:.3g}", *error));
    row("checked", checked_text(*choice.source));
  }
  for (const std::string& name : choice.caveats) row("caveat", name + ": " + explain_caveat(name, choice));
  row("stale", choice.stale_reason);
  row("note", choice.toolchain_change);
  for (const Step& step : choice.job.timed) row("launch", launch_text(step));
}

/// Prints what a script that reads only the configuration would miss, to standard error.
void print_doubts(const Choice& choice) {
  if (!choice.stale_reason.empty()) print_message("warptune: stale: " + choice.stale_reason);
  for (const std::string& name : choice.caveats)
    print_message(fmt::format("warptune: {}: {}", name, explain_caveat(name, choice)));
}

/// Returns the settings that have an effect but that no -D flag carries, such as template arguments.
Config settings_without_macros(const Choice& choice) {
  Config settings;
  if (!choice.version) return settings;
  const Bindings scope = choice.scope();
  for (const Parameter& parameter : choice.version->spec.parameters) {
    if (!parameter.macro && (parameter.when.empty() || parameter.when.holds(scope)))
      settings.set(parameter.name, *choice.config.find(parameter.name));
  }
  return settings;
}

/// Prints the -D flags. They go straight to a compiler, so whatever they do not say goes to standard error.
void print_defines(const Choice& choice) {
  const std::string flags = to_defines(choice);
  print_line(flags);
  if (const Config settings = settings_without_macros(choice); !settings.empty()) {
    print_message(
        fmt::format("warptune: the flags leave out {}, which the kernel does not take as macros; launch {}",
                    to_text(settings), joined(transformed(choice.job.timed, launch_text), ", then ")));
  } else if (flags.empty()) {
    print_message(fmt::format("warptune: {} has no macros, so there are no flags", choice.kernel));
  }
  if (choice.match != Match::Exact) print_message("warptune: " + match_text(choice));
  if (!choice.toolchain_change.empty()) print_message("warptune: " + choice.toolchain_change);
}

ExitStatus run_best(const BestOptions& options) {
  const std::string format = options.format.value_or(options.json ? "json" : "text");
  if (format != "text" && format != "json" && format != "defines") {
    throw InputError(fmt::format("--format is one of text, json, defines, not '{}'", format));
  }
  if (options.json && format != "json") throw InputError("give either --json or --format " + format);
  LookupRequest request = lookup_request(options);
  std::vector<Store> stores = open_for_reading(database_paths(options.database));
  if (request.gpu_name.empty() && request.arch == 0) describe_this_machine(request);
  try {
    const Choice choice = Catalog(std::move(stores)).choose(request);
    const std::string spec_file = request.version ? std::filesystem::absolute(options.kernel.front()) : "";
    if (const auto counter = CallCounter::make(CallLog::from_environment(), choice, spec_file))
      counter->count();
    if (format == "json") print_json(Json::parse(to_json(choice)));
    if (format == "defines") print_defines(choice);
    format == "text" ? print_choice(choice) : print_doubts(choice);
  } catch (const NoAnswer& error) {
    print_message(fmt::format("warptune: {}", error.what()));
    return ExitStatus::NoAnswer;
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand best_command() {
  Subcommand command("best", "Print the best stored configuration for a kernel, a size and a GPU", R"(
The answer is the winner for that very size and GPU (exact), else what a tuned range's rule says
or the winner of the nearest size (nearest_size), else that of another GPU (similar_gpu), else the
spec's default. It is always legal for the size and the GPU. Name a spec file to learn whether the
answer is stale. The exit status is 3 if nothing matches well enough.

Examples:
  warptune best transpose --size 8192x8192
  warptune best record_load --where ALIGN=4 --gpu H100 --json
  nvcc $(warptune best my/spec.json --accept exact --format defines) my/kernel.cu)");
  BestOptions& options = command.bind(run_best);
  command.positionals("KERNEL", options.kernel, 1, 1, "A kernel's name, or a spec file");
  LookupRequest& request = options.request;
  command.option("--size", "SIZE", request.size,
                 "Such as 4096x4096 or rows=4096,type=f16; the rest keeps the kernel's defaults");
  command.option("--gpu", "NAME", request.gpu_name,
                 "A GPU's name, or a part of it (default: this machine's, else the only one stored)",
                 trimmed);
  command.option("--arch", "sm_NN", request.arch, "The architecture of a GPU that the database does not know",
                 parse_arch_option);
  command.where_option(request.pins, "Only configurations with this value");
  command.option("--accept", "MATCH", request.accept,
                 "The weakest match that will do: exact, nearest_size, similar_gpu or default", parse_match);
  command.option("--max-distance", "N", request.max_distance,
                 "Refuse what was measured more than N doublings of a dimension away", parse_positive_number);
  command.option("--max-error", "E", request.max_error, "The fastest whose largest error was at most E",
                 parse_number_from_zero);
  command.option("--alignment", "BYTES", request.alignment,
                 "What your arrays are aligned to, if that is less than usual", integer_at_least(1));
  command.option("--cache", "MODE", request.cache,
                 "Prefer the winner with a cold (default) or a warm L2 cache", parse_name<CacheMode>);
  command.option("--objective", "GOAL", request.objective,
                 "Prefer the winner for time (default) or for energy", parse_name<Objective>);
  command.option("--format", "FORMAT", options.format, "text (default), json, or defines for -D flags");
  return command;
}

}  // namespace warptune
