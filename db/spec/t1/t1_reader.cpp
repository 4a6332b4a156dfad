#include "db/spec/t1/t1_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/transformed.hpp"
#include "db/space/space.hpp"
#include "db/spec/format/read_space.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/legality.hpp"

namespace warptune {
namespace {

using spec_keys::words;

/// No expression in a T1 file depends on the GPU, so any GPU will do for evaluating them.
Gpu any_gpu() { return typical_gpu(90); }

std::string t1_name(const Field& root, const std::string& default_name) {
  const auto kernel = root.find("KernelSpecification");
  const auto field = kernel ? kernel->find("KernelName") : std::nullopt;
  if (!field) return default_name;
  // Kernel Tuner's caches use this name too, so imported results and tuned ones get the same kernel name.
  const std::string name = read_kernel_name(*field);
  return name.substr(0, name.find('<', 1));
}

void read_t1_constants(const Field& root, Constants& constants) {
  const auto is_single = [](const Field& field) {
    return field.is(JsonKind::Number) || field.is(JsonKind::String) || field.is(JsonKind::Boolean);
  };
  for (const Field& field : root.members_of("BenchmarkConfig")) {
    const std::vector<Field> items = field.items();
    if (!std::ranges::all_of(items, is_single)) continue;
    const std::vector<Value> values = transformed(items, &Field::value);
    constants[field.key()] = is_single(field) ? Constants::mapped_type{values[0]} : values;
  }
}

void check_t1_type(const Field& type, const Field& where, std::vector<Value>& values) {
  const std::string& name = type.text();
  type.choice(words("int", "uint", "float", "double", "bool", "string"));
  if (name == "string") return;
  for (Value& value : values) {
    const auto number = as_number(value);
    const bool whole = number && *number == std::floor(*number) && std::abs(*number) <= 0x1p63;
    const bool fits = name == "int"    ? whole
                      : name == "uint" ? whole && *number >= 0
                      : name == "bool" ? number == 0 || number == 1
                                       : number.has_value();
    if (!fits) where.fail(fmt::format("{} is not a value of the type {}", to_json(value), name));
    if (name.ends_with("int") && std::holds_alternative<double>(value) && *number < 0x1p63)
      value = static_cast<std::int64_t>(*number);
  }
}

void read_t1_parameter(const Field& field, T1Context& context) {
  field.refuse_misspelled(words("Name", "Type", "Values", "Default"));
  const Field values = field.at("Values");
  Parameter parameter{.name = field.at("Name").text(), .values = read_values(values, context.constants)};
  if (const auto type = field.find("Type")) check_t1_type(*type, values, parameter.values);
  remove_repeats(parameter.values);

  parameter.default_value = parameter.values.front();
  const std::vector<Field> defaults = field.items_of("Default");
  if (!defaults.empty()) {
    const Value wanted = defaults.front().value();
    const auto found =
        std::ranges::find_if(parameter.values, [&](const Value& value) { return same_value(value, wanted); });
    if (found != parameter.values.end()) parameter.default_value = *found;
  }
  context.constants.erase(parameter.name);
  add_parameter(field.at("Name"), std::move(parameter), context.spec, context.names);
}

/// Adds ProblemSize to the constants and returns it. Returns an empty list if it depends on parameters.
std::vector<Value> read_t1_problem_size(const Field& field, const Field& parameters, T1Context& context) {
  Constants constants = context.constants;
  for (const Field& parameter : parameters.items()) {
    if (const auto name = parameter.find("Name")) constants.erase(name->text());
  }
  std::vector<Value> sizes;
  for (const Field& item : field.items(16)) {
    const Expression size = item.expression(constants);
    if (!size.names().empty()) return {};
    check_constant_integer(size, 1);
    sizes.emplace_back(size.integer({}));
  }
  context.constants["ProblemSize"] = field.is(JsonKind::Array) ? Constants::mapped_type{sizes} : sizes[0];
  return sizes;
}

/// Adds the sizes as dimensions, with the names that `import` gives them. A constraint keeps them at these
/// values, because the file's scalar arguments would not change with them.
void add_t1_dimensions(const Field& field, const std::vector<Value>& sizes, T1Context& context) {
  std::string unchanged;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    std::string name = axis < 3 ? std::string(1, "xyz"[axis]) : fmt::format("d{}", axis);
    while (std::ranges::count(context.spec.parameters, name, &Parameter::name) > 0) name += "_size";
    context.spec.dimensions.emplace_back(name, std::get<std::int64_t>(sizes[axis]));
    unchanged += fmt::format("{}{} == {}", axis == 0 ? "" : " and ", name, to_text(sizes[axis]));
  }
  if (!unchanged.empty()) context.spec.constraints.emplace_back(unchanged, Constants{}, field.place());
}

void read_t1_space(const Field& root, T1Context& context) {
  const Field space = root.at("ConfigurationSpace");
  space.refuse_misspelled(words("TuningParameters", "Conditions"));
  const Field parameters = space.at("TuningParameters");
  const auto kernel = root.find("KernelSpecification");
  const auto problem = kernel ? kernel->find("ProblemSize") : std::nullopt;

  read_t1_constants(root, context.constants);
  const std::vector<Value> sizes =
      problem ? read_t1_problem_size(*problem, parameters, context) : std::vector<Value>{};
  for (const Field& field : parameters.items()) read_t1_parameter(field, context);
  for (const Field& field : space.items_of("Conditions")) {
    field.refuse_misspelled(words("Expression", "Parameters"));
    context.spec.constraints.push_back(context.read(field.at("Expression")));
  }
  if (problem) add_t1_dimensions(*problem, sizes, context);
  context.spec.sizes = {{default_problem(context.spec), default_problem(context.spec)}};
  context.spec.check_sizes.emplace();
}

void read_t1_search(const Field& search, T1Context& context) {
  search.refuse_misspelled(words("Name", "Attributes"));
  const std::string name = search.text_or("Name");
  if (name == "brute_force" || name == "Deterministic" || name == "exhaustive") {
    context.spec.strategy = "exhaustive";
  } else if (name == "random_sample" || name == "Random" || name == "random") {
    context.spec.strategy = "random";
  } else if (!name.empty() && name != "auto") {
    context.note(
        fmt::format("{}: there is no strategy '{}' here, so the default one is used", search.place(), name));
  }
}

/// Reads the budget. Each entry is a limit, so the smallest one of each kind applies.
void read_t1_budget(const Field& budget, Spec& spec) {
  budget.refuse_misspelled(words("Type", "BudgetValue"));
  const Field amount = budget.at("BudgetValue");
  const std::size_t kind =
      budget.at("Type").choice(words("TuningDuration", "ConfigurationCount", "ConfigurationFraction"));
  if (kind == 0) {
    spec.budget_s = std::min(amount.positive_number(), spec.budget_s.value_or(HUGE_VAL));
    return;
  }
  std::int64_t count = 0;
  if (kind == 1) {
    count = amount.integer(1);
  } else {
    if (amount.positive_number() > 1) amount.fail("a fraction is at most 1");
    const double share = amount.positive_number() * Space{spec, any_gpu(), default_problem(spec)}.valid();
    count = std::llround(std::clamp(share, 1.0, 1e18));
  }
  spec.max_evals = std::min(count, spec.max_evals.value_or(count));
}

bool can_launch(const Spec& spec, const Config& config) {
  return is_legal(spec, any_gpu(), default_problem(spec), config);
}

/// Replaces an illegal default configuration with a legal one. The default serves as the reference, but T1's
/// defaults are optional and often break the file's own conditions.
void repair_t1_defaults(const Field& root, T1Context& context) {
  constexpr std::size_t max_tries = 50'000;
  Spec& spec = context.spec;
  const Config defaults = default_config(spec);
  if (can_launch(spec, defaults)) return;

  const Space space{spec, any_gpu(), default_problem(spec)};
  const bool all = space.listed() && space.size() <= max_tries;
  const std::size_t tries = all ? space.size() : space.listed() ? max_tries : 100;
  std::mt19937_64 random;
  std::optional<Config> nearest;
  std::size_t fewest_changes = defaults.size() + 1;
  for (std::size_t i = 0; i < tries && fewest_changes > 1; ++i) {
    const Config config = space.config(all ? space.at(i) : space.sample(random));
    const auto changes = static_cast<std::size_t>(std::ranges::count_if(
        config, [&](const Bindings::Entry& entry) { return *defaults.find(entry.first) != entry.second; }));
    if (changes >= fewest_changes || !can_launch(spec, config)) continue;
    nearest = config;
    fewest_changes = changes;
  }
  if (!nearest) return;
  for (Parameter& parameter : spec.parameters) parameter.default_value = *nearest->find(parameter.name);
  context.note(fmt::format("{}: the defaults are not a legal configuration, so {} stands in for them",
                           root.at("ConfigurationSpace").place(), to_text(*nearest)));
}

}  // namespace

