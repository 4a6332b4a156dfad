#include "db/formats/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "db/base/error.hpp"
#include "db/text/text_decoder.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_word_bytes = 400;

std::string_view described(JsonReader::Kind kind) {
  constexpr std::array names{"null", "true or false", "a number", "a string", "a list", "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_word_character(char c) {
  const char lower = static_cast<char>(c | 0x20);
  return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || (lower >= 'a' && lower <= 'z');
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  return error == std::errc{} ? number : std::numeric_limits<double>::quiet_NaN();
}

JsonReader::JsonReader(const std::filesystem::path& file, std::size_t max_bytes)
    : file_(file), source_(file, max_bytes) {}

void JsonReader::refuse(std::string_view reason) const {
  throw InputError(
      fmt::format("{}: line {}, column {}: {}", file_.string(), token_line_, token_column_, reason));
}

void JsonReader::refuse_token(std::string_view expected) const {
  refuse(fmt::format("expected {}, but found '{}'", expected, std::string_view(token_).substr(0, 40)));
}

void JsonReader::refuse_character(std::string_view expected) {
  if (look() == end_of_file) refuse(fmt::format("the file ends too early, where {} should follow", expected));
  token_ = rest_.substr(0, utf8_length(rest_));
  refuse_token(expected);
}

bool JsonReader::refill() {
  rest_ = source_.next();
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
    line_start_ = bytes_seen_ - rest_.size();
  }
  return c;
}

int JsonReader::look_past_space() {
  for (;;) {
    while (!rest_.empty() && rest_.front() == ' ') rest_.remove_prefix(1);
    const int c = look();
    if (c == ' ' || c == '\n' || c == '\t') {
      take();
      continue;
    }
    token_line_ = line_;
    token_column_ = bytes_seen_ - rest_.size() - line_start_ + 1;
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

JsonReader::Kind JsonReader::peek() {
  const int c = look_past_space();
  if (c == '"') return Kind::String;
  if (c == '{') return Kind::Object;
  if (c == '[') return Kind::Array;
  if (c == 't' || c == 'f') return Kind::Boolean;
  if (c == 'n') return Kind::Null;
  if ((c >= '0' && c <= '9') || c == '-' || c == 'N' || c == 'I') return Kind::Number;
  refuse_character("a JSON value");
}

void JsonReader::expect(Kind kind) {
  const Kind found = peek();
  if (found != kind) refuse(fmt::format("expected {}, but found {}", described(kind), described(found)));
}

void JsonReader::enter(Kind kind, Keys keys) {
  expect(kind);
  if (open_.size() == max_depth) refuse(fmt::format("nested deeper than the limit of {}", max_depth));
  take();
  open_.push_back({.first_key = key_hashes_.size(), .keys = keys});
}

void JsonReader::enter_object(Keys keys) { enter(Kind::Object, keys); }
void JsonReader::enter_array() { enter(Kind::Array, Keys::Unchecked); }

bool JsonReader::advance(char closer) {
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
  if (container.count > 0 && !has_comma) refuse_character(fmt::format("',' or '{}'", closer));
  if (++container.count > max_elements)
    refuse(fmt::format("more than the limit of {} entries", max_elements));
  return true;
}

bool JsonReader::next_element() { return advance(']'); }

bool JsonReader::next_key() {
  if (!advance('}')) return false;
  if (look() != '"') refuse_character("a key in double quotes");
  const auto key_place = std::pair(token_line_, token_column_);
  read_string(key_);
  if (open_.back().keys == Keys::Unique) check_key_is_new();
  if (look_past_space() != ':') refuse_character("':'");
  take();
  std::tie(token_line_, token_column_) = key_place;
  return true;
}

void JsonReader::check_key_is_new() {
  const std::size_t hash = std::hash<std::string>{}(key_);
  const auto earlier = std::span(key_hashes_).subspan(open_.back().first_key);
  if (std::ranges::find(earlier, hash) != earlier.end())
    refuse(fmt::format("the key '{}' is given twice", key_));
  if (earlier.size() == max_unique_keys)
    refuse(fmt::format("more than the limit of {} keys", max_unique_keys));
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
    if (into.size() > max_string_bytes) {
      refuse(fmt::format("a string longer than the limit of {} MiB", max_string_bytes >> 20));
    }
    const int c = take();
    if (c == '"') return;
    if (c == end_of_file) refuse("the file ends too early, inside this string");
    if (c == '\n') refuse("this string is not closed on its line");
    if (c == '\\') {
      read_escape(into);
    } else {
      into += static_cast<char>(c);
    }
  }
}

void JsonReader::read_escape(std::string& into) {
  constexpr std::string_view escapes = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  const int c = take();
  if (c != 'u') {
    const std::size_t at = escapes.find(static_cast<char>(c));
    if (at == std::string_view::npos) refuse("this string has a backslash that starts no escape");
    into += meanings[at];
    return;
  }
  char32_t code = read_code_unit();
  if (code >= 0xD800 && code < 0xE000) {
    const char32_t low = code < 0xDC00 && take() == '\\' && take() == 'u' ? read_code_unit() : 0;
    if (low < 0xDC00 || low >= 0xE000) refuse("this string has half of a surrogate pair");
    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
  }
  append_utf8(code, into);
}

char32_t JsonReader::read_code_unit() {
  std::array<char, 4> digits{};
  for (char& digit : digits) digit = static_cast<char>(take());
  unsigned code = 0;
  if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end()) {
    refuse("in this string, four hexadecimal digits must follow \\u");
  }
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
  if (const Kind kind = peek(); kind == Kind::String) {
    read_string(token_);
  } else {
    if (kind != Kind::Number) expect(Kind::Number);
    read_word();
  }
  return token_;
}

