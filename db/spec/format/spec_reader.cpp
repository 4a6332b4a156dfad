#include "db/spec/format/spec_reader.hpp"

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/spec/format/read_arguments.hpp"
#include "db/spec/format/read_launches.hpp"
#include "db/spec/format/read_space.hpp"
#include "db/spec/format/source_folder.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

class SpecReader {
 public:
  SpecReader(const Field& root, const SpecFolder* folder) : root_(root) {
    if (folder != nullptr) sources_.emplace(folder_.emplace(root, *folder));
  }

  Spec read(const std::string& default_name) && {
    root_.allow_only(spec_keys::spec);
    spec_.name = root_.find("name") ? read_kernel_name(root_.at("name")) : default_name;
    spec_.description = root_.text_or("description");
    read_space(root_, spec_, names_);
    if (const auto field = root_.find("compiler"))
      spec_.compiler = static_cast<Compiler>(field->choice(spec_keys::compilers));
    prepare_sources();
    spec_.options = options_of(root_);
    spec_.source = source(root_.at("source"));
    spec_.arguments = read_arguments(root_, names_, sources_ ? &*sources_ : nullptr);
    read_job();
    read_macros();
    read_baselines();
    read_reference();
    read_traffic();
    read_search();
    read_guesses();
    if (sources_) spec_.files = sources_->take_files();
    return std::move(spec_);
  }

 private:
  std::string source(const Field& path) { return sources_ ? sources_->add_source(path) : path.text(); }

  void prepare_sources() {
    if (!sources_) return;
    for (const Field& dir : root_.items_of("include_dirs")) sources_->add_include_dir(dir.text());
    for (const Field& parameter : root_.members_of("parameters")) {
      const auto overrides = parameter.is(JsonKind::Object) ? parameter.find("override") : std::nullopt;
      if (overrides && overrides->flag()) sources_->disable_define(parameter.key());
    }
  }

  std::vector<TextTemplate> options_of(const Field& owner) {
    const std::vector<Field> fields = owner.items_of("options");
    if (!sources_)
      return transformed(fields, [&](const Field& field) { return names_.read_template(field); });
    std::vector<TextTemplate> options;
    for (const auto& [field, text] : sources_->take_options(fields))
      options.push_back(text == field.text() ? names_.read_template(field)
                                             : TextTemplate{text, field.place()});
    return options;
  }

  void read_job() {
    // Only the launches may use the computed names.
    NameTable for_other_keys = names_;
    if (root_.find("computed")) spec_.computed.emplace();
    for (const Field& field : root_.items_of("computed")) {
      names_.declare(field, field.text(), true);
      spec_.computed->push_back(field.text());
    }
    spec_.setup = launches_.list(root_, "setup");
    spec_.launches = launches_.required(root_);
    spec_.finish = launches_.list(root_, "finish");
    names_ = std::move(for_other_keys);
  }

  void read_macros() {
    for (const Field& field : root_.members_of("defines")) {
      const auto parameter = std::ranges::find(spec_.parameters, field.key(), &Parameter::name);
      if (parameter != spec_.parameters.end() && parameter->macro)
        field.fail("a parameter already defines this macro");
      if (!is_expression_name(field.key())) field.fail("'{}' cannot be a macro's name", field.key());
      if (sources_) check_macro_is_free(field, {field.key()}, *sources_);
      spec_.defines.push_back({field.key(), names_.read(field)});
    }
    if (!sources_) return;
    const std::vector<Field> fields = root_.members_of("parameters");
    for (std::size_t i = 0; i < fields.size(); ++i) {
      Parameter& parameter = spec_.parameters[i];
      const bool stated = fields[i].is(JsonKind::Object) && fields[i].find("macro");
      if (!stated && is_template_argument(parameter.name)) parameter.macro = false;
      if (parameter.macro) check_macro_is_free(fields[i], parameter, *sources_);
    }
  }

  bool is_template_argument(const std::string& name) const {
    const auto passes_it = [&](const Launch& launch) {
      return std::ranges::count(launch.kernel.names(), name) > 0;
    };
    return sources_->is_template_parameter(name) &&
           (std::ranges::any_of(spec_.launches, passes_it) || std::ranges::any_of(spec_.setup, passes_it) ||
            std::ranges::any_of(spec_.finish, passes_it));
  }

  /// Reads the keys that a baseline and a reference share. A text stands for a function of the spec's source.
  Baseline other_code(const Field& field, std::string name) {
    if (field.is(JsonKind::String)) return {std::move(name), spec_.source, {}, {launches_.function(field)}};
    std::vector<TextTemplate> options = options_of(field);
    return {std::move(name), field.find("source") ? source(field.at("source")) : spec_.source,
            std::move(options), launches_.required(field)};
  }

