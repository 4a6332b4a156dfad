#include "db/formats/import/parameter_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/json/json_reader.hpp"
#include "db/spec/spec.hpp"

namespace warptune {
namespace {

/// Returns the integer that a float equals. Above 2^53 every float is whole, so that says nothing.
std::optional<std::int64_t> whole_float(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || *real != std::trunc(*real) || std::abs(*real) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

/// Replaces each value with `corrected(name, value)`.
void correct_values(Config& config, auto corrected) {
  Config changes;
  for (const auto& [name, value] : config) {
    if (Value meant = corrected(name, value); meant != value) changes.set(name, std::move(meant));
  }
  for (const auto& [name, value] : changes) config.set(name, value);
}

void for_each_config(RunRecord& record, auto visit) {
  for (Result& result : record.results) visit(result.config);
  for (Finalist& finalist : record.finalists) visit(finalist.config);
}

Value value_as_listed(const Value& value, const std::vector<Value>& listed) {
  if (std::ranges::count(listed, value) > 0) return value;
  const auto* text = std::get_if<std::string>(&value);
  const Value number = text != nullptr ? parse_value(*text) : value;
  const auto same = std::ranges::find_if(
      listed, [&](const Value& each) { return same_value(each, number) || to_text(each) == to_text(value); });
  if (same != listed.end()) return *same;

  // The spec need not list the value, because its lists can change while its fingerprint stays.
  const auto lists_type_of = [&](const Value& like) {
    return std::ranges::count(listed, like.index(), &Value::index) > 0;
  };
  const auto* integer = std::get_if<std::int64_t>(&number);
  const std::optional<std::int64_t> whole = whole_float(number);
  const Value converted = whole                ? Value(*whole)
                          : integer != nullptr ? Value(static_cast<double>(*integer))
                                               : number;
  for (const Value* reading : {&value, &number, &converted}) {
    if (lists_type_of(*reading)) return *reading;
  }
  return value;
}

}  // namespace

Value unquoted(std::string text) {
  if (const std::optional<double> real = parse_number(text)) {
    Value number = parse_value(text);
    if (to_text(number) == text || fmt::format("{:f}", *real) == text) return number;
  }
  return text;
}

void note_fraction(const std::string& parameter, const Value& value, FloatParameters& floats) {
  if (std::holds_alternative<double>(value) && !whole_float(value)) floats.insert(parameter);
}

void restore_integers(Config& config, const FloatParameters& floats) {
  correct_values(config, [&](const std::string& name, const Value& value) {
    const std::optional<std::int64_t> whole = whole_float(value);
    return whole && !floats.contains(name) ? Value(*whole) : value;
  });
}

void restore_types(RunRecord& record, FloatParameters floats) {
  for_each_config(record, [&](Config& config) {
    correct_values(config, [](const std::string& /*name*/, const Value& value) {
      const auto* text = std::get_if<std::string>(&value);
      return text != nullptr ? unquoted(*text) : value;
    });
    for (const auto& [name, value] : config) note_fraction(name, value, floats);
  });
  for_each_config(record, [&](Config& config) { restore_integers(config, floats); });

  // A float parameter may hold both 1 and 1.0, so a finalist takes the spelling of its result.
  for (Finalist& finalist : record.finalists) {
    if (floats.empty() || std::ranges::count(record.results, finalist.config, &Result::config) > 0) continue;
    const auto result = std::ranges::find_if(record.results, [&](const Result& each) {
      return each.config.size() == finalist.config.size() && each.config.includes(finalist.config);
    });
    if (result != record.results.end()) finalist.config = result->config;
  }
}

void restore_types(RunRecord& record, const Spec& spec) {
  for_each_config(record, [&](Config& config) {
    correct_values(config, [&](const std::string& name, const Value& value) {
      const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
      return parameter != spec.parameters.end() ? value_as_listed(value, parameter->values) : value;
    });
  });
}

}  // namespace warptune