std::string JsonReader::text() {
  expect(Kind::String);
  std::string result;
  read_string(result);
  return result;
}

bool JsonReader::boolean() {
  expect(Kind::Boolean);
  read_word();
  if (token_ != "true" && token_ != "false") refuse_token("a JSON value");
  return token_ == "true";
}

double JsonReader::number() {
  const Kind kind = peek();
  if (kind == Kind::Number) {
    // Most of a file is plain numbers, which can be read where they lie.
    const std::string_view ahead = rest_.substr(0, max_word_bytes);
    double number = 0;
    const auto [end, error] = std::from_chars(ahead.begin(), ahead.end(), number);
    if (error == std::errc{} && std::isfinite(number) && end != ahead.end() && !is_word_character(*end)) {
      rest_.remove_prefix(static_cast<std::size_t>(end - ahead.begin()));
      return number;
    }
  }
  if (kind == Kind::Null) {
    read_word();
    if (token_ != "null") refuse_token("a JSON value");
    return std::numeric_limits<double>::quiet_NaN();
  }
  const auto result = parse_number(number_text());
  if (!result) refuse_token("a number");
  return *result;
}

Value JsonReader::value() {
  const Kind kind = peek();
  if (kind == Kind::String) return text();
  if (kind == Kind::Boolean) return boolean();
  const auto finite = finite_value();
  if (!finite) refuse_token("a finite number of at most 64 bits");
  return *finite;
}

std::optional<Value> JsonReader::finite_value() {
  const std::string_view digits = number_text();
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), whole);
  if (end == digits.end()) return error == std::errc{} ? std::optional<Value>(whole) : std::nullopt;
  const auto real = parse_number(digits);
  if (!real) refuse_token("a number");
  return std::isfinite(*real) ? std::optional<Value>(*real) : std::nullopt;
}

void JsonReader::skip() {
  switch (peek()) {
    case Kind::Object:
      for (enter_object(Keys::Unchecked); next_key();) skip();
      break;
    case Kind::Array:
      for (enter_array(); next_element();) skip();
      break;
    case Kind::String:
      read_string(token_);
      break;
    case Kind::Boolean:
      boolean();
      break;
    default:
      number();
  }
}

void JsonReader::finish() {
  if (look_past_space() != end_of_file) refuse_character("the end of the file");
}

}  // namespace warptune
