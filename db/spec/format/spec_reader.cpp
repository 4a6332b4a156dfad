#include "db/spec/format/spec_reader.hpp"

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/spec/format/read_arguments.hpp"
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
    read_options();
    spec_.source = source(root_.at("source"));
    spec_.arguments = read_arguments(root_, names_, sources_ ? &*sources_ : nullptr);
    read_job();
    read_macros();
    read_reference();
    read_traffic();
    read_search();
    if (sources_) spec_.files = sources_->take_files();
    return std::move(spec_);
  }

 private:
  std::string source(const Field& path) { return sources_ ? sources_->add_source(path) : path.text(); }

  void read_options() {
    const std::vector<Field> options = root_.items_of("options");
    if (!sources_) {
      for (const Field& field : options) spec_.options.push_back(names_.read_template(field));
      return;
    }
    for (const Field& dir : root_.items_of("include_dirs")) sources_->add_include_dir(dir.text());
    for (const auto& [field, text] : sources_->take_options(options)) {
      spec_.options.push_back(text == field.text() ? names_.read_template(field)
                                                   : TextTemplate{text, field.place()});
    }
  }

  void read_job() {
    // Only the launches may use the computed names.
    NameTable for_other_keys = names_;
    if (root_.find("computed")) spec_.computed.emplace();
    for (const Field& field : root_.items_of("computed")) {
      names_.declare(field, field.text(), true);
      spec_.computed->push_back(field.text());
    }
    spec_.setup = launches(root_.items_of("setup"));
    spec_.launches = required_launches(root_);
    spec_.finish = launches(root_.items_of("finish"));
    names_ = std::move(for_other_keys);
  }

  void read_macros() {
    for (const Field& field : root_.members_of("defines")) {
      const auto parameter = std::ranges::find(spec_.parameters, field.key(), &Parameter::name);
      if (parameter != spec_.parameters.end() && parameter->macro)
        field.fail("a parameter already defines this macro");
      if (!is_expression_name(field.key())) field.fail("'{}' cannot be a macro's name", field.key());
      if (sources_) check_macro_is_free(field, field.key(), *sources_);
      spec_.defines.push_back({field.key(), names_.read(field)});
    }
    if (!sources_) return;
    const std::vector<Field> fields = root_.members_of("parameters");
    for (std::size_t i = 0; i < fields.size(); ++i) {
      Parameter& parameter = spec_.parameters[i];
      const bool stated = fields[i].is(JsonKind::Object) && fields[i].find("macro");
      if (!stated && is_template_argument(parameter.name)) parameter.macro = false;
      if (parameter.macro) check_macro_is_free(fields[i], parameter.name, *sources_);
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

  std::array<Expression, 3> extent(const Field& field) const {
    std::array<Expression, 3> sizes;
    const std::vector<Field> items = field.items(sizes.size());
    if (items.empty()) field.fail("expected one to three sizes");
    for (std::size_t axis = 0; axis < items.size(); ++axis) sizes[axis] = names_.read_integer(items[axis], 1);
    return sizes;
  }

  std::vector<std::string> launch_arguments(const Field& launch) const {
    const auto checked = [&](const Field& name) { return argument_named(name, spec_.arguments).name; };
    if (const auto given = launch.find("arguments")) return transformed(given->items(max_arguments), checked);
    std::vector<std::string> names;
    for (const Argument& argument : spec_.arguments) {
      if (argument.symbol.empty()) names.push_back(argument.name);
    }
    return names;
  }

  std::pair<std::string, std::string> swapped_pair(const Field& field) const {
    const std::vector<Field> names = field.items();
    if (names.size() != 2 || names[0].text() == names[1].text())
      field.fail("expected the names of two arrays");
    for (const Field& name : names) {
      if (array_named(name, spec_.arguments).from_caller)
        name.fail("an array that is swapped needs a 'count'");
    }
    return {array_named(names[0], spec_.arguments).name, array_named(names[1], spec_.arguments).name};
  }

  Launch launch(const Field& field) const {
    field.allow_only(spec_keys::launch);
    Launch launch{.kernel = names_.read_template(field.at("kernel")),
                  .grid = extent(field.at("grid")),
                  .block = extent(field.at("block")),
                  .arguments = launch_arguments(field)};
    if (launch.kernel.text().empty()) field.at("kernel").fail("a launch needs a kernel's name");
    if (const auto given = field.find("shared_bytes")) launch.shared_bytes = names_.read_integer(*given, 0);
    if (const auto given = field.find("when")) launch.when = names_.read(*given);
    if (const auto given = field.find("repeat")) launch.repeat = names_.read_integer(*given, 0);
    if (const auto given = field.find("swap")) launch.swap = swapped_pair(*given);
    return launch;
  }

  std::vector<Launch> launches(const std::vector<Field>& fields) const {
    return transformed(fields, [&](const Field& field) { return launch(field); });
  }

  std::vector<Launch> required_launches(const Field& owner) const {
    const Field field = owner.at("launches");
    std::vector<Launch> list = launches(field.items());
    if (list.empty()) field.fail("expected at least one launch");
    return list;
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
      reference.kind = static_cast<Reference::Kind>(1 + field->choice(spec_keys::reference_words));
    } else {
      field->allow_only(spec_keys::reference);
      reference = {Reference::Kind::Kernel,
                   field->find("source") ? source(field->at("source")) : spec_.source,
                   launches(field->items_of("initialize")), required_launches(*field)};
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
  }

  const Field& root_;
  std::optional<SourceFolder> folder_;
  std::optional<SourceGatherer> sources_;
  NameTable names_;
  Spec spec_;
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

void check_macro_is_free(const Field& where, const std::string& name, const SourceGatherer& sources) {
  if (const auto place = sources.overriding_define(name)) {
    where.fail(
        "{0} defines {1} itself, which would override the spec; put that line between '#ifndef "
        "{1}' and '#endif'",
        *place, name);
  }
}

}  // namespace warptune
