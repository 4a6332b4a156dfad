#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/spec/spec.hpp"

namespace warptune {

/// Returns the sorted names of the specs under kernels/, which are embedded in the binary.
std::vector<std::string> builtin_names();
std::optional<Spec> builtin_spec(std::string_view name);

/// Returns whether `stored` is a user's own kernel that has a built-in kernel's name, rather than a version
/// of it.
bool only_shares_name(const Spec& stored, const Spec& builtin);

}  // namespace warptune
