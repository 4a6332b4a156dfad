#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <set>

#include "db/base/words.hpp"
#include "db/formats/export/export.hpp"
#include "db/formats/export/record_text.hpp"

namespace warptune {
namespace {

constexpr auto csv_columns = std::to_array<std::string_view>(
    {"gpu",        "kernel",     "size",      "run",         "origin",       "cache",     "caveats",
     "status",     "rank",       "tie",       "time_us",     "low_us",       "high_us",   "samples",
     "gbps",       "energy_j",   "registers", "spill_bytes", "shared_bytes", "occupancy", "memory_bytes",
     "compile_ms", "measure_ms", "at_s",      "message"});

/// Returns whether a spreadsheet would evaluate the text as a formula. A leading apostrophe prevents that.
bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r\n") == first;
}

std::string text_cell(std::string_view text) {
  std::string cell = fmt::format("{}{}", looks_like_formula(text) ? "'" : "", text);
  // Semicolons and tabs are quoted too, as spreadsheets in some regions split on them.
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string known_number_cell(double number) { return number > 0 ? number_text(number) : ""; }

std::string value_cell(const Value* value) {
  if (value == nullptr) return "";
  return std::holds_alternative<std::string>(*value) ? text_cell(to_text(*value)) : to_text(*value);
}

std::string csv_heading(const std::set<std::string>& parameters) {
  std::vector<std::string> cells(csv_columns.begin(), csv_columns.end());
  for (std::string name : parameters) {
    if (std::ranges::count(csv_columns, name) > 0) {
      while (parameters.contains(name)) name.insert(0, "param_");
    }
    cells.push_back(text_cell(name));
  }
  return joined(cells, ",") + "\r\n";
}

std::string csv_row(const RunRecord& record, const Result& result, const std::set<std::string>& parameters) {
  const Finalist* finalist = finalist_of(record, result);
  Timing timing = finalist != nullptr ? finalist->timing : result.timing;
  if (result.status != Status::Ok || !timing.valid()) timing = {};
  std::vector<std::string> caveats = names_of(record.run.caveats);
  if (result.inconclusive) caveats.emplace_back("inconclusive");
  std::vector<std::string> cells{
      joined(caveats, " "),
      std::string(name_of(result.status)),
      finalist != nullptr ? std::to_string(finalist - record.finalists.data() + 1) : "",
      finalist != nullptr ? to_text(Value(finalist->tie)) : "",
      known_number_cell(timing.median_us),
      known_number_cell(timing.low_us),
      known_number_cell(timing.high_us),
      known_number_cell(timing.samples),
      known_number_cell(timing.valid() ? gbps(record.run.bytes, timing.median_us) : 0),
      known_number_cell(finalist != nullptr ? finalist->energy_j : 0),
      std::to_string(result.resources.registers),
      std::to_string(result.resources.spill_bytes),
      std::to_string(result.resources.shared_bytes),
      number_text(result.occupancy),
      std::to_string(result.memory_bytes),
      number_text(result.compile_ms),
      number_text(result.measure_ms),
      number_text(result.at_s),
      text_cell(result.message)};
  for (const std::string& name : parameters) cells.push_back(value_cell(result.config.find(name)));
  return joined(cells, ",") + "\r\n";
}

std::string csv_run_cells(const Run& run) {
  const std::array cells{text_cell(run.gpu.name),          text_cell(run.kernel),
                         text_cell(to_text(run.problem)),  text_cell(run.id),
                         std::string(name_of(run.origin)), std::string(name_of(run.cache))};
  return joined(cells, ",") + ",";
}

}  // namespace

Exported export_csv(const ExportSource& selection, const TextSink& output) {
  const TextSink sink = valid_utf8_sink(output);
  const auto load = [&](const SelectedRun& run) { return with_results_for_finalists(selection.load(run)); };
  std::set<std::string> parameters;
  for (const SelectedRun& selected : selection.runs()) {
    for (std::string& name : parameter_names(load(selected).results)) parameters.insert(std::move(name));
  }
  sink(csv_heading(parameters));
  Exported exported{.runs = selection.runs().size()};
  for (const SelectedRun& selected : selection.runs()) {
    const RunRecord record = load(selected);
    const std::string run_cells = csv_run_cells(record.run);
    for (const Result& result : record.results) sink(run_cells + csv_row(record, result, parameters));
    exported.results += record.results.size();
  }
  return exported;
}

}  // namespace warptune
