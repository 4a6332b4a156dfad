#include <fmt/core.h>

#include <type_traits>

#include "db/base/words.hpp"
#include "db/formats/export/export.hpp"
#include "db/formats/export/record_text.hpp"
#include "db/formats/native_fields.hpp"
#include "db/json/json_text.hpp"
#include "db/store/baselines_json.hpp"
#include "db/store/portfolio_json.hpp"
#include "db/store/profiles_json.hpp"

namespace warptune {
namespace {

/// Returns the JSON for one field of a run, a finalist or a result.
template <class T>
std::string field_text(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return JsonText(name_of(field)).text();
  } else {
    return JsonText(field).text();
  }
}
std::string field_text(double number) { return number_text(number); }
std::string field_text(const Problem& problem) { return field_text(to_text(problem)); }
std::string field_text(const Config& config) { return to_json(config); }
std::string field_text(const Caveats& caveats) { return JsonText::array(names_of(caveats)).text(); }

std::string field_text(const std::vector<Problem>& sizes) {
  return JsonText::array(sizes, [](const Problem& size) { return to_text(size); }).text();
}

std::string field_text(const std::vector<BaselineTime>& baselines) {
  return baselines.empty() ? "" : baselines_json(baselines).text();
}

std::string field_text(const std::vector<Profile>& profiles) {
  return profiles.empty() ? "" : profiles_json(profiles).text();
}

std::string field_text(const Portfolio& portfolio) { return portfolio_json(portfolio).text(); }

/// Returns "" if the field has no value.
template <class T>
std::string field_text(const std::optional<T>& field) {
  return field ? field_text(*field) : "";
}

std::string members_text(auto visit_fields) {
  std::vector<std::string> members;
  visit_fields([&](std::string_view name, const auto& field) {
    const std::string text = field_text(field);
    if (!text.empty()) members.push_back(fmt::format("\"{}\":{}", name, text));
  });
  return joined(members, ",");
}

std::string row_text(const Result& result, std::span<const std::string> parameters) {
  std::string row = "[[";
  for (const std::string& name : parameters) {
    const Value* value = result.config.find(name);
    if (row.size() > 2) row += ',';
    row += value != nullptr ? to_json(*value) : "null";
  }
  row += ']';
  std::size_t needed = 0;  // The row ends after its last field that is neither zero nor empty.
  visit_result_fields(result, [&](std::string_view, const auto& field) {
    const std::string text = field_text(field);
    row.append(",").append(text.empty() ? "null" : text);
    if (needed == 0 || field != std::remove_cvref_t<decltype(field)>{}) needed = row.size();
  });
  row.resize(needed);
  return row + ']';
}

/// Writes a JSON document as a list of strings, split after each line of the document or of a source file
/// inside it. As strings, its bytes survive tools that reformat JSON, and a change to one source line changes
/// one line of the export.
std::string pieces_text(std::string_view document) {
  std::vector<std::string> pieces;
  std::size_t start = 0;
  for (std::size_t at = 1; at <= document.size(); ++at) {
    const std::string_view piece = document.substr(start, at - start);
    if (at == document.size() || piece.ends_with('\n') || piece.ends_with("\\n") ||
        piece.ends_with("\\u000a")) {
      pieces.push_back(field_text(piece));
      start = at;
    }
  }
  return "[" + joined(pieces, ",\n") + "]";
}

/// Writes a list with each element on its own line.
void write_lines(const TextSink& sink, const auto& elements, auto write) {
  std::string_view separator = "[\n";
  for (const auto& element : elements) {
    sink(std::exchange(separator, ",\n"));
    write(element);
  }
  sink(elements.empty() ? "[]" : "\n]");
}

void write_native_run(const TextSink& sink, const RunRecord& record) {
  sink("{" + members_text([&](auto visit) { visit_run_fields(record.run, visit); }) + ",\n\"finalists\":");
  write_lines(sink, record.finalists, [&](const Finalist& finalist) {
    sink("{" + members_text([&](auto visit) { visit_finalist_fields(finalist, visit); }) + "}");
  });
  const std::vector<std::string> parameters = parameter_names(record.results);
  sink(",\n\"parameters\":" + JsonText::array(parameters).text());
  if (record.run.fingerprint.empty()) {
    const std::vector<std::string> floats = whole_float_parameters(record);
    if (!floats.empty()) sink(",\"floats\":" + JsonText::array(floats).text());
  }
  sink(",\n\"results\":");
  write_lines(sink, record.results, [&](const Result& result) { sink(row_text(result, parameters)); });
  sink("}");
}

}  // namespace

Exported export_json(const ExportSource& selection, const TextSink& output) {
  const TextSink sink = valid_utf8_sink(output);
  std::vector<std::string> columns{"config"};
  const Result any;
  visit_result_fields(any, [&](std::string_view name, const auto&) { columns.emplace_back(name); });
  sink(fmt::format("{{\"format\":\"{}\",\"format_version\":{},\n\"columns\":{},\n\"specs\":",
                   native_format_name, native_format_version, JsonText::array(columns).text()));
  write_lines(sink, selection.specs(), [&](const StoredSpec& spec) {
    sink(fmt::format("{{\"kernel\":{},\"fingerprint\":{},\n\"rules\":{},\n\"files\":{}}}",
                     field_text(spec.kernel), field_text(spec.fingerprint), pieces_text(spec.rules),
                     pieces_text(spec.files)));
  });
  sink(",\n\"runs\":");
  Exported exported{.runs = selection.runs().size()};
  write_lines(sink, selection.runs(), [&](const SelectedRun& selected) {
    const RunRecord record = selection.load(selected);
    write_native_run(sink, record);
    exported.results += record.results.size();
  });
  sink("}\n");
  return exported;
}

}  // namespace warptune
