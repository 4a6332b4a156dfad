#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "db/formats/export/export.hpp"
#include "db/formats/export/record_text.hpp"
#include "db/formats/timestamp.hpp"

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

std::string t4_result_text(const RunRecord& record, const Result& result, std::string_view subject) {
  const Finalist* finalist = finalist_of(record, result);
  const std::string_view invalidity = invalidity_of(result);
  const bool timed = invalidity == "correct";
  const std::string time_ms =
      number_text((finalist != nullptr ? finalist->timing : result.timing).median_us / 1e3);
  std::string text = "{";
  if (record.run.started_ms > 0) {
    text += fmt::format(R"("timestamp":"{}",)",
                        format_timestamp(static_cast<double>(record.run.started_ms) + result.at_s * 1e3));
  }
  text +=
      fmt::format(R"("configuration":{},"times":{{"compilation_time":{},"benchmark":{},"runtimes":[{}]}},)",
                  well_formed(to_json(result.config)), number_text(result.compile_ms),
                  number_text(result.measure_ms), timed ? time_ms : "");
  text +=
      fmt::format(R"("invalidity":"{}","correctness":{},"objectives":["time"],)", invalidity, timed ? 1 : 0);
  text += fmt::format(R"("measurements":[{{"name":"time","value":{},"unit":"ms"}})",
                      timed ? time_ms : json_string(name_of(result.status)));
  if (finalist != nullptr && finalist->energy_j > 0) {
    text += fmt::format(R"(,{{"name":"energy","value":{},"unit":"J"}})", number_text(finalist->energy_j));
  }
  return text + fmt::format(R"(],"warptune":{}}})", subject);
}

/// T4 would present times of other code, or taken another way, as if they could be compared.
bool is_comparable(const Run& run, const Run& latest) {
  return run.fingerprint == latest.fingerprint && run.cache == latest.cache && run.origin == latest.origin;
}

}  // namespace

Exported export_t4(const ExportSource& selection, const TextSink& sink) {
  sink(R"({"schema_version":"1.0.0","metadata":{"timeunit":"milliseconds"},"results":[)");
  Exported exported;
  std::string_view separator = "\n";
  std::size_t subjects = 0;
  const std::vector<SelectedRun>& runs = selection.runs();
  for (auto first = runs.begin(); first != runs.end(); ++subjects) {
    const auto end =
        std::find_if(first, runs.end(), [&](auto& next) { return key_of(next.run) != key_of(first->run); });
    const Run& latest = std::prev(end)->run;
    const std::string subject =
        fmt::format(R"({{"gpu":{},"kernel":{},"size":{},"origin":"{}"}})", json_string(latest.gpu.name),
                    json_string(latest.kernel), json_string(to_text(latest.problem)), name_of(latest.origin));
    for (; first != end; ++first) {
      if (!is_comparable(first->run, latest)) continue;
      RunRecord record = selection.load(*first);
      add_results_for_finalists(record);
      for (const Result& result : record.results) {
        sink(std::exchange(separator, ",\n"));
        sink(t4_result_text(record, result, subject));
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
  if (subjects > 1) {
    exported.notes.push_back(
        fmt::format("this file mixes {} combinations of GPU, kernel and size, which other readers of T4 "
                    "cannot tell apart; "
                    "choose one with --gpu, --kernel and --size",
                    subjects));
  }
  return exported;
}

}  // namespace warptune
