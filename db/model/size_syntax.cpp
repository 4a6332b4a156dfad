#include "db/model/size_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "db/base/error.hpp"
#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/expr/value.hpp"

namespace warptune {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

bool starts_like_a_number(std::string_view text) {
  return is_all_digits(text.substr(std::min(text.find_first_not_of("+-."), text.size()), 1));
}

/// Returns whether two groups of digits could be one number with a thousands separator, as in 8,192.
bool could_be_thousands(std::string_view before, std::string_view after) {
  return before.size() <= 3 && after.size() == 3 && is_all_digits(before) && is_all_digits(after);
}

/// Returns the letters that a number ends with, in lower case: "ki" for "8Ki".
std::string number_suffix(std::string_view text) {
  return lower_case(std::string(trimmed(text.substr(text.find_last_of(decimal_digits) + 1))));
}

bool has_multiplier(std::string_view text) {
  const std::string suffix = number_suffix(text);
  if (!starts_like_a_number(text) || suffix.find_first_of("kmgt") != 0) return false;
  const std::string unit = suffix.substr(1);
  return unit.empty() || unit == "i" || unit == "b" || unit == "ib";
}

/// Splits "4 × 5x6" at its multiplication signs.
std::vector<std::string> factors_of(std::string_view piece) {
  std::string shape(piece);
  for (const std::string_view sign : {"X", "*", "×"}) {
    for (std::size_t at = 0; (at = shape.find(sign, at)) != std::string::npos;)
      shape.replace(at, sign.size(), "x");
  }
  const std::vector<std::string_view> factors = split_trimmed(shape, 'x');
  return {factors.begin(), factors.end()};
}

/// Returns what is inside the brackets of a tuple or a list, such as "(4, 5)" or "(4,)", if the text is one.
std::optional<std::string_view> inside_brackets(std::string_view text) {
  if (!(text.starts_with('(') && text.ends_with(')')) && !(text.starts_with('[') && text.ends_with(']')))
    return std::nullopt;
  text = trimmed(text.substr(1, text.size() - 2));
  if (text.ends_with(',')) text.remove_suffix(1);
  return text;
}

}  // namespace

std::vector<SizePart> size_parts(std::string_view size) {
  using Kind = SizePart::Kind;
  const std::optional<std::string_view> tuple = inside_brackets(trimmed(size));
  std::vector<SizePart> parts;
  std::size_t pieces = 0, words = 0;
  for (const std::string_view piece : split_trimmed(tuple.value_or(size), ',')) {
    const std::vector<std::string_view> sides = split_trimmed(piece, '=');
    if (sides.empty() || sides.size() > 2 || sides.front().empty() || sides.back().empty())
      refuse_size(size, "write it as 4096x2048, or as name=value pairs between commas");
    if (sides.size() == 2) {
      parts.push_back({Kind::Named, std::string(sides[0]), std::string(sides[1])});
    } else if (parts.empty() && starts_like_a_number(piece)) {
      for (std::string& factor : factors_of(piece))
        parts.push_back({Kind::Number, "", std::move(factor), parts.size()});
    } else if (parts.size() == pieces && is_plain_number(piece) && parts.back().kind == Kind::Number) {
      // Numbers between commas are a shape, but only if no multiplication sign came before.
      if (const std::string& before = parts.back().text; !tuple && could_be_thousands(before, piece)) {
        refuse_size(size, fmt::format("'{0},{1}' could be one number or two; write {0}{1} or {0}x{1}", before,
                                      piece));
      }
      parts.push_back({Kind::Number, "", std::string(piece), parts.size()});
    } else {
      parts.push_back({Kind::Word, "", std::string(piece), words++});
    }
    ++pieces;
  }
  return parts;
}

std::int64_t dimension_value(std::string_view size, const SizePart& part) {
  const std::string_view text = part.text;
  if (has_multiplier(text)) {
    refuse_size(size, fmt::format("'{}' is ambiguous, because its suffix could count in 1000s or in 1024s; "
                                  "write the number in full",
                                  text));
  }
  const std::size_t point = text.find('.');
  if (point != std::string_view::npos && could_be_thousands(text.substr(0, point), text.substr(point + 1))) {
    refuse_size(size, fmt::format("'{}' is ambiguous, because its point could separate thousands or "
                                  "decimals; write a whole number without it",
                                  text));
  }
  std::string digits(text);
  if (starts_like_a_number(text) && !text.ends_with('_')) std::erase(digits, '_');
  const Value value = parse_value(digits);
  if (const auto* integer = std::get_if<std::int64_t>(&value); integer != nullptr && *integer >= 1)
    return *integer;
  // Beyond 2^53, a double may not be the number that was written.
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && *number >= 1 && *number < 0x1p53 && *number == std::floor(*number))
    return static_cast<std::int64_t>(*number);
  refuse_size(size, fmt::format("{} must be a whole number from 1 to 2^63 - 1, not '{}'", part.name, text));
}

std::pair<std::int64_t, std::int64_t> dimension_range(std::string_view size, const SizePart& part) {
  const std::string_view text = part.text;
  const auto value = [&](std::string_view end) {
    return dimension_value(size, {part.kind, part.name, std::string(trimmed(end))});
  };
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) {
    const std::int64_t only = dimension_value(size, part);
    return {only, only};
  }
  const std::string_view rest = text.substr(dots + 2);
  if (dots == 0 || rest.empty() || rest.starts_with('.'))
    refuse_size(size, fmt::format("write a range with both ends and two dots, as in {}=1..8192", part.name));
  const std::int64_t first = value(text.substr(0, dots)), last = value(rest);
  if (first > last)
    refuse_size(size, fmt::format("the range of {} must start with its smaller end", part.name));
  return {first, last};
}

bool is_plain_number(std::string_view text) {
  const Value value = parse_value(text);
  return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
}

bool looks_like_a_number(std::string_view text) {
  if (!starts_like_a_number(text)) return false;
  const std::string lower = lower_case(std::string(text));
  if (is_plain_number(text) || has_multiplier(text) || lower.starts_with("0x")) return true;
  // A word has letters, which follow its digits directly and are not the suffix of a literal in C.
  const std::size_t letter = lower.find_first_of("abcdefghijklmnopqrstuvwxyz");
  return letter == std::string::npos || trimmed(text.substr(0, letter)).size() < letter ||
         lower.find_first_not_of("ulf", letter) == std::string::npos;
}

void refuse_size(std::string_view size, std::string_view why) {
  throw InputError(fmt::format("bad size '{}': {}", size, why));
}

void refuse_word(std::string_view size, const SizePart& word, std::string_view advice) {
  if (!starts_like_a_number(word.text))
    refuse_size(size, fmt::format("'{}' is neither a number nor a known label; {}", word.text, advice));
  refuse_size(size, fmt::format("'{}' cannot follow that comma; write whole numbers without separators or "
                                "suffixes, as in 8192x4096",
                                word.text));
}

}  // namespace warptune
