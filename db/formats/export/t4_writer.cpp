#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "db/formats/export/export.hpp"
#include "db/formats/export/record_text.hpp"
#include "db/formats/timestamp.hpp"
#include "db/json/json_text.hpp"

namespace warptune {
namespace {

std::string_view invalidity_of(const Result& result) {
  switch (result.status) {
    case Status::Ok:
      return result.timing.valid() ? "correct" : "runtime";
    case Status::CompileFailed:
      return "compile";
    case Status::WrongOutput:
      return "correctness";
    case Status::TimedOut:
      return "timeout";
    case Status::CannotLaunch:
    case Status::Crashed:
      break;
  }
  return result.message == "InvalidConfig" || result.message == "constraints" ? "constraints" : "runtime";
}

JsonText exact_json(double number) { return JsonText::raw(number_text(number)); }

JsonText measurement_json(std::string_view name, const JsonText& value, std::string_view unit) {
  return JsonText::object({{"name", name}, {"value", value}, {"unit", unit}});
}

JsonText t4_run_names_json(const RunRecord& record) {
  const Run& run = record.run;
  const std::vector<std::string> floats = whole_float_parameters(record);
  return JsonText::object({{"gpu", run.gpu.name},
                           {"kernel", run.kernel},
                           {"size", to_text(run.problem)},
                           {"origin", name_of(run.origin)},
                           {"floats", floats.empty() ? JsonText::omitted() : JsonText::array(floats)}});
}

JsonText t4_result_json(const RunRecord& record, const Result& result, const JsonText& run_names) {
  const Finalist* finalist = finalist_of(record, result);
  const std::string_view invalidity = invalidity_of(result);
  const bool timed = invalidity == "correct";
  const JsonText none = JsonText::omitted();
  const JsonText time_ms =
      exact_json((finalist != nullptr ? finalist->timing : result.timing).median_us / 1e3);
  const double energy_j = finalist != nullptr ? finalist->energy_j : 0;
  const std::array measurements{measurement_json("time", timed ? time_ms : name_of(result.status), "ms"),
                                energy_j > 0 ? measurement_json("energy", exact_json(energy_j), "J") : none};
  const auto started_ms = static_cast<double>(record.run.started_ms);
  return JsonText::object({
      {"timestamp", started_ms > 0 ? format_timestamp(started_ms + result.at_s * 1e3) : none},
      {"configuration", JsonText::raw(to_json(result.config))},
      {"times", JsonText::object({{"compilation_time", exact_json(result.compile_ms)},
                                  {"benchmark", exact_json(result.measure_ms)},
                                  {"runtimes", JsonText::array(std::array{timed ? time_ms : none})}})},
      {"invalidity", invalidity},
      {"correctness", timed ? 1 : 0},
      {"objectives", JsonText::array(std::array{"time"})},
      {"measurements", JsonText::array(measurements)},
      {"warptune", run_names},
  });
}

/// T4 cannot say that a time comes from other code, another cache mode or another origin, so such runs are
/// left out.
bool is_comparable(const Run& run, const Run& latest) {
  return run.fingerprint == latest.fingerprint && run.cache == latest.cache && run.origin == latest.origin;
}

}  // namespace

Exported export_t4(const ExportSource& selection, const TextSink& output) {
  const TextSink sink = valid_utf8_sink(output);
  sink(R"({"schema_version":"1.0.0","metadata":{"timeunit":"milliseconds"},"results":[)");
  Exported exported;
  std::string_view separator = "\n";
  std::size_t tuning_keys = 0, inconclusive = 0;
  const std::vector<SelectedRun>& runs = selection.runs();
  for (auto first = runs.begin(); first != runs.end(); ++tuning_keys) {
    const auto end =
        std::find_if(first, runs.end(), [&](auto& next) { return key_of(next.run) != key_of(first->run); });
    const Run& latest = std::prev(end)->run;
    for (; first != end; ++first) {
      if (!is_comparable(first->run, latest)) continue;
      RunRecord record = selection.load(*first);
      // T4 has no way to say that a failure may be the machine's.
      inconclusive += std::erase_if(record.results, [](const Result& result) { return result.inconclusive; });
      record = with_results_for_finalists(std::move(record));
      const JsonText run_names = t4_run_names_json(record);
      for (const Result& result : record.results) {
        sink(std::exchange(separator, ",\n"));
        sink(t4_result_json(record, result, run_names).text());
      }
      ++exported.runs;
      exported.results += record.results.size();
    }
  }
  sink("\n]}\n");
  if (exported.runs < runs.size()) {
    exported.notes.push_back(fmt::format("older runs of other code, cache mode or origin were left out: {}",
                                         runs.size() - exported.runs));
  }
  if (inconclusive > 0)
    exported.notes.push_back(
        fmt::format("failures that may be the machine's were left out: {}", inconclusive));
  if (tuning_keys > 1) {
    exported.notes.push_back(
        fmt::format("this file mixes {} combinations of GPU, kernel and size, which other readers of T4 "
                    "cannot tell apart; choose one with --gpu, --kernel and --size",
                    tuning_keys));
  }
  return exported;
}

}  // namespace warptune
