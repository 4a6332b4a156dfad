#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "db/expr/value.hpp"

namespace warptune {

/// E4M3 and E5M2 are the two 8-bit floats. E4M3 has no infinity, and only one NaN of each sign.
enum class ElementType { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, E4M3, E5M2 };

/// Parses warptune's names (f32), NumPy's (float32) and C's (float, unsigned int, uint8_t, __half).
std::optional<ElementType> parse_element_type(std::string_view name);

/// A scalar type, or a vector type such as float4.
struct ElementLayout {
  ElementType type = ElementType::F32;
  std::int64_t components = 1;

  /// Returns the alignment in bytes that CUDA gives the type.
  std::int64_t alignment() const;
};

/// Parses the names that parse_element_type accepts, vector types such as float4, __half2 and dim3, and
/// complex types such as c64, which are two floats.
std::optional<ElementLayout> parse_element_layout(std::string_view name);

std::string_view name_of(ElementType type);    ///< Returns warptune's name, such as "f32".
std::string_view c_name_of(ElementType type);  ///< Returns the name in CUDA C++, such as "float".
std::size_t size_of(ElementType type);
bool is_float(ElementType type);

/// Returns the bytes of `value` converted to `type`. Throws InputError if the value is a string, is out of
/// range, or has a fraction while the type is an integer.
std::string encode_element(ElementType type, const Value& value);

/// Returns the bytes of the element of type `from` at `element`, converted to the type `to`. Throws
/// InputError as encode_element does, and for a 16-bit float that is to become another type.
std::string converted_element(const void* element, ElementType from, ElementType to);

/// Formats the element that `bytes` holds, for use in a message.
std::string element_text(ElementType type, std::string_view bytes);

}  // namespace warptune
