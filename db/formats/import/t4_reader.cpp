#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

/// Microseconds in a unit of time; zero for an empty name.
double microseconds_in(const JsonReader& json, const std::string& unit) {
  constexpr std::array<std::pair<std::string_view, double>, 13> units{{{"", 0},
                                                                       {"s", 1e6},
                                                                       {"sec", 1e6},
                                                                       {"second", 1e6},
                                                                       {"ms", 1e3},
                                                                       {"millisecond", 1e3},
                                                                       {"milisecond", 1e3},
                                                                       {"us", 1},
                                                                       {"µs", 1},
                                                                       {"μs", 1},
                                                                       {"microsecond", 1},
                                                                       {"ns", 1e-3},
                                                                       {"nanosecond", 1e-3}}};
  std::string name = lower_case(unit);
  if (name.ends_with("seconds")) name.pop_back();
  for (const auto& [known, us] : units) {
    if (name == known) return us;
  }
  json.refuse(fmt::format("unknown unit of time '{}'; the known ones are s, ms, us and ns", unit));
}

void read_t4_times(JsonReader& json, ExternalEntry& entry) {
  for (json.enter_object(); json.next_key();) {
    const std::string_view key = json.key();
    if (key == "runtimes") {
      entry.read_samples(json);
    } else if (key == "compilation" || key == "compilation_time") {
      entry.compile = json.number();
    } else if (key == "benchmark") {
      entry.measure = json.number();
    } else if (key == "validation") {
      entry.verify = json.number();
    } else {
      json.skip();
    }
  }
}

/// Takes the time, or why there is none, from the measurement named "time", and passes over the others.
void read_t4_measurement(JsonReader& json, ExternalEntry& entry) {
  std::optional<std::string> name;
  std::string unit;
  ExternalEntry measured;
  for (json.enter_object(); json.next_key();) {
    const JsonReader::Kind kind = json.peek();
    if (json.key() == "name") {
      name = trimmed(lower_case(json.text()));
    } else if (json.key() == "unit" && kind == JsonReader::Kind::String) {
      unit = json.text();
    } else if (json.key() != "value" || name.value_or("time") != "time") {
      json.skip();
    } else if (kind == JsonReader::Kind::Array) {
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
  if (std::ranges::find(known, invalidity) == known.end()) {
    json.refuse(fmt::format("unknown invalidity '{}'{}", invalidity, suggestion(invalidity, known)));
  }
  return invalidity;
}

/// T4 has no place for what a result is of, so our export adds the key "warptune".
RunNames read_t4_subject(JsonReader& json) {
  RunNames names;
  for (json.enter_object(); json.next_key();) {
    if (json.key() == "gpu") {
      names.gpu = json.text();
    } else if (json.key() == "kernel") {
      names.kernel = json.text();
    } else if (json.key() == "size") {
      const std::string size = json.text();
      names.problem = json.located([&] { return parse_problem(size); });
    } else if (json.key() == "origin") {
      const std::string origin = json.text();
      if (origin != name_of(Origin::Measured))
        names.origin = json.located([&] { return parse_name<Origin>(origin); });
    } else {
      json.skip();
    }
  }
  return names;
}

ExternalEntry read_t4_result(JsonReader& json, RunNames& subject) {
  ExternalEntry entry;
  std::optional<Config> config;
  std::string invalidity;
  for (json.enter_object(); json.next_key();) {
    const std::string_view key = json.key();
    if (key == "configuration") {
      config.emplace();
      for (json.enter_object(); json.next_key();) config->set(json.key(), read_external_value(json));
    } else if (key == "times") {
      read_t4_times(json, entry);
    } else if (key == "invalidity") {
      invalidity = read_t4_invalidity(json);
    } else if (key == "measurements") {
      for (json.enter_array(); json.next_element();) read_t4_measurement(json, entry);
    } else if (key == "timestamp") {
      entry.read_timestamp(json);
    } else if (key == "warptune") {
      subject = read_t4_subject(json);
    } else {
      json.skip();
    }
  }
  if (!config) json.refuse("the T4 result that ends here has no 'configuration'");
  if (invalidity.empty()) json.refuse("the T4 result that ends here has no 'invalidity'");
  entry.config = *config;  // A copy has no spare capacity, which counts over a million results.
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
    if (json.key() == "results") {
      read_results(json);
    } else if (json.key() == "metadata" && json.peek() == JsonReader::Kind::Object) {
      read_metadata(json);
    } else if (json.key() == "schema_version") {
      const std::string version = to_text(json.value());
      if (!(version + ".").starts_with("1.")) {
        recording_.notes.push_back(
            fmt::format("its schema version is {}, and it was read as 1.0.0", version));
      }
    } else {
      return false;
    }
    return true;
  }

  bool has_results() const override { return has_results_; }

  Recording finish() override {
    recording_.format = RecordingFormat::T4;
    if (unit_us_ == 0) unit_us_ = first_measurement_unit_us_;
    if (unit_us_ == 0) {
      unit_us_ = 1e3;
      recording_.notes.emplace_back("it names no unit of time, and was read in milliseconds");
    }
    if (entries_.size() <= 1) {
      auto only = entries_.empty() ? std::vector<ExternalEntry>{} : std::move(entries_.begin()->second);
      if (!entries_.empty()) recording_.names = entries_.begin()->first;
      add_external_run(recording_, std::move(only), unit_us_);
      return std::move(recording_);
    }
    for (auto& [subject, entries] : entries_) {
      if (!subject.gpu || !subject.kernel)
        throw InputError("only some of its results name their GPU and kernel");
      Recording part{.names = subject};
      add_external_run(part, std::move(entries), unit_us_);
      recording_.runs.push_back(std::move(part.runs.front()));
    }
    return std::move(recording_);
  }

 private:
  void read_results(JsonReader& json) {
    has_results_ = true;
    for (json.enter_array(); json.next_element();) {
      RunNames subject;
      ExternalEntry entry = read_t4_result(json, subject);
      if (first_measurement_unit_us_ == 0) first_measurement_unit_us_ = entry.time_unit_us;
      entries_[subject].push_back(std::move(entry));
    }
  }

  void read_metadata(JsonReader& json) {
    for (json.enter_object(); json.next_key();) {
      if (json.key() == "timeunit") {
        unit_us_ = microseconds_in(json, json.text());
      } else {
        json.skip();
      }
    }
  }

  Recording recording_;
  std::map<RunNames, std::vector<ExternalEntry>> entries_;
  double unit_us_ = 0, first_measurement_unit_us_ = 0;
  bool has_results_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> t4_reader() { return std::make_unique<T4Reader>(); }

}  // namespace warptune
