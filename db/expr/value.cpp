#include "db/expr/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/json/json_text.hpp"

namespace warptune {

namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc{} && end == last ? std::optional(number) : std::nullopt;
}

template <class Entries>
auto position_of_name(Entries& entries, std::string_view name) {
  // Most names differ in their first letter, and comparing that is faster than calling memcmp.
  const auto first = static_cast<unsigned char>(name.empty() ? '\0' : name[0]);
  return std::partition_point(entries.begin(), entries.end(), [&](const Bindings::Entry& entry) {
    const auto other = static_cast<unsigned char>(entry.first[0]);
    return other != first ? other < first : entry.first < name;
  });
}

}  // namespace

std::string to_text(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  std::string text = fmt::format("{}", std::get<double>(value));
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::string to_json(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? JsonText(*text).text() : to_text(value);
}

Value parse_value(std::string_view text) {
  if (const auto integer = whole_text_as<std::int64_t>(text)) return *integer;
  if (const auto number = whole_text_as<double>(text); number && std::isfinite(*number)) return *number;
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return std::string(text);
}

std::optional<double> as_number(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

bool same_value(const Value& a, const Value& b) {
  if (a.index() == b.index()) return a == b;
  const auto number = as_number(a);
  return number && number == as_number(b);
}

Bindings::Bindings(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) set(name, value);
}

void Bindings::set(std::string_view name, Value value) {
  const auto entry = position_of_name(entries_, name);
  if (entry != entries_.end() && entry->first == name) {
    entry->second = std::move(value);
  } else {
    entries_.emplace(entry, name, std::move(value));
  }
}

const Value* Bindings::find(std::string_view name) const {
  const auto entry = position_of_name(entries_, name);
  return entry != entries_.end() && entry->first == name ? &entry->second : nullptr;
}

bool Bindings::includes(const Bindings& pins) const {
  return std::all_of(pins.begin(), pins.end(), [&](const Entry& pin) {
    const Value* value = find(pin.first);
    return value != nullptr && same_value(*value, pin.second);
  });
}

std::string to_text(const Bindings& bindings) {
  std::string text;
  for (const auto& [name, value] : bindings) {
    if (!text.empty()) text += ' ';
    text.append(name).append("=").append(to_text(value));
  }
  return text;
}

std::string to_json(const Bindings& bindings) {
  std::string json = "{";
  json.reserve(24 * bindings.size());
  for (const auto& [name, value] : bindings) {
    if (json.size() > 1) json += ',';
    append_json_string(json, name);
    json.append(":").append(to_json(value));
  }
  json += '}';
  return json;
}

Bindings parse_bindings(std::string_view text) {
  Bindings bindings;
  for (const std::string_view piece : split_trimmed(text, ',')) {
    const std::vector<std::string_view> sides = split_trimmed(piece, '=');
    if (sides.size() != 2 || sides[0].empty() || sides[1].empty()) {
      throw InputError(fmt::format("'{}' is not of the form name=value", piece));
    }
    if (bindings.find(sides[0]) != nullptr) throw InputError(fmt::format("'{}' is given twice", sides[0]));
    bindings.set(sides[0], parse_value(sides[1]));
  }
  return bindings;
}

}  // namespace warptune
