#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "db/expr/element_type.hpp"

namespace warptune {

/// A type that is one element or a short vector of them.
struct ElementLayout {
  ElementType type = ElementType::F32;
  std::int64_t lanes = 1;
};

/// Takes what parse_element_type takes, and vectors such as float4, uchar3 and __half2.
std::optional<ElementLayout> parse_element_layout(std::string_view name);

}  // namespace warptune
