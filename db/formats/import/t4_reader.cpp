#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>

#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

/// Returns a name without regard to letter case, spaces and underscores, as in "totalduration".
std::string plain_t4_name(std::string_view text) {
  std::string name = lower_case(std::string(text));
  std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
  return name;
}

/// Returns the number of microseconds in a unit, or nothing if it is not a unit of time.
std::optional<double> microseconds_in(const std::string& unit) {
  std::string name = plain_t4_name(unit);
  if (name.ends_with("seconds") || name.ends_with("secs")) name.pop_back();
  if (name == "s" || name == "sec" || name == "second") return 1e6;
  if (name == "ms" || name == "msec" || name == "millisecond" || name == "milisecond") return 1e3;
  if (name == "us" || name == "usec" || name == "µs" || name == "μs" || name == "microsecond") return 1;
  if (name == "ns" || name == "nsec" || name == "nanosecond") return 1e-3;
  return std::nullopt;
}

/// Returns the number of microseconds in a unit that must be one of time, or zero if the unit is empty.
double time_unit_us(const JsonReader& json, const std::string& unit) {
  const std::optional<double> unit_us = microseconds_in(unit);
  if (!unit_us && !trimmed(unit).empty())
    json.refuse("unknown unit of time '{}'; the known ones are s, ms, us and ns", unit);
  return unit_us.value_or(0);
}

/// What a result's measurements say.
struct T4Measurements {
  std::optional<ExternalEntry> time;  ///< Holds the time with its unit, or the cause of a failure.
  std::vector<std::pair<double, double>> other_times;  ///< Each is a value and its unit in microseconds.
};

void read_t4_times(JsonReader& json, ExternalEntry& entry) {
  json.read_object({
      {"runtimes", [&] { entry.read_samples(json); }},
      {"compilation", [&] { entry.compile = json.number(); }},
      {"compilation_time", [&] { entry.compile = json.number(); }},
      {"benchmark", [&] { entry.measure = json.number(); }},
      {"validation", [&] { entry.verify = json.number(); }},
  });
}

/// Kernel Tuner names the time "time". KTT names it that or "TotalDuration".
bool names_the_time(const std::string& name) { return name == "time" || name == "totalduration"; }

void read_t4_measurement(JsonReader& json, T4Measurements& measurements) {
  std::optional<std::string> name;
  std::string unit;
  ExternalEntry measured;
  for (json.enter_object(); json.next_key();) {
    const JsonKind kind = json.peek();
    const bool may_be_time = names_the_time(name.value_or("time"));
    if (json.key() == "name") {
      name = plain_t4_name(json.text());
    } else if (json.key() == "unit" && kind == JsonKind::String) {
      unit = json.text();
    } else if (json.key() != "value" || (kind != JsonKind::Number && !may_be_time) ||
               (!name && (kind == JsonKind::Object || kind == JsonKind::Boolean))) {
      json.skip();
    } else if (kind == JsonKind::Array) {
      measured.read_samples(json);
      measured.time = measured.samples.median_us;
    } else {
      measured.read_time(json);
    }
  }
  if (names_the_time(name.value_or(""))) {
    measured.time_unit_us = time_unit_us(json, unit);
    if (name == "time" || !measurements.time) measurements.time = std::move(measured);
  } else if (const std::optional<double> unit_us = microseconds_in(unit); unit_us && measured.time) {
    measurements.other_times.emplace_back(*measured.time, *unit_us);
  }
}

/// Gives the entry the time or the failure of `measured`.
void take_t4_time(ExternalEntry& entry, ExternalEntry measured) {
  entry.time = measured.time;
  entry.time_unit_us = measured.time_unit_us;
  entry.status = measured.status;
  entry.message = std::move(measured.message);
  // The runtimes state no unit. Units differ by powers of 1000, so the time shows which one they are in.
  if (entry.time_unit_us == 0 || !entry.samples.valid()) return;
  const double ratio = entry.time.value_or(0) / entry.samples.median_us;
  if (std::isnormal(ratio) && ratio > 0)
    entry.samples = scaled(entry.samples, std::pow(1000, std::round(std::log10(ratio) / 3)));
}

/// Returns the unit of the time, or of another measurement that agrees with the runtimes, or else zero.
double unit_shown_by(const ExternalEntry& entry, const T4Measurements& measurements) {
  if (entry.time_unit_us > 0) return entry.time_unit_us;
  const double time = entry.time.value_or(entry.samples.median_us);
  for (const auto& [value, unit_us] : measurements.other_times) {
    if (std::abs(value - time) < 0.1 * time) return unit_us;
  }
  return 0;
}

bool read_t4_is_incorrect(JsonReader& json) {
  if (json.skip_null()) return false;
  const Value value = json.value();
  const std::optional<double> number = as_number(parse_value(to_text(value)));
  if (!number) json.refuse("expected 0 or 1 as the 'correctness', but found '{}'", to_text(value));
  return *number == 0;
}

