#pragma once

#include <optional>
#include <string_view>

#include "db/expr/value.hpp"

namespace warptune {

/// Parses what to_json wrote. Returns nothing unless the text is one object of numbers, booleans and strings.
std::optional<Config> config_from_json(std::string_view json);

}  // namespace warptune
