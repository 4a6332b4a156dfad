#include "db/spec/format/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/transformed.hpp"
#include "db/base/words.hpp"

namespace warptune {
namespace {

/// Suggests the allowed word that is closest to `word`, or lists them all if none is close.
std::string advice_for(std::string_view word, std::span<const std::string_view> allowed) {
  const std::vector<std::string> known(allowed.begin(), allowed.end());
  const std::string guess = suggestion(word, known);
  return guess.empty() ? "; expected one of " + joined(known) : guess;
}

}  // namespace

std::string Field::place() const {
  return fmt::format("{}:{}:{}{}{}", file_, node_->line, node_->column, path_.empty() ? "" : ": ", path_);
}

void Field::fail(std::string_view why) const { throw InputError(fmt::format("{}: {}", place(), why)); }

void Field::fail_unknown(std::string_view what, std::string_view word, std::string_view advice) const {
  throw UnknownWordError(fmt::format("{}: unknown {} '{}'{}", place(), what, word, advice));
}

void Field::fail_expecting(std::string_view wanted) const {
  const std::string found = is(JsonKind::Array)    ? "a list"
                            : is(JsonKind::Object) ? "an object"
                            : is(JsonKind::String) ? to_json(Value{node_->text.substr(0, 60)})
                                                   : node_->text.substr(0, 60);
  fail("expected {} but found {}", wanted, found);
}

Field Field::member(const JsonNode& node) const {
  return Field(node, file_, path_.empty() ? node.key : path_ + "." + node.key);
}

void Field::expect_object() const {
  if (!is(JsonKind::Object)) fail_expecting("an object");
}

std::optional<Field> Field::find(std::string_view key) const {
  expect_object();
  const auto found = std::ranges::find(node_->children, key, &JsonNode::key);
  if (found == node_->children.end() || found->kind == JsonKind::Null) return std::nullopt;
  return member(*found);
}

Field Field::at(std::string_view key) const {
  if (auto field = find(key)) return std::move(*field);
  fail("the key '{}' is missing", key);
}

std::vector<Field> Field::members() const {
  expect_object();
  return transformed(node_->children, [&](const JsonNode& node) { return member(node); });
}

void Field::allow_only(std::span<const std::string_view> keys) const {
  expect_object();
  for (const JsonNode& node : node_->children) {
    if (std::ranges::find(keys, node.key) != keys.end()) continue;
    Field(node, file_, path_).fail_unknown("key", node.key, advice_for(node.key, keys));
  }
}

void Field::refuse_misspelled(std::span<const std::string_view> keys) const {
  expect_object();
  std::vector<std::string> absent;
  for (const std::string_view key : keys) {
    if (std::ranges::count(node_->children, key, &JsonNode::key) == 0) absent.emplace_back(key);
  }
  for (const JsonNode& node : node_->children) {
    const std::string guess = std::ranges::count(keys, node.key) == 0 ? suggestion(node.key, absent) : "";
    if (!guess.empty()) Field(node, file_, path_).fail_unknown("key", node.key, guess);
  }
}

std::vector<Field> Field::items(std::size_t at_most) const {
  if (!is(JsonKind::Array)) return {*this};
  if (node_->children.size() > at_most) fail("more than {} items", at_most);
  std::size_t i = 0;
  return transformed(node_->children, [&](const JsonNode& node) {
    return Field(node, file_, fmt::format("{}[{}]", path_, i++));
  });
}

std::vector<Field> Field::items_of(std::string_view key) const {
  const auto field = find(key);
  return field ? field->items() : std::vector<Field>{};
}

std::vector<Field> Field::members_of(std::string_view key) const {
  const auto field = find(key);
  return field ? field->members() : std::vector<Field>{};
}

const std::string& Field::text() const {
  if (!is(JsonKind::String)) fail_expecting("a string");
  return spelling();
}

std::string Field::text_or(std::string_view key, std::string_view fallback) const {
  const auto field = find(key);
  return field ? field->text() : std::string{fallback};
}

const std::string& Field::spelling() const {
  if (is(JsonKind::Array) || is(JsonKind::Object) || is(JsonKind::Null)) fail_expecting("a single value");
  if (node_->text.find('\0') != std::string::npos) fail("a string holds the character U+0000");
  return node_->text;
}

Value Field::value() const {
  const std::string_view spelled = trimmed(spelling());
  Value value = parse_value(spelled);
  const bool lost_digits =
      std::holds_alternative<double>(value) && spelled.find_first_of(".eE") == std::string::npos;
  if (lost_digits || (is(JsonKind::Number) && !as_number(value)))
    fail("overflow of the number {}", spelled.substr(0, 60));
  return value;
}

bool Field::flag() const {
  const auto number = as_number(value());
  if (number != 0 && number != 1) fail_expecting("true or false");
  return number == 1;
}

std::int64_t Field::integer(std::int64_t at_least) const {
  Value number = value();
  if (const auto* real = std::get_if<double>(&number); real && *real == std::floor(*real)) {
    if (std::abs(*real) >= 0x1p63) fail("overflow of the number {}", spelling());
    number = static_cast<std::int64_t>(*real);
  }
  const auto* integer = std::get_if<std::int64_t>(&number);
  if (integer == nullptr) fail_expecting("an integer");
  if (*integer < at_least) fail_expecting(fmt::format("at least {}", at_least));
  return *integer;
}

double Field::positive_number() const {
  const double number = as_number(value()).value_or(0);
  if (number <= 0) fail_expecting("a positive number");
  return number;
}

std::size_t Field::choice(std::span<const std::string_view> words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) fail_unknown("value", text(), advice_for(text(), words));
  return found - words.begin();
}

Expression Field::expression(const Constants& constants) const { return {spelling(), constants, place()}; }

}  // namespace warptune