std::string read_t4_invalidity(JsonReader& json) {
  static const std::array<std::string, 6> known{"correct", "compile",     "runtime",
                                                "timeout", "correctness", "constraints"};
  std::string invalidity = lower_case(json.text());
  if (std::ranges::find(known, invalidity) == known.end())
    json.refuse("unknown invalidity '{}'{}", invalidity, suggestion(invalidity, known));
  return invalidity;
}

/// T4 has no keys for the GPU, kernel and size, so our export puts them under the key "warptune".
RunNames read_t4_run_names(JsonReader& json, FloatParameters& floats) {
  RunNames names;
  json.read_object({
      {"gpu", [&] { names.gpu = read_optional_name(json); }},
      {"kernel", [&] { names.kernel = read_optional_name(json); }},
      {"floats", [&] { std::ranges::move(read_parameter_names(json), std::inserter(floats, floats.end())); }},
      {"size", [&] { names.problem = json.located([text = json.text()] { return parse_problem(text); }); }},
      {"origin",
       [&] { names.origin = json.located([text = json.text()] { return parse_name<Origin>(text); }); }},
  });
  if (names.origin == Origin::Measured) names.origin = Origin::Imported;
  return names;
}

Config read_t4_config(JsonReader& json) {
  Config config;
  for (json.enter_object(); json.next_key();) config.set(json.key(), read_external_value(json));
  return config;
}

void apply_t4_invalidity(ExternalEntry& entry, const std::string& invalidity) {
  if (invalidity == "correct") return;
  // "runtime" covers both a refused launch and a crash, which the measurement may tell apart.
  const bool crashed = entry.status == Status::Crashed && invalidity == "runtime";
  std::string detail = std::move(entry.message);
  entry.fail(crashed ? "crashed" : invalidity);
  if (!detail.empty()) entry.message = std::move(detail);
}

class T4Reader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    return json.read_member({
        {"results", [&] { read_results(json); }},
        {"metadata", [&] { read_metadata(json); }},
        {"schema_version", [&] { note_version(recording_, to_text(json.value())); }},
    });
  }

  Recording finish() override {
    recording_.format = RecordingFormat::T4;
    if (unit_us_ == 0) unit_us_ = first_measurement_unit_us_;
    if (unit_us_ == 0) {
      unit_us_ = 1e3;
      recording_.note("it names no unit of time, and was read in milliseconds");
    }
    if (marked_incorrect_ > 0)
      recording_.note("results whose 'correctness' is 0: {}; they count as wrong_output", marked_incorrect_);
    if (entries_.empty()) entries_.try_emplace({});
    const auto is_nameless = [](const auto& run) { return !run.first.gpu || !run.first.kernel; };
    if (entries_.size() > 1 && std::ranges::any_of(entries_, is_nameless))
      throw InputError("only some of its results name their GPU and kernel");
    add_external_runs(recording_, std::move(entries_), unit_us_, std::move(floats_));
    return std::move(recording_);
  }

 private:
  void read_results(JsonReader& json) {
    has_results = true;
    for (json.enter_array(); json.next_element();) read_result(json);
  }

  void read_result(JsonReader& json) {
    ExternalEntry entry;
    RunNames run_names;
    T4Measurements measurements;
    std::optional<Config> config;
    std::string invalidity;
    bool is_incorrect = false;
    json.read_object({
        {"configuration", [&] { config = read_t4_config(json); }},
        {"times", [&] { read_t4_times(json, entry); }},
        {"invalidity", [&] { invalidity = read_t4_invalidity(json); }},
        {"correctness", [&] { is_incorrect = read_t4_is_incorrect(json); }},
        {"measurements",
         [&] {
           for (json.enter_array(); json.next_element();) read_t4_measurement(json, measurements);
         }},
        {"timestamp", [&] { entry.read_timestamp(json); }},
        {"warptune", [&] { run_names = read_t4_run_names(json, floats_); }},
    });
    if (!config) json.refuse("the T4 result that ends here has no 'configuration'");
    if (invalidity.empty()) json.refuse("the T4 result that ends here has no 'invalidity'");
    entry.config = *config;  // Copying drops the spare capacity, which saves memory in large files.
    if (measurements.time) take_t4_time(entry, std::move(*measurements.time));
    if (first_measurement_unit_us_ == 0) first_measurement_unit_us_ = unit_shown_by(entry, measurements);
    apply_t4_invalidity(entry, invalidity);
    if (is_incorrect && entry.status == Status::Ok) {
      entry.fail("correctness");
      ++marked_incorrect_;
    }
    entries_[run_names].push_back(std::move(entry));
  }

  void read_metadata(JsonReader& json) {
    if (json.peek() != JsonKind::Object) return json.skip();
    for (json.enter_object(); json.next_key();) {
      if (plain_t4_name(json.key()) == "timeunit") {
        unit_us_ = time_unit_us(json, read_optional_name(json).value_or(""));
      } else {
        json.skip();
      }
    }
  }

  Recording recording_;
  EntriesByRun entries_;
  FloatParameters floats_;
  double unit_us_ = 0, first_measurement_unit_us_ = 0;
  std::size_t marked_incorrect_ = 0;
};

}  // namespace

std::unique_ptr<FormatReader> t4_reader() { return std::make_unique<T4Reader>(); }

}  // namespace warptune
