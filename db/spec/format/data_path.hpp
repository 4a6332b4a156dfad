#pragma once

#include <string>

#include "db/expr/value.hpp"

// The path of a data file may have expressions in braces, such as "{matrix}/values.npy". Each problem then
// has a file of its own. Such files belong to the problems, so they are no part of the kernel's fingerprint.

namespace warptune {

/// Returns whether the path has expressions. If a file has that very name, its braces are part of the name.
bool depends_on_problem(const std::string& data_path);

/// Returns the path for the problem whose names are in `scope`.
std::string data_path_at(const std::string& data_path, const Bindings& scope);

/// Returns text that expands to `literal`.
std::string with_doubled_braces(const std::string& literal);

}  // namespace warptune
