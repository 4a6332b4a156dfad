#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/prefer.hpp"
#include "db/base/transformed.hpp"
#include "db/base/utf8.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/legality.hpp"
#include "db/spec/load/load.hpp"
#include "reports/data/study_reader.hpp"
#include "reports/explain/explanation.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/tuning/recorded_calls.hpp"
#include "tuner/tuning/tune.hpp"

namespace warptune {
namespace {

using reports::Figures;
using reports::Study;

struct ExplainOptions : CommonOptions {
  std::vector<std::string> kernel;  ///< Exactly one name or spec file.
  std::string size, gpu;
  std::vector<std::string> configs;
  std::optional<CacheMode> cache;
  bool only_stored = false;
};

class Explainer {
 public:
  explicit Explainer(const ExplainOptions& options) : options_(options) {
    if (options.configs.size() > 2) throw InputError("--config can be given once or twice");
    if (names_a_spec(name_)) name_ = (spec_ = std::make_shared<const Spec>(load_spec(name_)))->name;
    try {
      if (!options.only_stored) devices_ = list_devices();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): stored figures need no GPU.
    }
  }

  /// Returns one study for each GPU, or only that of this machine's GPU.
  std::vector<Study> chosen_studies() const {
    RunFilter filter{.kernels = {name_}};
    if (!options_.gpu.empty()) filter.gpus = {options_.gpu};
    if (!options_.size.empty()) filter.sizes = {options_.size};
    reports::StudyReader reader(paths_);
    filter.check(reader.runs());
    std::vector<Study> studies = reader.studies(filter);
    std::erase_if(studies, [&](const Study& each) {
      return !each.best || each.run.cache != options_.cache.value_or(each.run.cache);
    });
    if (studies.empty())
      throw InputError(fmt::format("no candidate of {} has a time there; tune it first", name_));
    if (options_.gpu.empty())
      prefer(studies, [&](const Study& each) { return device_for(each).has_value(); });
    prefer(studies, [](const Study& each) { return !each.run.sampled; });
    prefer(studies, [&](const Study& each) { return each.spec && is_the_named_size(each); });
    prefer(studies, [](const Study& each) { return each.run.cache == CacheMode::Cold; });
    prefer(studies, [](const Study& each) { return each.run.objective == Objective::Time; });
    return studies;
  }

  /// Measures what is missing, if this machine can. That may replace `study`.
  reports::Explanation explain(Study& study) {
    std::vector<Config> untimed;
    for (const std::string& text : options_.configs) {
      const Config config = parse_config(study, text);
      if (!study.candidates.find(config)) untimed.push_back(config);
    }
    std::optional<TuneOptions> tuning = tuning_for(study);
    if (!untimed.empty() && tuning) time(untimed, *tuning, study);
    std::vector<Figures> compared =
        options_.configs.empty() ? reports::usual_figures(study) : named_figures(study);
    if (tuning && may_have_counters_) add_counters(compared, *tuning, study);
    if (!tuning && compared.front().counters.empty())
      hooks_.on_note("no hardware counters are stored there; on that GPU, this command reads them");
    return reports::explain(study, std::move(compared));
  }

 private:
  bool is_the_named_size(const Study& study) const try {
    return study.run.problem ==
           (options_.size.empty() ? default_problem(*study.spec) : parse_problem(options_.size, *study.spec));
  } catch (const InputError&) {
    return false;
  }

  std::optional<int> device_for(const Study& study) const {
    const auto device = std::ranges::find(devices_, study.run.gpu, &DeviceInfo::gpu);
    return device != devices_.end() && device->origin == study.run.origin ? std::optional(device->ordinal)
                                                                          : std::nullopt;
  }

  /// Returns nothing unless this machine has the study's GPU and its very code.
  std::optional<TuneOptions> tuning_for(const Study& study) {
    const std::optional<int> device = device_for(study);
    if (!device || !study.spec || lacks_rule(*study.spec)) return std::nullopt;
    if (!spec_) spec_ = std::make_shared<const Spec>(spec_of_calls({name_}, paths_));
    if (fingerprint(*spec_) != study.run.fingerprint) return std::nullopt;
    TuneOptions tuning{.spec = spec_,
                       .settings = {.cache = study.run.cache, .compare = !study.run.caveats.unverified},
                       .device = *device,
                       .use_mpi = false,
                       .database = options_.database};
    if (study.run.problem != Problem{}) tuning.sizes = {to_text(study.run.problem)};
    return tuning;
  }

  static Config parse_config(const Study& study, const std::string& text) {
    if (text == "winner") return study.candidates.config(study.best.value());
    if (!study.spec) return parse_bindings(text);
    const Spec& spec = *study.spec;
    const auto variant = std::ranges::find(spec.variants, text, &Variant::name);
    if (variant != spec.variants.end()) return variant->config;
    Config config = default_config(spec);
    for (const auto& [name, value] :
         text == "default" ? Bindings{} : checked_pins(spec, parse_bindings(text)))
      config.set(name, value);
    if (const auto rule = lacks_rule(spec)
                              ? std::nullopt
                              : broken_rule(spec, make_scope(spec, study.run.gpu, study.run.problem, config)))
      throw InputError(fmt::format("--config {}: {}", text, *rule));
    return config;
  }

