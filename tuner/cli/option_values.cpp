#include "tuner/cli/option_values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/expr/value.hpp"
#include "db/json/json_reader.hpp"
#include "db/model/gpu_names.hpp"

namespace warptune {
namespace {

struct UnitSuffix {
  std::string_view suffix;
  double factor;
};

/// Returns the number in `text` times the factor of the first unit that `text` ends with. Returns nothing if
/// no unit fits, or if the rest is negative or not a number.
std::optional<double> parse_quantity(std::string_view text, std::initializer_list<UnitSuffix> units) {
  for (const auto& [suffix, factor] : units) {
    if (!text.ends_with(suffix)) continue;
    const Value value = parse_value(trimmed(text.substr(0, text.size() - suffix.size())));
    const auto number = std::holds_alternative<bool>(value) ? std::nullopt : as_number(value);
    return number && *number >= 0 ? std::optional(*number * factor) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::function<std::int64_t(std::string_view)> integer_at_least(std::int64_t minimum) {
  return [minimum](std::string_view text) {
    const Value value = parse_value(text);
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number != nullptr && *number >= minimum) return *number;
    throw BadOptionValue(fmt::format("a whole number of {} or more", minimum));
  };
}

int parse_job_count(std::string_view text) {
  return static_cast<int>(std::min<std::int64_t>(integer_at_least(1)(text), 256));
}

double parse_duration_s(std::string_view text) {
  const auto time_s =
      parse_quantity(text, {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}});
  if (time_s > 0) return *time_s;
  throw BadOptionValue("a time such as 500ms, 60s, 10m or 2h");
}

double parse_age_hours(std::string_view text) {
  // A bare number is rejected, because a wrong guess at its unit would delete results.
  if (const auto hours = parse_quantity(text, {{"h", 1}, {"d", 24}, {"w", 168}})) return *hours;
  throw BadOptionValue("an age such as 12h, 90d or 8w");
}

double parse_positive_number(std::string_view text) {
  if (const auto number = parse_quantity(text, {{"", 1}}); number > 0) return *number;
  throw BadOptionValue("a number above zero");
}

double parse_number_from_zero(std::string_view text) {
  const double number = parse_number(text).value_or(-1);
  if (!(number >= 0)) throw BadOptionValue("a number of zero or more");
  return number;
}

double parse_fraction(std::string_view text) {
  const auto fraction = parse_quantity(text, {{"%", 0.01}, {"", 1}});
  // A bare 3 is rejected, because it could mean 3% or 300%.
  if (fraction && (*fraction < 1 || text.ends_with('%'))) return *fraction;
  throw BadOptionValue("a share such as 3% or 0.03");
}

int parse_arch_option(std::string_view text) {
  if (const std::optional<int> arch = parse_arch(text)) return *arch;
  throw BadOptionValue("an architecture such as sm_90");
}

}  // namespace warptune
