#include "db/expr/element_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "db/base/error.hpp"

namespace warptune {

namespace {

struct TypeFacts {
  std::size_t size;
  std::array<std::string_view, 8> names;  ///< warptune's name comes first, and CUDA's second.
};

constexpr std::array<TypeFacts, 14> type_facts{{
    {1, {"i8", "signed char", "int8", "int8_t", "char"}},
    {1, {"u8", "unsigned char", "uint8", "uint8_t", "uchar", "bool"}},
    {2, {"i16", "short", "int16", "int16_t"}},
    {2, {"u16", "unsigned short", "uint16", "uint16_t", "ushort"}},
    {4, {"i32", "int", "int32", "int32_t"}},
    {4, {"u32", "unsigned int", "uint32", "uint32_t", "unsigned", "uint"}},
    {8, {"i64", "long long", "int64", "int64_t", "long", "ptrdiff_t"}},
    {8, {"u64", "unsigned long long", "uint64", "uint64_t", "unsigned long", "ulong", "size_t"}},
    {2, {"f16", "__half", "float16", "half"}},
    {2, {"bf16", "__nv_bfloat16", "bfloat16", "nv_bfloat16"}},
    {4, {"f32", "float", "float32"}},
    {8, {"f64", "double", "float64"}},
    {1, {"e4m3", "__nv_fp8_e4m3", "fp8_e4m3", "f8e4m3", "float8_e4m3fn", "float8_e4m3"}},
    {1, {"e5m2", "__nv_fp8_e5m2", "fp8_e5m2", "f8e5m2", "float8_e5m2"}},
}};

const TypeFacts& facts_of(ElementType type) { return type_facts.at(static_cast<std::size_t>(type)); }

/// Describes a float of 8 or 16 bits.
struct NarrowFloat {
  int mantissa_bits, bias;
  std::uint64_t sign, largest;  ///< The sign bit, and the bits of the largest finite number.
};

NarrowFloat narrow_float(ElementType type) {
  if (type == ElementType::F16) return {10, 15, 0x8000, 0x7BFF};
  if (type == ElementType::BF16) return {7, 127, 0x8000, 0x7F7F};
  return type == ElementType::E4M3 ? NarrowFloat{3, 7, 0x80, 0x7E} : NarrowFloat{2, 15, 0x80, 0x7B};
}

/// Returns the bits of the nearest float, rounding ties to even. Returns nothing on overflow.
std::optional<std::uint64_t> narrow_float_bits(double number, const NarrowFloat& format) {
  const auto [mantissa_bits, bias, sign, largest] = format;
  const int exponent = number == 0 ? 1 - bias : std::max(std::ilogb(number), 1 - bias);
  const auto units =
      static_cast<std::uint64_t>(std::nearbyint(std::ldexp(std::abs(number), mantissa_bits - exponent)));
  // The leading one of `units` carries into the exponent, which also covers subnormals.
  const std::uint64_t bits = (static_cast<std::uint64_t>(exponent + bias - 1) << mantissa_bits) + units;
  if (bits > largest) return std::nullopt;
  return bits | (std::signbit(number) ? sign : 0U);
}

float narrow_float_value(std::uint64_t bits, ElementType type) {
  const auto [mantissa_bits, bias, sign, largest] = narrow_float(type);
  const std::uint64_t magnitude = bits & (sign - 1);
  const auto exponent = static_cast<int>(magnitude >> mantissa_bits);
  const std::uint64_t units =
      magnitude - (static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << mantissa_bits);
  float value = std::ldexp(static_cast<float>(units), std::max(exponent, 1) - bias - mantissa_bits);
  if (magnitude > largest) value = magnitude == largest + 1 && type != ElementType::E4M3 ? INFINITY : NAN;
  return (bits & sign) != 0 ? -value : value;
}

std::optional<std::uint64_t> float_bits(ElementType type, double number) {
  if (type == ElementType::F64) return std::bit_cast<std::uint64_t>(number);
  if (type != ElementType::F32) return narrow_float_bits(number, narrow_float(type));
  if (std::abs(number) >= 0x1.ffffffp127) return std::nullopt;
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

std::optional<std::uint64_t> integer_bits(ElementType type, const Value& value, double number) {
  if (number != std::trunc(number)) return std::nullopt;
  const auto* exact = std::get_if<std::int64_t>(&value);
  if (exact == nullptr && std::abs(number) >= 0x1p63) return std::nullopt;
  const std::int64_t integer = exact != nullptr ? *exact : static_cast<std::int64_t>(number);
  const bool is_signed = name_of(type)[0] == 'i';
  const auto value_bits = std::min<std::size_t>(63, size_of(type) * 8 - (is_signed ? 1 : 0));
  const std::int64_t rest = integer >> value_bits;
  if (rest != 0 && (!is_signed || rest != -1)) return std::nullopt;
  return static_cast<std::uint64_t>(integer);
}

}  // namespace

std::optional<ElementType> parse_element_type(std::string_view name) {
  for (std::size_t i = 0; i < type_facts.size() && !name.empty(); ++i) {
    const auto& names = type_facts[i].names;
    if (std::find(names.begin(), names.end(), name) != names.end()) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

std::optional<ElementLayout> parse_element_layout(std::string_view name) {
  if (const auto type = parse_element_type(name)) return ElementLayout{*type, 1};
  if (name == "dim3") return ElementLayout{ElementType::U32, 3};
  for (const std::string_view complex : {"c64", "complex64", "cuComplex", "cuFloatComplex"}) {
    if (name == complex) return ElementLayout{ElementType::F32, 2};
  }
  if (name == "c128" || name == "complex128" || name == "cuDoubleComplex")
    return ElementLayout{ElementType::F64, 2};
  for (const int components : {16, 8, 4, 3, 2, 1}) {
    const std::string ending = std::to_string(components);
    if (!name.ends_with(ending)) continue;
    std::string_view element = name.substr(0, name.size() - ending.size());
    if (element.ends_with("longlong")) element.remove_suffix(4);
    if (const auto type = parse_element_type(element)) return ElementLayout{*type, components};
  }
  return std::nullopt;
}

std::int64_t ElementLayout::alignment() const {
  const auto element_bytes = static_cast<std::int64_t>(size_of(type));
  return components == 3 ? element_bytes : std::min<std::int64_t>(16, element_bytes * components);
}

std::string_view name_of(ElementType type) { return facts_of(type).names[0]; }
std::string_view c_name_of(ElementType type) { return facts_of(type).names[1]; }
std::size_t size_of(ElementType type) { return facts_of(type).size; }
bool is_float(ElementType type) { return type >= ElementType::F16; }

std::string encode_element(ElementType type, const Value& value) {
  static_assert(std::endian::native == std::endian::little);
  std::optional<std::uint64_t> bits;
  if (const auto number = as_number(value); number && std::isfinite(*number)) {
    bits = is_float(type) ? float_bits(type, *number) : integer_bits(type, value, *number);
  }
  if (!bits) throw InputError(fmt::format("{} does not fit the type {}", to_json(value), name_of(type)));
  std::string bytes(size_of(type), '\0');
  std::memcpy(bytes.data(), &*bits, bytes.size());
  return bytes;
}

std::string converted_element(const void* element, ElementType from, ElementType to) {
  if (from == to) return {static_cast<const char*>(element), size_of(to)};
  const auto convert = [&]<class Number>(Number number) {
    std::memcpy(&number, element, sizeof number);
    if constexpr (std::is_integral_v<Number>) {
      if (std::in_range<std::int64_t>(number)) return encode_element(to, static_cast<std::int64_t>(number));
    }
    return encode_element(to, static_cast<double>(number));
  };
  using enum ElementType;
  // clang-format off
  switch (from) {
    case I8: return convert(std::int8_t{});
    case U8: return convert(std::uint8_t{});
    case I16: return convert(std::int16_t{});
    case U16: return convert(std::uint16_t{});
    case I32: return convert(std::int32_t{});
    case U32: return convert(std::uint32_t{});
    case I64: return convert(std::int64_t{});
    case U64: return convert(std::uint64_t{});
    case F32: return convert(float{});
    case F64: return convert(double{});
    default: throw InputError(fmt::format("a {} is not converted to other types", name_of(from)));
  }
  // clang-format on
}

std::string element_text(ElementType type, std::string_view bytes) {
  std::uint64_t bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), size_of(type));
  if (type == ElementType::F64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (type == ElementType::F32)
    return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (is_float(type)) return fmt::format("{}", narrow_float_value(bits, type));
  const std::size_t unused = 64 - 8 * size_of(type);
  if (name_of(type)[0] == 'u') return std::to_string(bits);
  return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
}

}  // namespace warptune