Expression T1Context::read(const Field& field) const {
  Expression expression = field.expression(constants);
  std::vector<std::string> known;
  known.reserve(spec.parameters.size() + constants.size());
  for (const Parameter& parameter : spec.parameters) known.push_back(parameter.name);
  for (const auto& constant : constants) known.push_back(constant.first);
  expression.check_names(known);
  return expression;
}

bool is_t1(const Field& root) {
  return root.find("ConfigurationSpace") || root.find("KernelSpecification") || root.find("General");
}

Spec read_t1(const Field& root, const std::string& default_name, const SpecFolder& folder,
             const NoteSink& note) {
  root.refuse_misspelled(
      words("General", "ConfigurationSpace", "KernelSpecification", "BenchmarkConfig", "Search", "Budget"));
  T1Context context{.note = note};
  context.spec.name = t1_name(root, default_name);
  read_t1_space(root, context);
  if (const auto search = root.find("Search")) read_t1_search(*search, context);
  for (const Field& budget : root.items_of("Budget")) read_t1_budget(budget, context.spec);
  try {
    read_t1_kernel(root.at("KernelSpecification"), folder, context);
  } catch (const InputError& error) {
    context.spec.unsupported = error.what();
    context.spec.arguments.clear();
  }
  if (context.spec.unsupported.empty()) repair_t1_defaults(root, context);
  return std::move(context.spec);
}

}  // namespace warptune
