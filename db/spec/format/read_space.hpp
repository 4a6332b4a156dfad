#pragma once

#include <vector>

#include "db/spec/format/name_table.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

inline constexpr std::size_t max_parameters = 256;
inline constexpr std::size_t max_total_values = 2 * max_list_length;  ///< The limit for a whole spec.

/// Reads the part of a spec that decides its space: dimensions, labels, sizes, parameters, derived names,
/// constraints and variants. Declares their names. Throws InputError.
void read_space(const Field& root, Spec& spec, NameTable& names);

/// Reads a parameter's values from a list or an expression. Strings that spell numbers become numbers.
std::vector<Value> read_values(const Field& field, const Constants& constants = {});

/// Removes all but the first of equal values, and returns one that it removed.
std::optional<Value> remove_repeats(std::vector<Value>& values);

/// Declares a parameter and adds it to the spec. Throws InputError if that exceeds a limit above.
void add_parameter(const Field& where, Parameter parameter, Spec& spec, NameTable& names);

}  // namespace warptune
