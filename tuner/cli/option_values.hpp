#pragma once

// These functions parse the values of options. Each accepts only what its comment lists, and throws
// BadOptionValue for anything else.

#include <cstdint>
#include <functional>
#include <string_view>

#include "db/base/error.hpp"

namespace warptune {

/// Reports a value of the wrong form. The message is a noun phrase for what was expected, such as "a whole
/// number of 1 or more". Subcommand adds the option's name and the value.
class BadOptionValue : public InputError {
 public:
  using InputError::InputError;
};

/// Returns a parser of decimal integers that are `minimum` or larger.
std::function<std::int64_t(std::string_view)> integer_at_least(std::int64_t minimum);

/// Parses a positive number of compiler processes, and lowers it to 256 if it is larger.
int parse_job_count(std::string_view text);

/// Parses a positive duration such as "500ms", "60s", "10m", "2h" or "60" into seconds.
double parse_duration_s(std::string_view text);

/// Parses an age such as "12h", "90d" or "8w" into hours.
double parse_age_hours(std::string_view text);

/// Parses a number above zero, such as "1.5".
double parse_positive_number(std::string_view text);

/// Parses a number of zero or more, such as "1e-3".
double parse_number_from_zero(std::string_view text);

/// Parses "3%" or "0.03" into 0.03.
double parse_fraction(std::string_view text);

/// Parses an architecture such as "sm_90" or "9.0" into 90, as parse_arch does.
int parse_arch_option(std::string_view text);

}  // namespace warptune
