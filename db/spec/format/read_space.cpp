#include "db/spec/format/read_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "db/spec/format/spec_keys.hpp"

namespace warptune {
namespace {

/// Returns the same value for 1, 1.0 and true.
Value comparable(const Value& value) {
  const auto number = std::holds_alternative<std::int64_t>(value) ? std::nullopt : as_number(value);
  const bool whole = number && *number == std::floor(*number) && std::abs(*number) < 0x1p63;
  return whole ? Value{static_cast<std::int64_t>(*number)} : value;
}

Label read_label(const Field& field) {
  Label label{field.key(), {}};
  for (const Field& item : field.items(max_json_keys)) {
    const Value value = item.value();
    if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value))
      item.fail("a label's value cannot be a number; make it a dimension");
    const std::string& text = item.text();
    if (text.empty() || text.find_first_of(",= \t\r\n") != std::string::npos)
      item.fail("a label's value must be one word, without ',' or '='");
    if (std::ranges::find(label.values, text) != label.values.end()) item.fail("'{}' is listed twice", text);
    label.values.push_back(text);
  }
  if (label.values.empty()) field.fail("a label needs at least one value");
  return label;
}

std::string size_part(const Field& field) {
  return field.is(JsonKind::Number) ? std::to_string(field.integer(1)) : field.spelling();
}

std::string size_text(const Field& field) {
  std::string text;
  if (field.is(JsonKind::Object)) {
    for (const Field& member : field.members())
      text += fmt::format("{}{}={}", text.empty() ? "" : ",", member.key(), size_part(member));
  } else {
    text = size_part(field);
  }
  return text;
}

void read_problem(const Field& root, Spec& spec, NameTable& names) {
  for (const Field& field : root.members_of("dimensions")) {
    names.declare(field, field.key(), false);
    spec.dimensions.emplace_back(field.key(), field.integer(1));
  }
  for (const Field& field : root.members_of("labels")) {
    names.declare(field, field.key(), false);
    spec.labels.push_back(read_label(field));
  }
  for (const Field& field : root.items_of("sizes"))
    spec.sizes.push_back(
        field.located([&, text = size_text(field)] { return parse_size_range(text, spec); }));
  if (spec.sizes.empty()) spec.sizes.push_back({default_problem(spec), default_problem(spec)});
  if (root.find("check_sizes")) spec.check_sizes.emplace();
  for (const Field& field : root.items_of("check_sizes"))
    spec.check_sizes->push_back(
        field.located([&, text = size_text(field)] { return parse_problem(text, spec); }));
}

/// Returns the value that `field` gives to a parameter, as the parameter's list spells it.
Value listed(const Field& field, const Spec& spec, const std::string& parameter) {
  const Bindings pin{{parameter, field.value()}};
  return field.located([&] { return checked_pins(spec, pin).begin()->second; });
}

void read_parameter(const Field& field, Spec& spec, NameTable& names) {
  const bool long_form = field.is(JsonKind::Object);
  if (long_form) field.allow_only(spec_keys::parameter);
  const Field values = long_form ? field.at("values") : field;
  Parameter parameter{.name = field.key(), .values = read_values(values)};
  if (const auto repeat = remove_repeats(parameter.values))
    values.fail("{} is listed twice", to_json(*repeat));
  parameter.default_value = parameter.values.front();
  add_parameter(field, std::move(parameter), spec, names);
  if (!long_form) return;

  Parameter& added = spec.parameters.back();
  added.description = field.text_or("description");
  if (const auto macro = field.find("macro")) added.macro = macro->flag();
  if (const auto chosen = field.find("default")) added.default_value = listed(*chosen, spec, added.name);
}

Variant read_variant(const Field& field, const Spec& spec) {
  Variant variant{field.key(), default_config(spec)};
  for (const Field& member : field.members())
    variant.config.set(member.key(), listed(member, spec, member.key()));
  return variant;
}

}  // namespace

std::vector<Value> read_values(const Field& field, const Constants& constants) {
  std::vector<Value> values;
  if (field.is(JsonKind::String) && !as_number(field.value())) {
    const Expression list = field.expression(constants);
    list.check_names({});
    values = list.list({});
    for (Value& value : values) {
      if (const auto* text = std::get_if<std::string>(&value)) value = parse_value(*text);
    }
  } else {
    for (const Field& item : field.items(max_list_length)) values.push_back(item.value());
  }
  if (values.empty()) field.fail("the space is empty: a parameter needs at least one value");
  for (const Value& value : values) {
    const auto* text = std::get_if<std::string>(&value);
    if (text && text->find_first_of("\r\n") != std::string::npos) field.fail("a value holds a line break");
  }
  return values;
}

std::optional<Value> remove_repeats(std::vector<Value>& values) {
  const auto rises = [](const Value& a, const Value& b) { return comparable(a) < comparable(b); };
  // A strictly ascending list has no repeats. Very long lists come from range(), so they take this path.
  if (std::ranges::adjacent_find(values, std::not_fn(rises)) == values.end()) return std::nullopt;
  std::set<Value> seen;
  std::optional<Value> repeat;
  std::erase_if(values, [&](const Value& value) {
    if (seen.insert(comparable(value)).second) return false;
    repeat = value;
    return true;
  });
  return repeat;
}

void add_parameter(const Field& where, Parameter parameter, Spec& spec, NameTable& names) {
  if (spec.parameters.size() == max_parameters) where.fail("more than {} parameters", max_parameters);
  names.declare(where, parameter.name, true);
  spec.parameters.push_back(std::move(parameter));
  std::size_t total = 0;
  for (const Parameter& each : spec.parameters) total += each.values.size();
  if (total > max_total_values) where.fail("more than {} values over all parameters", max_total_values);
}

void read_space(const Field& root, Spec& spec, NameTable& names) {
  read_problem(root, spec, names);
  const std::vector<Field> parameters = root.members_of("parameters");
  for (const Field& field : parameters) read_parameter(field, spec, names);
  for (const Field& field : root.members_of("derived")) {
    spec.derived.push_back({field.key(), names.read(field)});
    names.declare(field, field.key(), names.varies(spec.derived.back().value));
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto when = parameters[i].is(JsonKind::Object) ? parameters[i].find("when") : std::nullopt;
    if (when) spec.parameters[i].when = names.read(*when);
  }
  for (const Field& field : root.items_of("constraints")) spec.constraints.push_back(names.read(field));
  for (const Field& field : root.members_of("variants")) spec.variants.push_back(read_variant(field, spec));
}

}  // namespace warptune
