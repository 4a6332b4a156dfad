#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

class KernelTunerReader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    return json.read_member({
        {"device_name", [&] { names_.gpu = read_optional_name(json); }},
        {"kernel_name", [&] { names_.kernel = read_optional_name(json); }},
        {"problem_size", [&] { names_.problem = read_external_size(json); }},
        {"tune_params_keys", [&] { read_parameter_keys(json); }},
        {"tune_params", [&] { read_parameters(json); }},
        {"objective", [&] { read_objectives(json); }},
        {"cache", [&] { read_cache(json); }},
    });
  }

  Recording finish() override {
    if (parameters_.empty()) throw InputError("this Kernel Tuner cache has no 'tune_params_keys'");
    for (std::size_t i = 0; i < entries_.size(); ++i) keep_parameters_only(entries_[i].config, i);
    recording_.format = RecordingFormat::KernelTuner;
    EntriesByRun entries;
    entries[names_] = std::move(entries_);
    add_external_runs(recording_, std::move(entries), 1e3, std::move(floats_));
    return std::move(recording_);
  }

 private:
  void add_parameter(const JsonReader& json, std::string_view name) {
    parameters_.set(name, false);
    if (parameters_.size() > JsonReader::max_unique_keys)
      json.refuse("more than the limit of {} parameters", JsonReader::max_unique_keys);
  }

  void read_parameter_keys(JsonReader& json) {
    for (json.enter_array(); json.next_element();) add_parameter(json, json.text());
  }

  void read_parameters(JsonReader& json) {
    for (json.enter_object(); json.next_key();) {
      add_parameter(json, json.key());
      auto& [name, values] = recording_.parameters.emplace_back(json.key(), std::vector<Value>{});
      values = json.list(read_external_value);
      for (const Value& value : values) note_fraction(name, value, floats_);
    }
  }

  /// Reads one name, or the list of names that Kernel Tuner writes from 1.4.0 on.
  void read_objectives(JsonReader& json) {
    const std::string objectives = json.peek() == JsonKind::Array
                                       ? joined(json.list(&JsonReader::text), "' and '")
                                       : read_optional_name(json).value_or("");
    if (!objectives.empty() && objectives != "time")
      recording_.note("it was tuned for '{}', and is ranked by time here", objectives);
  }

  void read_cache(JsonReader& json) {
    has_results = true;
    json.enter_object(JsonReader::Keys::Unchecked);
    json.allow_open_end();
    while (json.next_key()) entries_.push_back(read_entry(json));
  }

  ExternalEntry read_entry(JsonReader& json) const {
    ExternalEntry entry{.config = parameters_};
    std::size_t parameters_seen = 0;
    const std::string name(json.key());
    const JsonReader::KeyReaders measurements{
        {"time", [&] { entry.read_time(json); }},
        {"times", [&] { entry.read_samples(json); }},
        {"compile_time", [&] { entry.compile = json.number(); }},
        {"benchmark_time", [&] { entry.measure = json.number(); }},
        {"verification_time", [&] { entry.verify = json.number(); }},
        {"timestamp", [&] { entry.read_timestamp(json); }},
    };
    for (json.enter_object(); json.next_key();) {
      if (parameters_.find(json.key()) != nullptr) {
        entry.config.set(json.key(), read_external_value(json));
        ++parameters_seen;
      } else if (!json.read_member(measurements)) {
        read_other(json, entry);
      }
    }
    if (parameters_seen < parameters_.size()) {
      json.refuse("the entry '{}' has only {} of the {} parameters in 'tune_params_keys'", name,
                  parameters_seen, parameters_.size());
    }
    return entry;
  }

  /// Reads a key that is not known in advance. A failure is named in `__error__`, or in place of the metric
  /// that was the objective.
  void read_other(JsonReader& json, ExternalEntry& entry) const {
    const JsonKind kind = json.peek();
    if (kind == JsonKind::String) {
      std::string text = json.text();
      if (json.key() == "__error__" ? !text.empty()
                                    : text.ends_with("FailedConfig") || text == "InvalidConfig") {
        entry.fail(std::move(text));
      } else if (parameters_.empty()) {
        entry.config.set(json.key(), unquoted(std::move(text)));
      }
    } else if (parameters_.empty() && kind == JsonKind::Number) {
      if (const auto value = json.finite_value()) entry.config.set(json.key(), *value);
    } else if (parameters_.empty() && kind == JsonKind::Boolean) {
      entry.config.set(json.key(), json.boolean());
    } else {
      json.skip();
    }
  }

  /// Removes metrics from a configuration. They get there if the file has sorted keys, because the entries
  /// then come before the parameters' names.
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
  RunNames names_;
  FloatParameters floats_;

  Config parameters_;  ///< Only the names matter.
  std::vector<ExternalEntry> entries_;
};

}  // namespace

std::unique_ptr<FormatReader> kernel_tuner_reader() { return std::make_unique<KernelTunerReader>(); }

}  // namespace warptune
