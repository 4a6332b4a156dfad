#pragma once

#include <filesystem>

#include "db/spec/starter/declarations.hpp"
#include "db/spec/starter/seen_launch.hpp"

// These functions turn the numbers of a real launch into a spec's text.

namespace warptune {

using NamedIntegers = std::vector<std::pair<std::string, std::int64_t>>;

/// Returns the integer that a scalar had in the launch, or nothing if it is no integer.
std::optional<std::int64_t> seen_integer(const Declaration& scalar);

/// Returns the keys "type" and "value" for what a scalar had in the launch. `type` is JSON text, or "" if
/// unknown.
std::string seen_scalar_keys(const Declaration& scalar, const std::string& type);

/// Returns the simplest product of up to three of the names that equals `value`, or nothing.
std::optional<std::string> as_product(std::int64_t value, const NamedIntegers& names);

/// Returns the simplest expression such as "ceil_div(n, THREADS * ITEMS)" that gives a grid of `blocks`, or
/// else that number. It prefers the divisors that come first.
std::string as_grid(std::int64_t blocks, const NamedIntegers& dimensions, const NamedIntegers& divisors);

/// Returns whether a file of floats has a NaN among its first `count` elements.
bool has_nan(const std::filesystem::path& file, ElementType type, std::int64_t count);

}  // namespace warptune
