#include "db/formats/export/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>

#include "db/base/words.hpp"
#include "db/text/text_writer.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace warptune {
namespace {

std::string format_for_name(std::string_view file) {
  if (file.ends_with(".gz")) file.remove_suffix(3);
  if (file.ends_with(".t4.json")) return "t4";
  if (file.ends_with(".csv")) return "csv";
  return file.ends_with(".h") || file.ends_with(".hpp") || file.ends_with(".cuh") ? "header" : "json";
}

std::string export_format(const Arguments& arguments) {
  const std::array<std::string, 4> known{"json", "t4", "csv", "header"};
  std::string format = arguments.text("--format", format_for_name(arguments.text("--output")));
  if (std::ranges::count(known, format) == 0) {
    throw InputError(fmt::format("unknown --format '{}'; the formats are {}{}", format, joined(known),
                                 suggestion(format, known)));
  }
  if (arguments.has("--within") && format != "header") throw InputError("--within needs --format header");
  if (arguments.has("--keep") && format == "header")
    throw InputError("--keep does not apply to a header; try --within");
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

Exported export_as(const std::string& format, const ExportSource& selection, std::optional<double> within,
                   const TextSink& sink) {
  if (format == "header") return export_header(selection, within, sink);
  if (format == "csv") return export_csv(selection, sink);
  return format == "t4" ? export_t4(selection, sink) : export_json(selection, sink);
}

ExitStatus run_export(const Arguments& arguments) {
  const std::string format = export_format(arguments);
  const std::optional<double> within = arguments.fraction("--within");
  const RunFilter filter{arguments.all("--kernel"), arguments.all("--gpu"), arguments.all("--size")};
  const std::optional<std::size_t> keep = arguments.integer("--keep", 0);
  const std::vector<Store> stores = open_for_reading(database_paths(arguments.database()));
  const ExportSource selection(stores, filter, keep);
  const bool filtered = !filter.kernels.empty() || !filter.gpus.empty() || !filter.sizes.empty();
  if (filtered && selection.runs().empty()) return report_nothing_to_export(stores);

  const std::string path = arguments.text("--output", "-");
  std::optional<TextWriter> file;
  refuse_to_replace_database(path);
  if (path != "-") file.emplace(path);
  // With --json, standard output is JSON whatever the format.
  const bool wrapped = !file && arguments.json() && (format == "csv" || format == "header");
  std::string wrapped_text;
  const Exported exported = export_as(format, selection, within, [&](std::string_view text) {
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
  if (arguments.json() && (file || wrapped)) {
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

Command export_command() {
  constexpr auto repeated = Option::Kind::Repeated;
  return {
      .name = "export",
      .summary = "Write stored results as JSON, T4, CSV or a C/C++ header",
      .details =
          "JSON loses nothing, and `warptune import` reads it back. A header holds the winners, and a "
          "function\n"
          "that picks a legal one for a GPU and a size; it needs nothing at run time.\n\n"
          "Examples:\n"
          "  warptune export -o backup.json.gz\n"
          "  warptune export --format t4 --kernel transpose --gpu H100 --size 8192x8192,type=f32\n"
          "  warptune export --format header --within 3% -o tuned.h",
      .options =
          {{"--format", "FORMAT", "json, t4, csv or header (default: by the file's name, else json)"},
           {"-o,--output", "FILE", "Where to write, gzipped if it ends in .gz (default: standard output)"},
           {"--kernel", "NAME", "Only this kernel", repeated},
           {"--gpu", "NAME", "Only GPUs with this name, or with it in their name", repeated},
           {"--size", "SIZE", "Only this size", repeated},
           {"--keep", "N", "Of each run, only the finalists, the named variants and N typical results"},
           {"--within", "LOSS", "Header: only enough configurations to stay within this loss, such as 3%"}},
      .run = run_export};
}

}  // namespace warptune
