#pragma once

#include <fmt/core.h>
#include <warptune/launch.h>

#include <optional>
#include <string_view>

#include "db/base/error.hpp"
#include "db/expr/element_type.hpp"

// Reads the type of a warptune_argument, for the launch library and the tuning library.

namespace warptune {

inline constexpr std::string_view const_prefix = "const ";

inline bool is_const(const warptune_argument& given) {
  return given.type != nullptr && given.type[0] == const_prefix[0] &&
         std::string_view(given.type).starts_with(const_prefix);
}

/// Returns the name of the type without "const". The argument must have a type.
inline std::string_view type_name(const warptune_argument& given) {
  return given.type + (is_const(given) ? const_prefix.size() : 0);
}

/// Returns the element type, or nothing if the caller does not say. Throws InputError for an unknown one.
inline std::optional<ElementType> element_type_of(const warptune_argument& given) {
  if (given.type == nullptr || (type_name(given) == "void" && given.count != WARPTUNE_SCALAR))
    return std::nullopt;
  if (const std::optional<ElementLayout> layout = parse_element_layout(type_name(given))) return layout->type;
  throw InputError(fmt::format("argument '{}' has the unknown type '{}'", given.name, given.type));
}

/// Returns the elements in each item that the argument's count counts, or nothing if it does not name their
/// type.
inline std::optional<std::int64_t> components_of(const warptune_argument& given) {
  const std::optional<ElementLayout> layout =
      given.type != nullptr ? parse_element_layout(type_name(given)) : std::nullopt;
  return layout ? std::optional(layout->components) : std::nullopt;
}

}  // namespace warptune
