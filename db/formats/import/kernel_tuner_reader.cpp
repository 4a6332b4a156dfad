#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

std::optional<std::string> read_optional_name(JsonReader& json) {
  if (json.peek() == JsonReader::Kind::Null) {
    json.skip();
    return std::nullopt;
  }
  std::string name(trimmed(json.text()));
  return name.empty() ? std::nullopt : std::optional(std::move(name));
}

class KernelTunerReader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    const std::string_view key = json.key();
    if (key == "device_name") {
      recording_.names.gpu = read_optional_name(json);
    } else if (key == "kernel_name") {
      recording_.names.kernel = read_optional_name(json);
    } else if (key == "problem_size") {
      read_problem(json);
    } else if (key == "tune_params_keys") {
      for (json.enter_array(); json.next_element();) add_parameter(json, json.text());
    } else if (key == "tune_params") {
      read_parameters(json);
    } else if (key == "objective") {
      const std::string objective = read_optional_name(json).value_or("time");
      if (objective != "time") {
        recording_.notes.push_back(
            fmt::format("it was tuned for '{}', and is ranked by time here", objective));
      }
    } else if (key == "cache") {
      read_cache(json);
    } else {
      return false;
    }
    return true;
  }

  bool has_results() const override { return has_cache_; }

  Recording finish() override {
    if (parameters_.empty()) throw InputError("this Kernel Tuner cache has no 'tune_params_keys'");
    for (std::size_t i = 0; i < entries_.size(); ++i) keep_parameters_only(entries_[i].config, i);
    recording_.format = RecordingFormat::KernelTuner;
    add_external_run(recording_, std::move(entries_), 1e3);
    return std::move(recording_);
  }

 private:
  void add_parameter(const JsonReader& json, std::string_view name) {
    parameters_.set(name, false);
    if (parameters_.size() > JsonReader::max_unique_keys) {
      json.refuse(fmt::format("more than the limit of {} parameters", JsonReader::max_unique_keys));
    }
  }

  void read_parameters(JsonReader& json) {
    for (json.enter_object(); json.next_key();) {
      add_parameter(json, json.key());
      auto& values = recording_.parameters.emplace_back(json.key(), std::vector<Value>{}).second;
      for (json.enter_array(); json.next_element();) values.push_back(read_external_value(json));
    }
  }

  /// Kernel Tuner also takes functions and expressions as sizes, which tell us nothing.
  void read_problem(JsonReader& json) {
    std::string size;
    bool known = true;
    const auto read_dimension = [&] {
      const double extent = as_number(read_external_value(json)).value_or(0);
      known = known && extent >= 1 && extent < 0x1p63 && extent == std::floor(extent);
      if (known) size += fmt::format("{}{:.0f}", size.empty() ? "" : "x", extent);
    };
    if (json.peek() == JsonReader::Kind::Array) {
      for (json.enter_array(); json.next_element();) read_dimension();
    } else {
      read_dimension();
    }
    if (known && !size.empty()) recording_.names.problem = json.located([&] { return parse_problem(size); });
  }

  void read_cache(JsonReader& json) {
    has_cache_ = true;
    json.enter_object(JsonReader::Keys::Unchecked);
    json.allow_open_end();
    while (json.next_key()) entries_.push_back(read_entry(json));
  }

  ExternalEntry read_entry(JsonReader& json) const {
    ExternalEntry entry{.config = parameters_};
    std::size_t parameters_seen = 0;
    const std::string name(json.key());
    for (json.enter_object(); json.next_key();) {
      const std::string_view key = json.key();
      if (parameters_.find(key) != nullptr) {
        entry.config.set(key, read_external_value(json));
        ++parameters_seen;
      } else if (key == "time") {
        entry.read_time(json);
      } else if (key == "times") {
        entry.read_samples(json);
      } else if (key == "compile_time") {
        entry.compile = json.number();
      } else if (key == "benchmark_time") {
        entry.measure = json.number();
      } else if (key == "verification_time") {
        entry.verify = json.number();
      } else if (key == "timestamp") {
        entry.read_timestamp(json);
      } else {
        read_other(json, entry);
      }
    }
    if (parameters_seen < parameters_.size()) {
      json.refuse(fmt::format("the entry '{}' has only {} of the {} parameters in 'tune_params_keys'", name,
                              parameters_seen, parameters_.size()));
    }
    return entry;
  }

  /// A failure stands in `__error__`, or in place of whichever metric was the objective.
  void read_other(JsonReader& json, ExternalEntry& entry) const {
    const JsonReader::Kind kind = json.peek();
    if (kind == JsonReader::Kind::String) {
      std::string text = json.text();
      if (json.key() == "__error__" ? !text.empty()
                                    : text.ends_with("FailedConfig") || text == "InvalidConfig") {
        entry.fail(std::move(text));
      } else if (parameters_.empty()) {
        entry.config.set(json.key(), unquoted(std::move(text)));
      }
    } else if (parameters_.empty() && kind == JsonReader::Kind::Number) {
      if (const auto value = json.finite_value()) entry.config.set(json.key(), *value);
    } else if (parameters_.empty() && kind == JsonReader::Kind::Boolean) {
      entry.config.set(json.key(), json.boolean());
    } else {
      json.skip();
    }
  }

  /// In a file with sorted keys, the entries come before the parameters' names, and so hold metrics too.
  void keep_parameters_only(Config& config, std::size_t position) const {
    if (std::ranges::equal(config, parameters_, {}, &Config::Entry::first, &Config::Entry::first)) return;
    Config kept = parameters_;
    for (const auto& [name, unused] : parameters_) {
      const Value* value = config.find(name);
      if (value == nullptr) {
        throw InputError(fmt::format("entry {} of the cache lacks the parameter '{}'", position + 1, name));
      }
      kept.set(name, *value);
    }
    config = std::move(kept);
  }

  Recording recording_;
  Config parameters_;  ///< Only the names matter.
  std::vector<ExternalEntry> entries_;
  bool has_cache_ = false;
};

}  // namespace

std::unique_ptr<FormatReader> kernel_tuner_reader() { return std::make_unique<KernelTunerReader>(); }

}  // namespace warptune
