#include <algorithm>
#include <array>
#include <map>

#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

/// Returns the number of microseconds in a unit of time, or zero if the unit is empty.
double microseconds_in(const JsonReader& json, const std::string& unit) {
  std::string name = lower_case(unit);
  if (name.ends_with("seconds")) name.pop_back();
  if (name.empty()) return 0;
  if (name == "s" || name == "sec" || name == "second") return 1e6;
  if (name == "ms" || name == "millisecond" || name == "milisecond") return 1e3;
  if (name == "us" || name == "µs" || name == "μs" || name == "microsecond") return 1;
  if (name == "ns" || name == "nanosecond") return 1e-3;
  json.refuse("unknown unit of time '{}'; the known ones are s, ms, us and ns", unit);
}

void read_t4_times(JsonReader& json, ExternalEntry& entry) {
  json.read_object({
      {"runtimes", [&] { entry.read_samples(json); }},
      {"compilation", [&] { entry.compile = json.number(); }},
      {"compilation_time", [&] { entry.compile = json.number(); }},
      {"benchmark", [&] { entry.measure = json.number(); }},
      {"validation", [&] { entry.verify = json.number(); }},
  });
}

/// Reads one measurement. Only the one named "time" is used: it holds the time or the cause of a failure.
void read_t4_measurement(JsonReader& json, ExternalEntry& entry) {
  std::optional<std::string> name;
  std::string unit;
  ExternalEntry measured;
  for (json.enter_object(); json.next_key();) {
    const JsonKind kind = json.peek();
    if (json.key() == "name") {
      name = trimmed(lower_case(json.text()));
    } else if (json.key() == "unit" && kind == JsonKind::String) {
      unit = json.text();
    } else if (json.key() != "value" || name.value_or("time") != "time") {
      json.skip();
    } else if (kind == JsonKind::Array) {
      measured.read_samples(json);
      measured.time = measured.samples.median_us;
    } else {
      measured.read_time(json);
    }
  }
  if (name != "time") return;
  entry.time = measured.time;
  entry.time_unit_us = microseconds_in(json, unit);
  entry.status = measured.status;
  entry.message = std::move(measured.message);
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
RunNames read_t4_run_names(JsonReader& json) {
  RunNames names;
  json.read_object({
      {"gpu", [&] { names.gpu = json.text(); }},
      {"kernel", [&] { names.kernel = json.text(); }},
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

ExternalEntry read_t4_result(JsonReader& json, RunNames& run_names) {
  ExternalEntry entry;
  std::optional<Config> config;
  std::string invalidity;
  json.read_object({
      {"configuration", [&] { config = read_t4_config(json); }},
      {"times", [&] { read_t4_times(json, entry); }},
      {"invalidity", [&] { invalidity = read_t4_invalidity(json); }},
      {"measurements",
       [&] {
         for (json.enter_array(); json.next_element();) read_t4_measurement(json, entry);
       }},
      {"timestamp", [&] { entry.read_timestamp(json); }},
      {"warptune", [&] { run_names = read_t4_run_names(json); }},
  });
  if (!config) json.refuse("the T4 result that ends here has no 'configuration'");
  if (invalidity.empty()) json.refuse("the T4 result that ends here has no 'invalidity'");
  entry.config = *config;  // Copying drops the spare capacity, which saves memory in large files.
  if (invalidity != "correct") {
    // "runtime" covers both a refused launch and a crash, which the measurement may tell apart.
    const bool crashed = entry.status == Status::Crashed && invalidity == "runtime";
    std::string detail = std::move(entry.message);
    entry.fail(crashed ? "crashed" : invalidity);
    if (!detail.empty()) entry.message = std::move(detail);
  }
  return entry;
}

class T4Reader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    return json.read_member({
        {"results", [&] { read_results(json); }},
        {"metadata", [&] { read_metadata(json); }},
        {"schema_version", [&] { note_version(to_text(json.value())); }},
    });
  }

  Recording finish() override {
    recording_.format = RecordingFormat::T4;
    if (unit_us_ == 0) unit_us_ = first_measurement_unit_us_;
    if (unit_us_ == 0) {
      unit_us_ = 1e3;
      recording_.note("it names no unit of time, and was read in milliseconds");
    }
    if (entries_.size() <= 1) {
      if (!entries_.empty()) recording_.names = entries_.begin()->first;
      add_external_run(recording_, std::move(entries_[recording_.names]), unit_us_);
      return std::move(recording_);
    }
    for (auto& [run_names, entries] : entries_) {
      if (!run_names.gpu || !run_names.kernel)
        throw InputError("only some of its results name their GPU and kernel");
      Recording part{.names = run_names};
      add_external_run(part, std::move(entries), unit_us_);
      recording_.runs.push_back(std::move(part.runs.front()));
    }
    return std::move(recording_);
  }

 private:
  void read_results(JsonReader& json) {
    has_results = true;
    for (json.enter_array(); json.next_element();) {
      RunNames run_names;
      ExternalEntry entry = read_t4_result(json, run_names);
      if (first_measurement_unit_us_ == 0) first_measurement_unit_us_ = entry.time_unit_us;
      entries_[run_names].push_back(std::move(entry));
    }
  }

  void read_metadata(JsonReader& json) {
    if (json.peek() != JsonKind::Object) return json.skip();
    json.read_object({{"timeunit", [&] { unit_us_ = microseconds_in(json, json.text()); }}});
  }

  void note_version(const std::string& version) {
    if (!(version + ".").starts_with("1."))
      recording_.note("its schema version is {}, and it was read as 1.0.0", version);
  }

  Recording recording_;
  std::map<RunNames, std::vector<ExternalEntry>> entries_;
  double unit_us_ = 0, first_measurement_unit_us_ = 0;
};

}  // namespace

std::unique_ptr<FormatReader> t4_reader() { return std::make_unique<T4Reader>(); }

}  // namespace warptune