  void read_baselines() {
    const std::optional<Field> all = root_.find("baselines");
    if (!all) return;
    const bool is_named = all->is(JsonKind::Object);
    for (const Field& field : is_named ? all->members() : all->items()) {
      if (!field.is(JsonKind::String)) field.allow_only(spec_keys::baseline);
      const std::string name = is_named ? field.key()
                               : field.is(JsonKind::String)
                                   ? field.text()
                                   : field.text_or("name", field.text_or("function"));
      if (name.empty() || std::ranges::count(spec_.baselines, name, &Baseline::name) != 0)
        field.fail("each baseline needs a name of its own");
      spec_.baselines.push_back(other_code(field, name));
    }
  }

  static Reference reference_from(Baseline code, std::vector<Launch> initialize) {
    return {Reference::Kind::Kernel, std::move(code.source), std::move(initialize), std::move(code.launches),
            std::move(code.options)};
  }

  void read_reference() {
    const auto compared = std::ranges::count_if(spec_.arguments, is_compared, &Argument::role);
    const auto from_files =
        std::ranges::count_if(spec_.arguments, [](const Argument& each) { return !each.expected.empty(); });
    Reference& reference = spec_.reference;
    const auto field = root_.find("reference");
    if (!field) {
      reference.kind = from_files == compared ? Reference::Kind::Files : Reference::Kind::Default;
    } else if (field->is(JsonKind::String)) {
      const auto baseline = std::ranges::find(spec_.baselines, field->text(), &Baseline::name);
      reference =
          baseline != spec_.baselines.end()
              ? reference_from(*baseline, {})
              : Reference{static_cast<Reference::Kind>(1 + field->choice(spec_keys::reference_words))};
    } else {
      field->allow_only(spec_keys::reference);
      reference = reference_from(other_code(*field, ""), launches_.list(*field, "initialize"));
    }
    if (reference.kind == Reference::Kind::Files && from_files != compared)
      field->fail("every output needs an 'expected' file");
    if (reference.kind == Reference::Kind::None && from_files > 0)
      field->fail("the 'expected' files would be ignored");
    if (reference.kind != Reference::Kind::None && compared == 0) {
      root_.at("arguments")
          .fail(
              R"(no argument is an output or inout, so nothing can be verified; say "reference": "none" if that is meant)");
    }
  }

  void read_traffic() {
    if (const auto field = root_.find("bytes"))
      spec_.bytes = names_.read_number(*field, AllowedNames::Problem);
    if (const auto field = root_.find("flops"))
      spec_.flops = names_.read_number(*field, AllowedNames::Problem);
    if (const auto field = root_.find("ceiling")) spec_.ceiling = field->flag();
    if (const auto field = root_.find("traffic")) {
      spec_.traffic = names_.read_template(*field, AllowedNames::Problem);
      if (spec_.traffic.names().empty()) field->choice(spec_keys::traffic_words);
    }
  }

  void read_search() {
    const auto search = root_.find("search");
    if (!search) return;
    search->allow_only(spec_keys::search);
    spec_.strategy = search->text_or("strategy");
    if (const auto field = search->find("budget_s")) spec_.budget_s = field->positive_number();
    if (const auto field = search->find("max_evals")) spec_.max_evals = field->integer(1);
    if (const auto field = search->find("sample_when"))
      spec_.sample_when = names_.read(*field, AllowedNames::Problem);
    if (const auto field = search->find("range_weight")) spec_.range_weight = field->positive_number();
  }

  void read_guesses(const Field& owner, const std::string& place) {
    if (!owner.is(JsonKind::Object)) return;
    for (const Field& key : owner.items_of("guessed"))
      spec_.guesses.push_back(fmt::format("'{}'{}", key.text(), place));
    for (const Field& member : owner.items_of("fields")) {
      if (member.is(JsonKind::Object)) read_guesses(member, " of " + member.text_or("name"));
    }
  }

  void read_guesses() {
    read_guesses(root_, "");
    for (const Field& field : root_.items_of("arguments"))
      read_guesses(field, " of " + field.text_or("name"));
    for (const Field& field : root_.items_of("launches")) read_guesses(field, " of the launch");
  }

  const Field& root_;
  std::optional<SourceFolder> folder_;
  std::optional<SourceGatherer> sources_;
  NameTable names_;
  Spec spec_;
  const LaunchReader launches_{spec_.arguments, names_};
};

}  // namespace

Spec read_spec(const Field& root, const std::string& default_name, const SpecFolder* folder) {
  return SpecReader{root, folder}.read(default_name);
}

std::string read_kernel_name(const Field& field) {
  const std::string& name = field.text();
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7F; };
  if (name.empty() || name.size() > max_kernel_name_bytes || std::ranges::any_of(name, is_control))
    field.fail("a kernel's name is one line of 1 to {} bytes", max_kernel_name_bytes);
  return name;
}

void check_macro_is_free(const Field& where, const Parameter& macro, const SourceGatherer& sources) {
  const std::optional<SourceGatherer::Define> own = sources.overriding_define(macro.name);
  if (!own || (macro.values.size() == 1 && to_text(macro.values[0]) == own->replacement)) return;
  where.fail(
      "{0} defines {1} itself, which would override the spec; put that line between '#ifndef {1}' and "
      "'#endif'{2}",
      own->place, macro.name, macro.values.empty() ? "" : R"(, or give the parameter "override": true)");
}

}  // namespace warptune
