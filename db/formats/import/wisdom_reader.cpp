#include <memory>

#include "db/formats/import/external_run.hpp"
#include "db/formats/import/format_reader.hpp"

namespace warptune {
namespace {

/// Reads a wisdom file of Kernel Launcher. Its first line names the kernel and the parameters, and each other
/// line holds the time of one configuration on one GPU at one size.
class WisdomReader : public FormatReader {
 public:
  bool read_member(JsonReader& json) override {
    // Other formats may have keys with these names and other contents.
    const JsonKind kind = json.peek();
    if (json.key() == "tunable_parameters" && kind == JsonKind::Array) {
      parameters_ = read_parameter_names(json);
    } else if (json.key() == "key" && kind == JsonKind::String) {
      kernel_ = read_optional_name(json);
    } else if (json.key() == "version" && (kind == JsonKind::String || kind == JsonKind::Number)) {
      note_version(recording_, to_text(json.value()));
    } else {
      return false;
    }
    has_results = parameters_ && kernel_;
    return true;
  }

  void read_following_lines(JsonReader& json) override {
    while (json.next_document()) read_line(json);
  }

  Recording finish() override {
    recording_.format = RecordingFormat::Wisdom;
    add_external_runs(recording_, std::move(entries_), 1e3);
    return std::move(recording_);
  }

 private:
  Config read_config(JsonReader& json) const {
    const std::vector<Value> values = json.list(read_external_value);
    if (values.size() != parameters_->size())
      json.refuse("'config' has {} values for the {} 'tunable_parameters'", values.size(),
                  parameters_->size());
    Config config;
    for (std::size_t i = 0; i < values.size(); ++i) config.set((*parameters_)[i], values[i]);
    return config;
  }

  void read_line(JsonReader& json) {
    ExternalEntry entry;
    RunNames names{.kernel = kernel_};
    std::optional<Config> config;
    const auto read_environment = [&] {
      json.read_object({{"device_name", [&] { names.gpu = read_optional_name(json); }},
                        {"date", [&] { entry.read_timestamp(json); }}});
    };
    json.read_object({
        {"config", [&] { config = read_config(json); }},
        {"problem_size", [&] { names.problem = read_external_size(json); }},
        {"time", [&] { entry.read_time(json); }},
        {"environment", read_environment},
    });
    if (!config) json.refuse("this line of wisdom has no 'config'");
    if (!names.problem) json.refuse("this line of wisdom needs a 'problem_size' of positive whole numbers");
    if (!entry.time && entry.status == Status::Ok) json.refuse("this line of wisdom has no 'time'");
    entry.config = std::move(*config);
    entries_[names].push_back(std::move(entry));
  }

  Recording recording_;
  std::optional<std::vector<std::string>> parameters_;
  std::optional<std::string> kernel_;
  EntriesByRun entries_;
};

}  // namespace

std::unique_ptr<FormatReader> wisdom_reader() { return std::make_unique<WisdomReader>(); }

}  // namespace warptune
