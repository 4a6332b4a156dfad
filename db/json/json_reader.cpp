#include "db/json/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "db/base/precondition.hpp"
#include "db/base/utf8.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_word_bytes = 400;
constexpr std::string_view any_value = "a JSON value (text goes in double quotes)";

std::string_view described(JsonKind kind) {
  constexpr std::array names{"null", "true or false", "a number", "a string", "a list", "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_digit(int c) { return c >= '0' && c <= '9'; }

/// A word is a token outside quotes, such as a number or `true`. It runs up to the next delimiter.
bool is_word_character(char c) {
  constexpr std::string_view delimiters = ",]} \n:[{\"/\t\r";
  return is_digit(c) || std::ranges::find(delimiters, c) == delimiters.end();
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  return error == std::errc{} ? number : std::numeric_limits<double>::quiet_NaN();
}

JsonReader::JsonReader(JsonSource source)
    : source_(std::move(source)), rest_(source_.text), bytes_seen_(rest_.size()) {
  precondition(source_.describe != nullptr, "the source can describe a place");
}

void JsonReader::refuse_at(std::size_t offset, std::string_view reason) const {
  throw InputError(fmt::format("{}: {}", source_.describe({place_.line, place_.column, offset}), reason));
}

void JsonReader::refuse_token(std::string_view expected) const {
  refuse("expected {}, but found '{}'", expected, std::string_view(token_).substr(0, 40));
}

void JsonReader::refuse_next(std::string_view expected) {
  if (look() == end_of_file) refuse("the file ends too early, where {} should follow", expected);
  token_.assign(rest_.begin(),
                std::max(std::ranges::find_if_not(rest_, is_word_character), rest_.begin() + 1));
  refuse_token(expected);
}

bool JsonReader::refill() {
  if (source_.next_piece) rest_ = source_.next_piece();
  bytes_seen_ += rest_.size();
  return !rest_.empty();
}

int JsonReader::look() {
  return !rest_.empty() || refill() ? static_cast<unsigned char>(rest_.front()) : end_of_file;
}

int JsonReader::take() {
  const int c = look();
  if (c != end_of_file) rest_.remove_prefix(1);
  if (c == '\n') {
    ++line_;
    line_start_ = offset();
  }
  return c;
}

int JsonReader::look_past_space() {
  for (;;) {
    while (!rest_.empty() && rest_.front() == ' ') rest_.remove_prefix(1);
    const int c = look();
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
      take();
      continue;
    }
    place_ = {line_, offset() - line_start_ + 1, offset()};
    if (c != '/') return c;
    skip_comment();
  }
}

void JsonReader::skip_comment() {
  take();
  if (look() != '/' && look() != '*') refuse("a '/' that starts no comment");
  const bool to_line_end = take() == '/';
  for (int c = take(); c != end_of_file; c = take()) {
    if (to_line_end && c == '\n') return;
    if (!to_line_end && c == '*' && look() == '/') {
      take();
      return;
    }
  }
  if (!to_line_end) refuse("this comment is never closed");
}

JsonKind JsonReader::peek() {
  const int c = look_past_space();
  if (c == '"') return JsonKind::String;
  if (c == '{') return JsonKind::Object;
  if (c == '[') return JsonKind::Array;
  if (c == 't' || c == 'f') return JsonKind::Boolean;
  if (c == 'n') return JsonKind::Null;
  if (is_digit(c) || c == '-' || c == 'N' || c == 'I') return JsonKind::Number;
  refuse_next(any_value);
}

void JsonReader::expect(JsonKind kind) {
  const JsonKind found = peek();
  if (found != kind) refuse("expected {}, but found {}", described(kind), described(found));
}

void JsonReader::enter(JsonKind kind, Keys keys) {
  expect(kind);
  if (open_.size() == max_depth)
    refuse("nested deeper than the limit of {0}; use no more than {0} levels", max_depth);
  take();
  open_.push_back({.first_key = key_hashes_.size(), .keys = keys});
}

bool JsonReader::advance(char closer) {
  precondition(!open_.empty(), "an object or an array was entered");
  Container& container = open_.back();
  int c = look_past_space();
  const bool has_comma = container.count > 0 && c == ',';
  if (has_comma) {
    take();
    c = look_past_space();
  }
  const bool ends_open = c == end_of_file && open_.size() <= open_end_depth_;
  if (c == closer || ends_open) {
    take();
    ended_open_ = ended_open_ || ends_open;
    key_hashes_.resize(container.first_key);
    open_.pop_back();
    open_end_depth_ = std::min(open_end_depth_, open_.size());
    return false;
  }
  if (container.count > 0 && !has_comma) refuse_next(fmt::format("',' or '{}'", closer));
  if (++container.count > max_elements) refuse("more than the limit of {} entries", max_elements);
  return true;
}

bool JsonReader::next_key() {
  if (!advance('}')) return false;
  if (look() != '"') refuse_next("a key in double quotes");
  const JsonPlace key_place = place_;
  read_string(key_);
  if (open_.back().keys == Keys::Unique) check_key_is_new();
  if (look_past_space() != ':') refuse_next("':'");
  take();
  place_ = key_place;
  return true;
}

bool JsonReader::read_member(KeyReaders readers) const {
  const auto* found = std::ranges::find(readers, key(), &KeyReaders::value_type::first);
  if (found != readers.end()) found->second();
  return found != readers.end();
}

void JsonReader::read_object(KeyReaders readers) {
  for (enter_object(); next_key();) {
    if (!read_member(readers)) skip();
  }
}

void JsonReader::check_key_is_new() {
  const std::size_t hash = std::hash<std::string>{}(key_);
  const auto earlier = std::span(key_hashes_).subspan(open_.back().first_key);
  if (std::ranges::find(earlier, hash) != earlier.end()) refuse("the key '{}' is given twice", key_);
  if (earlier.size() == max_unique_keys) refuse("more than the limit of {} keys", max_unique_keys);
  key_hashes_.push_back(hash);
}

void JsonReader::read_string(std::string& into) {
  into.clear();
  take();
  for (;;) {
    std::size_t plain = 0;
    while (plain < rest_.size() && rest_[plain] != '"' && rest_[plain] != '\\' && rest_[plain] != '\n')
      ++plain;
    into += rest_.substr(0, plain);
    rest_.remove_prefix(plain);
    if (into.size() > max_string_bytes)
      refuse("a string longer than the limit of {} MiB", max_string_bytes >> 20);
    const std::size_t at = offset();
    const int c = take();
    if (c == '"') return;
    if (c == end_of_file) refuse_at(at, "the file ends too early, inside this string");
    if (c == '\n') refuse_at(at, "this string is not closed on its line");
    if (c == '\\') {
      append_utf8(read_escape(at), into);
    } else {
      into += static_cast<char>(c);
    }
  }
}

char32_t JsonReader::read_escape(std::size_t start) {
  constexpr std::string_view escapes = "\"\\/bfnrt";
  constexpr std::u32string_view meanings = U"\"\\/\b\f\n\r\t";
  const int c = take();
  if (const std::size_t at = escapes.find(static_cast<char>(c)); at != std::string_view::npos)
    return meanings[at];
  if (c != 'u') refuse_at(start, R"(an unknown escape; write \\ for a backslash, or / in a path)");
  const char32_t code = read_code_unit(start);
  if (code < 0xD800 || code >= 0xE000) return code;
  const char32_t low = code < 0xDC00 && take() == '\\' && take() == 'u' ? read_code_unit(start) : 0;
  if (low < 0xDC00 || low >= 0xE000) refuse_at(start, "this string has half of a surrogate pair");
  return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
}

char32_t JsonReader::read_code_unit(std::size_t start) {
  std::array<char, 4> digits{};
  for (char& digit : digits) digit = static_cast<char>(take());
  unsigned code = 0;
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end())
    refuse_at(start, "in this string, four hexadecimal digits must follow \\u");
  return code;
}

