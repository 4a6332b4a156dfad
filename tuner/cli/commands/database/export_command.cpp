#include "db/formats/export/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>

#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/text/text_writer.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

struct ExportOptions : CommonOptions {
  std::optional<std::string> format;
  std::string output = "-";  ///< A file, or "-" for standard output.
  RunFilter filter;
  bool no_shipped = false;

  std::optional<std::size_t> keep;
  std::optional<double> within;  ///< The loss of speed that a header may trade for fewer configurations.
};

std::string format_for_name(std::string_view file) {
  if (file.ends_with(".gz")) file.remove_suffix(3);
  if (file.ends_with(".t4.json")) return "t4";
  if (file.ends_with(".csv")) return "csv";
  return file.ends_with(".h") || file.ends_with(".hpp") || file.ends_with(".cuh") ? "header" : "json";
}

std::string export_format(const ExportOptions& options) {
  const std::array<std::string, 4> known{"json", "t4", "csv", "header"};
  std::string format = options.format.value_or(format_for_name(lower_case(options.output)));
  if (std::ranges::count(known, format) == 0) {
    throw InputError(fmt::format("unknown --format '{}'; the formats are {}{}", format, joined(known),
                                 suggestion(format, known)));
  }
  if (options.within && format != "header") throw InputError("--within needs --format header");
  if (options.keep && format == "header") throw InputError("--keep does not apply to a header; try --within");
  return format;
}

ExitStatus report_nothing_to_export(std::span<const Store> stores) {
  std::set<std::string> stored;
  for (const Store& store : stores) {
    for (const Run& run : store.runs()) stored.insert(fmt::format("\n  {} on {}", run.kernel, run.gpu.name));
  }
  print_message(stored.empty() ? "nothing to export: no results are stored"
                               : "nothing to export for this request; `warptune list` has details of these:" +
                                     joined(std::vector(stored.begin(), stored.end()), ""));
  return ExitStatus::NoAnswer;
}

Exported export_as(const std::string& format, const ExportSource& source, std::optional<double> within,
                   const TextSink& sink) {
  if (format == "header") return export_header(source, within, sink);
  if (format == "csv") return export_csv(source, sink);
  return format == "t4" ? export_t4(source, sink) : export_json(source, sink);
}

ExitStatus run_export(const ExportOptions& options) {
  const std::string format = export_format(options);
  const RunFilter& filter = options.filter;
  DatabasePaths databases = database_paths(options.database);
  if (options.no_shipped) databases.shipped.reset();
  const std::vector<Store> stores = open_for_reading(databases);
  const ExportSource source(stores, filter, options.keep);
  const bool filtered = !filter.kernels.empty() || !filter.gpus.empty() || !filter.sizes.empty();
  if (filtered && source.runs().empty()) return report_nothing_to_export(stores);

  const std::string& path = options.output;
  std::optional<TextWriter> file;
  if (!is_standard_output(path)) file.emplace(path);
  // With --json, standard output must be JSON, so a CSV table or a header is wrapped in a JSON string.
  const bool wrapped = !file && options.json && (format == "csv" || format == "header");
  std::string wrapped_text;
  const Exported exported = export_as(format, source, options.within, [&](std::string_view text) {
    if (file) {
      file->write(text);
    } else if (wrapped) {
      wrapped_text += text;
    } else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
      throw Error("cannot write to standard output");
    }
  });
  if (format == "header" && exported.runs == 0) return report_nothing_to_export(stores);
  if (file) file->commit();

  for (const std::string& note : exported.notes) print_message(note);
  const std::string counted = format == "header" ? "configs" : "results";
  if (options.json && (file || wrapped)) {
    print_json({{"format", format},
                {"runs", exported.runs},
                {counted, exported.results},
                {file ? "file" : "text", file ? path : wrapped_text}});
  } else if (file) {
    print_message(fmt::format("Wrote {} (runs: {}, {}: {})", path, exported.runs, counted, exported.results));
  }
  return ExitStatus::Done;
}

}  // namespace

Subcommand export_command() {
  Subcommand command("export", "Write stored results as JSON, T4, CSV or a C/C++ header", R"(
JSON loses nothing, and `warptune import` reads it back. A header holds the winners, and a function
that picks a legal one for a GPU and a size; it needs nothing at run time.

Examples:
  warptune export --no-shipped -o backup.json.gz
  warptune export --format t4 --kernel transpose --gpu H100 --size 8192x8192,type=f32
  warptune export --format header --within 3% -o tuned.h)");
  ExportOptions& options = command.bind(run_export);
  command.option("--format", "FORMAT", options.format,
                 "json, t4, csv or header (default: by the file's name, else json)");
  command.option("-o,--output", "FILE", options.output,
                 "Where to write, gzipped if it ends in .gz (default: standard output)");
  command.repeated_option("--kernel", "NAME", options.filter.kernels, "Only this kernel");
  command.repeated_option("--gpu", "NAME", options.filter.gpus,
                          "Only GPUs with this name, or with it in their name");
  command.repeated_option("--size", "SIZE", options.filter.sizes, "Only this size");
  command.flag("--no-shipped", options.no_shipped, "Leave out the shipped results, as for a backup");
  command.option("--keep", "N", options.keep,
                 "Of each run, only the finalists, the named variants and N typical results",
                 integer_at_least(0));
  command.option("--within", "LOSS", options.within,
                 "Header: only enough configurations to stay within this loss, such as 3%", parse_fraction);
  return command;
}

}  // namespace warptune