  void time(const std::vector<Config>& configs, TuneOptions tuning, Study& study) const {
    tuning.only = configs;
    const TuneResult result = tune(tuning, hooks_).value();
    if (!result.errors.empty()) std::rethrow_exception(result.errors.front());
    for (Study& renewed : reports::StudyReader(paths_).studies({.kernels = {name_}})) {
      if (reports::study_key(renewed.run) == reports::study_key(study.run) && renewed.best)
        study = std::move(renewed);
    }
  }

  std::vector<Figures> named_figures(const Study& study) const {
    std::vector<std::string> names = options_.configs;
    if (names.size() == 1 && names[0] != "winner") names.emplace(names.begin(), "winner");
    std::vector<Figures> all = transformed(names, [&](const std::string& name) {
      const std::optional<std::size_t> row = study.candidates.find(parse_config(study, name));
      if (!row)
        throw InputError(
            fmt::format("{} has no stored time on {}, and cannot be timed here", name, study.gpu_label));
      if (!study.candidates[*row].timed())
        throw InputError(fmt::format("{} failed: {}", name, study.candidates.message(*row)));
      return reports::figures_of(study, *row, name);
    });
    std::ranges::stable_sort(all, {}, &Figures::time_us);
    return all;
  }

  void add_counters(std::vector<Figures>& compared, const TuneOptions& tuning, const Study& study) try {
    std::vector<Config> missing;
    for (const Figures& each : compared) {
      if (each.counters.empty()) missing.push_back(each.config);
    }
    if (missing.empty()) return;
    const std::vector<Profile> profiles = profile(tuning, missing, hooks_);
    may_have_counters_ = !profiles.empty();
    for (const Profile& each : profiles)
      std::ranges::find(compared, each.config, &Figures::config)->counters = each.counters;
    if (!profiles.empty() && !study.shipped) open_for_writing(paths_).add_profiles(study.run.id, profiles);
  } catch (const Error& error) {
    hooks_.on_note(fmt::format("the counters could not be read and stored: {}", error.what()));
  }

  const ExplainOptions& options_;
  const DatabasePaths paths_ = database_paths(options_.database);
  std::string name_ = options_.kernel.front();
  std::shared_ptr<const Spec> spec_;
  std::vector<DeviceInfo> devices_;
  bool may_have_counters_ = true;
  const TuneHooks hooks_ = without_repeated_notes(
      {.on_note = [](const std::string& text) { print_message("warptune: " + text); }});
};

void print_explanation(const Study& study, const reports::Explanation& explanation) {
  print_line(title(study));
  for (const reports::Mark& mark : marks(study))
    print_line(fmt::format("{}: {}", mark.name, mark.explanation));
  print_line("");
  for (const reports::Finding& finding : explanation.findings) print_line(finding.text);
  print_line("");
  std::vector<std::string> headings{""};
  for (const Figures& each : explanation.compared) headings.push_back('>' + each.name);
  Table table(headings);
  for (std::vector<std::string>& row : figures_table(explanation.compared, study)) table.add(std::move(row));
  table.print();
  print_line("");
  for (const Figures& each : explanation.compared) {
    if (each.name != each.changes && each.name != "default")
      print_line(fmt::format("{}: {}", each.name, each.changes.empty() ? "the default" : each.changes));
  }
}

ExitStatus run_explain(const ExplainOptions& options) {
  Explainer explainer(options);
  Json all = Json::array();
  for (Study& study : explainer.chosen_studies()) {
    const reports::Explanation explanation = explainer.explain(study);
    if (!options.json && !all.empty()) print_line("");
    all.push_back(Json::parse(replace_invalid_utf8(explanation_json(study, explanation).text(), "?")));
    if (!options.json) print_explanation(study, explanation);
  }
  if (options.json) print_json({{"explanations", all}});
  return ExitStatus::Done;
}

}  // namespace

Subcommand explain_command() {
  Subcommand command("explain", "Say why the winner wins, and what still holds it back", R"(
Compares the winner with the default and the spec's variants. On the GPU that they were tuned on, it
first reads and stores their hardware counters, if those are missing.

Examples:
  warptune explain transpose
  warptune explain transpose --size 8191x8193 --gpu H100 --json
  warptune explain my.json --config PAD=0 --config PAD=1)");
  ExplainOptions& options = command.bind(run_explain);
  command.positionals("KERNEL", options.kernel, 1, 1, "A kernel's name, or a spec file");
  command.option("--size", "SIZE", options.size,
                 "A tuned size (default: the kernel's default size, else all)");
  command.option("--gpu", "NAME", options.gpu,
                 "A GPU's name, or a part of it (default: this machine's, else all)", trimmed);
  command.repeated_option(
      "--config", "P=V,...", options.configs,
      "Compare this change of the default with the winner or with a second one; also a variant's name");
  command.option("--cache", "MODE", options.cache, "cold or warm, where both were tuned",
                 parse_name<CacheMode>);
  command.flag("--stored", options.only_stored, "Use only what is stored, and no GPU");
  return command;
}

}  // namespace warptune