void JsonReader::read_word() {
  token_.clear();
  do {
    std::size_t length = 0;
    while (length < rest_.size() && is_word_character(rest_[length])) ++length;
    token_ += rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (token_.size() > max_word_bytes) refuse_token("a shorter number");
  } while (rest_.empty() && refill());
}

std::string_view JsonReader::number_text() {
  if (const JsonKind kind = peek(); kind == JsonKind::String) {
    read_string(token_);
  } else {
    if (kind != JsonKind::Number) expect(JsonKind::Number);
    read_word();
  }
  return token_;
}

std::string JsonReader::integer_text() {
  std::string_view digits = number_text();
  if (digits.ends_with(".0")) digits.remove_suffix(2);  // This is exact even where a double is not.
  if (digits.find_first_of(".eE") == std::string_view::npos) return std::string(digits);
  const std::optional<double> number = parse_number(token_);
  return number && *number == std::trunc(*number) ? fmt::format("{:.0f}", *number) : token_;
}

std::string JsonReader::text() {
  expect(JsonKind::String);
  std::string result;
  read_string(result);
  return result;
}

std::string_view JsonReader::literal() {
  peek();
  read_word();
  const bool is_number = is_digit(token_[token_.starts_with('-') ? 1 : 0]) && parse_number(token_);
  if (!is_number && token_ != "true" && token_ != "false" && token_ != "null") refuse_token(any_value);
  return token_;
}

