#include "db/formats/import/external_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"
#include "db/base/words.hpp"
#include "db/formats/timestamp.hpp"
#include "db/model/timing_thresholds.hpp"

namespace warptune {
namespace {

constexpr std::size_t imported_finalists = 16;

/// Older Kernel Tuner releases give a failed candidate this time, or more.
constexpr double failure_time = 1e20;

double duration_or_zero(double duration) { return std::isfinite(duration) && duration > 0 ? duration : 0; }

Result result_of(ExternalEntry& entry, double unit_us, std::int64_t started_ms) {
  Result result{
      .config = std::move(entry.config), .status = entry.status, .message = std::move(entry.message)};
  result.compile_ms = duration_or_zero(entry.compile * (unit_us / 1e3));
  result.measure_ms = duration_or_zero(entry.measure * (unit_us / 1e3));
  result.at_s = static_cast<double>(entry.timestamp_ms.value_or(started_ms) - started_ms) / 1e3;
  if (result.status != Status::Ok) return result;

  const double time = entry.time.value_or(entry.samples.median_us);
  if (std::isnan(time) || time <= 0 || time >= failure_time) {
    result.status = Status::CannotLaunch;
    result.message = entry.time ? fmt::format("the recorded time is {}", time) : "no time was recorded";
    return result;
  }
  // The file's own time is kept even if it is a mean, so that the ranking matches the other tuner's.
  const double time_unit_us = entry.time_unit_us > 0 ? entry.time_unit_us : unit_us;
  const double time_us = time * time_unit_us;

  result.timing = {time_us, time_us, time_us, 1};
  if (entry.samples.valid() && entry.samples.high_us < failure_time) {
    result.timing.low_us = std::min(time_us, entry.samples.low_us * time_unit_us);
    result.timing.high_us = std::max(time_us, entry.samples.high_us * time_unit_us);
    result.timing.samples = entry.samples.samples;
  }
  return result;
}

std::vector<Finalist> finalists_of(const std::vector<Result>& results) {
  std::vector<const Result*> timed;
  for (const Result& result : results) {
    if (result.timed()) timed.push_back(&result);
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min(timed.size(), imported_finalists));
  std::partial_sort(timed.begin(), timed.begin() + count, timed.end(), [](const Result* a, const Result* b) {
    return std::tie(a->timing.median_us, a->config) < std::tie(b->timing.median_us, b->config);
  });
  std::vector<Finalist> finalists;
  for (const Result* result : std::span(timed).first(static_cast<std::size_t>(count))) {
    const bool tie = result != timed[0] && compare(result->timing, timed[0]->timing,
                                                   timing_thresholds.tie_margin) == Verdict::Unclear;
    finalists.push_back({.config = result->config, .timing = result->timing, .tie = tie});
  }
  return finalists;
}

std::int64_t earliest_ms(std::span<const ExternalEntry> entries) {
  std::optional<std::int64_t> earliest;
  for (const ExternalEntry& entry : entries) {
    if (entry.timestamp_ms && (!earliest || entry.timestamp_ms < earliest)) earliest = entry.timestamp_ms;
  }
  return earliest.value_or(0);
}

/// Hashes the results regardless of their order, because a tool that sorts a file's keys reorders its
/// entries.
std::string hash_in_any_order(std::span<const Result> results,
                              const std::unordered_map<std::string, std::size_t>& position_of) {
  std::string sum(32, '0');
  for (const auto& [config, position] : position_of) {
    const Result& result = results[position];
    const std::string hash =
        hash_text(fmt::format("{}{} {} {} {}", config, name_of(result.status), result.timing.median_us,
                              result.timing.low_us, result.timing.high_us));
    std::ranges::transform(sum, hash, sum.begin(), [](char a, char b) { return static_cast<char>(a + b); });
  }
  return hash_text(sum);
}

/// Returns a run without names, and the hash of its results.
std::pair<RunRecord, std::string> run_of_entries(std::vector<ExternalEntry> entries, double unit_us) {
  RunRecord record;
  Run& run = record.run;
  run.cache = CacheMode::Warm;  // These tuners do not flush the L2 cache between samples.
  run.finished = true;
  run.caveats.unverified = std::ranges::none_of(entries, [](const ExternalEntry& e) { return e.verify > 0; });
  run.started_ms = earliest_ms(entries);

  std::unordered_map<std::string, std::size_t> position_of(entries.size());
  record.results.reserve(entries.size());
  for (ExternalEntry& entry : entries) {
    Result result = result_of(entry, unit_us, run.started_ms);
    run.elapsed_s = std::max(run.elapsed_s, result.at_s);
    const auto [place, is_new] = position_of.try_emplace(to_json(result.config), record.results.size());
    (is_new ? record.results.emplace_back() : record.results[place->second]) = std::move(result);
  }
  record.finalists = finalists_of(record.results);
  std::string hash = hash_in_any_order(record.results, position_of);
  return {std::move(record), std::move(hash)};
}

std::string python_text(JsonReader& json) {
  if (json.skip_null()) return "None";
  if (json.peek() != JsonKind::Array) return to_text(json.value());
  return "[" + joined(json.list(python_text)) + "]";
}

}  // namespace

void ExternalEntry::read_time(JsonReader& json) {
  if (json.peek() != JsonKind::String) {
    time = json.number();
    return;
  }
  std::string text = json.text();
  time = parse_number(text);
  if (time) return;
  if (std::isdigit(static_cast<unsigned char>(text[0])) != 0)
    json.refuse("the time '{}' is not a plain number", text);
  if (status == Status::Ok) fail(std::move(text));
}

void ExternalEntry::read_samples(JsonReader& json) {
  if (json.peek() != JsonKind::Array) return json.skip();
  std::vector<double> values;
  values.reserve(32);
  for (json.enter_array(); json.next_element();) {
    const bool quoted = json.peek() == JsonKind::String;
    values.push_back(quoted ? parse_number(json.text()).value_or(0) : json.number());
  }
  samples = summarize(values);
}

void ExternalEntry::read_timestamp(JsonReader& json) {
  if (json.peek() != JsonKind::String) return json.skip();
  timestamp_ms = parse_timestamp_ms(json.text());
}

void ExternalEntry::fail(std::string reason) {
  status = Status::CannotLaunch;
  if (reason.starts_with("Compil") || reason.starts_with("compil")) status = Status::CompileFailed;
  if (reason.starts_with("correctness") || reason.starts_with("wrong_output")) status = Status::WrongOutput;
  if (reason.starts_with("time")) status = Status::TimedOut;
  if (reason.starts_with("crashed")) status = Status::Crashed;
  message = std::move(reason);
}

std::optional<std::string> read_optional_name(JsonReader& json) {
  if (json.skip_null()) return std::nullopt;
  std::string name(trimmed(json.text()));
  return name.empty() ? std::nullopt : std::optional(std::move(name));
}

std::vector<std::string> read_parameter_names(JsonReader& json) {
  std::vector<std::string> names = json.list(&JsonReader::text);
  if (names.size() > JsonReader::max_unique_keys)
    json.refuse("more than the limit of {} parameters", JsonReader::max_unique_keys);
  if (std::set(names.begin(), names.end()).size() < names.size()) json.refuse("a parameter is listed twice");
  return names;
}

void note_version(Recording& recording, const std::string& version) {
  if (!(version + ".").starts_with("1."))
    recording.note("its version is {}, and it was read as version 1", version);
}

std::optional<Problem> read_external_size(JsonReader& json) {
  const bool is_list = json.peek() == JsonKind::Array;
  std::string size;
  for (const Value& value :
       is_list ? json.list(read_external_value) : std::vector{read_external_value(json)}) {
    const double extent = as_number(value).value_or(0);
    if (extent < 1 || extent >= 0x1p63 || extent != std::floor(extent)) return std::nullopt;
    size += fmt::format("{}{:.0f}", size.empty() ? "" : "x", extent);
  }
  if (size.empty()) return std::nullopt;
  return json.located([&] { return parse_problem(size); });
}

Value read_external_value(JsonReader& json) {
  const JsonKind kind = json.peek();
  if (kind == JsonKind::Array || kind == JsonKind::Null) return python_text(json);
  return kind == JsonKind::String ? unquoted(json.text()) : json.value();
}

void add_external_runs(Recording& recording, EntriesByRun entries, double unit_us, FloatParameters floats) {
  std::size_t repeats = 0, without_time = 0, without_winner = 0;
  for (const auto& [names, group] : entries) {
    for (const ExternalEntry& entry : group) {
      for (const auto& [name, value] : entry.config) note_fraction(name, value, floats);
      if (entry.status == Status::Ok && !entry.time && entry.samples.valid()) ++without_time;
    }
  }
  for (auto& [names, group] : entries) {
    for (ExternalEntry& entry : group) restore_integers(entry.config, floats);
    const std::size_t count = group.size();
    auto [record, results_hash] = run_of_entries(std::move(group), unit_us);
    repeats += count - record.results.size();
    if (record.finalists.empty()) ++without_winner;
    recording.runs.push_back(std::move(record));
    recording.identities.push_back({names, std::move(results_hash)});
  }
  if (repeats > 0) recording.note("entries that repeat a configuration: {}; the last one counts", repeats);
  if (without_time > 0)
    recording.note("entries without 'time': {}; their samples' median counts", without_time);
  if (without_winner == entries.size()) {
    recording.note("no candidate has a time, so there is no winner");
  } else if (without_winner > 0) {
    recording.note("runs in which no candidate has a time, so that there is no winner: {}", without_winner);
  }
  name_external_runs(recording);
}

void name_external_runs(Recording& recording) {
  precondition(recording.identities.size() == recording.runs.size(), "each run has an identity");
  for (std::size_t i = 0; i < recording.runs.size(); ++i) {
    const auto& [names, results_hash] = recording.identities[i];
    Run& run = recording.runs[i].run;
    run.gpu.name = names.gpu.value_or("");
    run.kernel = names.kernel.value_or("");
    run.problem = names.problem.value_or(Problem{});
    run.origin = names.origin;
    run.id = hash_text(to_json(Value(run.gpu.name)) + to_json(Value(run.kernel)) +
                       to_json(Value(to_text(run.problem))) + results_hash);
  }
}

}  // namespace warptune
