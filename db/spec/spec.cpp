#include "db/spec/spec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/error.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace {

const Parameter& parameter_named(const Spec& spec, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.name == name) return parameter;
    names.push_back(parameter.name);
  }
  throw InputError(fmt::format("{} has no parameter '{}' (it has {}){}", spec.name, name, joined(names),
                               suggestion(name, names)));
}

const Value& listed_value(const Parameter& parameter, const Value& wanted) {
  constexpr std::size_t max_shown = 40;
  std::vector<std::string> shown;
  for (const Value& value : parameter.values) {
    if (same_value(value, wanted) || to_text(value) == to_text(wanted)) return value;
    if (shown.size() <= max_shown) shown.push_back(shown.size() < max_shown ? to_text(value) : "...");
  }
  throw InputError(fmt::format("{} cannot be {} (its values are {}){}", parameter.name, to_text(wanted),
                               joined(shown), as_number(wanted) ? "" : suggestion(to_text(wanted), shown)));
}

}  // namespace

void require_rule(const Spec& spec) {
  if (!lacks_rule(spec)) return;
  throw InputError(fmt::format(
      "{} has a grid, a block or a constraint that is a function of the program that defined it, so "
      "only that program can run it. Write those as expressions to use it elsewhere",
      spec.name));
}

Problem default_problem(const Spec& spec) {
  Problem problem{spec.dimensions, {}};
  for (const Label& label : spec.labels) problem.labels.emplace_back(label.name, label.values.at(0));
  return problem;
}

std::vector<Problem> typical_sizes(const Spec& spec) {
  std::vector<Problem> sizes;
  for (const SizeRange& size : spec.sizes) {
    const bool is_limited = !size.is_one_size() && !spec.sample_when.empty();
    sizes.push_back({is_limited ? spec.dimensions : size.high.dimensions, size.high.labels});
  }
  return sizes;
}

Config default_config(const Spec& spec) {
  Config config;
  for (const Parameter& parameter : spec.parameters) config.set(parameter.name, parameter.default_value);
  return config;
}

std::vector<Config> named_configs(const Spec& spec) {
  std::vector<Config> configs{default_config(spec)};
  for (const Variant& variant : spec.variants) configs.push_back(variant.config);
  return configs;
}

Problem parse_problem(std::string_view text, const Spec& spec) {
  return parse_problem(text, default_problem(spec), transformed(spec.labels, &Label::values));
}

SizeRange parse_size_range(std::string_view text, const Spec& spec) {
  return parse_size_range(text, default_problem(spec), transformed(spec.labels, &Label::values));
}

bool has_listed_values(const Spec& spec, const Config& config) {
  return std::ranges::all_of(spec.parameters, [&](const Parameter& parameter) {
    const Value* value = config.find(parameter.name);
    return value != nullptr && std::ranges::count(parameter.values, *value) != 0;
  });
}

Bindings checked_pins(const Spec& spec, const Bindings& pins) {
  Bindings checked;
  for (const auto& [name, value] : pins) checked.set(name, listed_value(parameter_named(spec, name), value));
  return checked;
}

std::optional<Config> completed(const Spec& spec, const Config& config) {
  Config whole = default_config(spec);
  for (const auto& [name, value] : config) {
    if (whole.find(name) == nullptr) return std::nullopt;
    whole.set(name, value);
  }
  return whole;
}

}  // namespace warptune