bool JsonReader::boolean() {
  expect(JsonKind::Boolean);
  return literal() == "true";
}

bool JsonReader::skip_null() { return peek() == JsonKind::Null && literal() == "null"; }

double JsonReader::number() {
  if (peek() == JsonKind::Number) {
    // Most of a cache file is plain numbers, so they are parsed in place, without a copy.
    const std::string_view ahead = rest_.substr(0, max_word_bytes);
    double number = 0;
    const auto [end, error] = std::from_chars(ahead.begin(), ahead.end(), number);
    if (error == std::errc{} && std::isfinite(number) && end != ahead.end() && !is_word_character(*end)) {
      rest_.remove_prefix(static_cast<std::size_t>(end - ahead.begin()));
      return number;
    }
  }
  if (skip_null()) return std::numeric_limits<double>::quiet_NaN();
  const auto result = parse_number(number_text());
  if (!result) refuse_token("a number");
  return *result;
}

JsonScalar JsonReader::value() {
  const JsonKind kind = peek();
  if (kind == JsonKind::String) return text();
  if (kind == JsonKind::Boolean) return boolean();
  const auto finite = finite_value();
  if (!finite) refuse_token("a finite number of at most 64 bits");
  return *finite;
}

std::optional<JsonScalar> JsonReader::finite_value() {
  const std::string_view digits = number_text();
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), whole);
  if (end == digits.end()) return error == std::errc{} ? std::optional<JsonScalar>(whole) : std::nullopt;
  const auto real = parse_number(digits);
  if (!real) refuse_token("a number");
  return std::isfinite(*real) ? std::optional<JsonScalar>(*real) : std::nullopt;
}

void JsonReader::skip() {
  switch (peek()) {
    case JsonKind::Object:
      for (enter_object(Keys::Unchecked); next_key();) skip();
      break;
    case JsonKind::Array:
      for (enter_array(); next_element();) skip();
      break;
    case JsonKind::String:
      read_string(token_);
      break;
    case JsonKind::Boolean:
      boolean();
      break;
    default:
      number();
  }
}

JsonSource file_source(const std::string& name, std::function<std::string_view()> next_piece) {
  const auto describe = [name](const JsonPlace& place) {
    return fmt::format("{}: line {}, column {}", name, place.line, place.column);
  };
  return {.next_piece = std::move(next_piece), .describe = describe};
}

bool JsonReader::next_document() {
  precondition(open_.empty(), "no object or array is open");
  while (look_past_space() == '#') {
    while (look() != '\n' && look() != end_of_file) take();
  }
  return look() != end_of_file;
}

void JsonReader::finish() {
  if (look_past_space() != end_of_file) refuse_next("the end of the file");
}

}  // namespace warptune
