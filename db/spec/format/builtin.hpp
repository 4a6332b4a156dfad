#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/spec/spec.hpp"

namespace warptune {

/// The specs under kernels/, which are embedded in the binary, sorted by name.
std::vector<std::string> builtin_names();
std::optional<Spec> builtin_spec(std::string_view name);

/// Whether a spec is a user's own kernel that happens to have a built-in one's name, not a version of it.
bool only_shares_name(const Spec& stored, const Spec& builtin);

}  // namespace warptune
