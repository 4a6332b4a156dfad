#include "tuner/compile/type_fit.hpp"

#include <cmath>

#include "db/base/words.hpp"

namespace warptune {
namespace {

std::string_view without_qualifiers(std::string_view type) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  return trimmed(type);
}

/// Returns whether kernels commonly hold the bits of a float in this integer type.
bool holds_float_bits(ElementType integer) {
  return integer != ElementType::I32 && integer != ElementType::I64;
}

/// Returns whether an integer is too close to zero to be meant as the bits of a float. Such bits are a
/// subnormal number, or a NaN if they are negative.
bool is_small_integer(const ScalarOperand& integer, ElementType read_as) {
  const int mantissa_bits = read_as == ElementType::F64 ? 52 : read_as == ElementType::F32 ? 23 : 7;
  return std::abs(std::stod(element_text(integer.type, integer.bytes))) < std::ldexp(1, mantissa_bits);
}

}  // namespace

DeclaredType declared_type(std::string_view type) {
  type = without_qualifiers(type);
  const bool pointer = type.ends_with('*') || type.ends_with('&');
  if (pointer) type = without_qualifiers(type.substr(0, type.size() - 1));
  // A member that is a C array is judged by its elements.
  if (!pointer) type = without_qualifiers(trimmed(type.substr(0, type.find('['))));
  const std::optional<ElementLayout> layout = parse_element_layout(type);
  // The compiler has resolved every typedef, so a name such as float16 or int8 is a struct of the source's.
  const bool built_in =
      layout && (layout->components > 1 || type == c_name_of(layout->type) || type == "char" ||
                 type == "bool" || type == "long" || type == "unsigned long");
  return {pointer, built_in ? layout : std::nullopt};
}

TypeFit scalar_fit(const ScalarOperand& scalar, const DeclaredType& declared) {
  const bool zero = scalar.bytes.find_first_not_of('\0') == std::string::npos;
  if (declared.pointer) return zero ? TypeFit::Fits : TypeFit::Wrong;
  const bool is_list = scalar.bytes.size() > size_of(scalar.type);
  if (!declared.layout || (is_list ? scalar.type == ElementType::U8 : declared.layout->components > 1))
    return TypeFit::Fits;
  const ElementType wanted = declared.layout->type;
  if (wanted == scalar.type || (!is_float(wanted) && !is_float(scalar.type))) return TypeFit::Fits;
  // Zero has the same bits in every type.
  if (zero) return TypeFit::Doubtful;
  if (is_float(wanted) && (is_float(scalar.type) || is_small_integer(scalar, wanted))) return TypeFit::Wrong;
  if (size_of(wanted) <= 2) return TypeFit::Fits;
  return is_float(wanted) || holds_float_bits(wanted) ? TypeFit::Doubtful : TypeFit::Wrong;
}

TypeFit array_fit(const Buffer& array, const DeclaredType& declared) {
  if (!declared.layout) return TypeFit::Fits;
  const ElementType wanted = declared.layout->type;
  const bool vector = declared.layout->components > 1;
  // A 64-bit integer may be a uintptr_t or a CUdeviceptr.
  if (!declared.pointer) return is_float(wanted) ? TypeFit::Wrong : TypeFit::Doubtful;
  if (wanted == array.type || (size_of(wanted) == 1 && !(is_float(wanted) && is_float(array.type))))
    return TypeFit::Fits;
  if (size_of(array.type) == 1 && (array.role == Role::Scratch || !is_float(wanted))) return TypeFit::Fits;

  const bool same_size = size_of(wanted) == size_of(array.type);
  if (!is_float(wanted)) {
    const bool moves_bits = holds_float_bits(wanted) && size_of(wanted) >= size_of(array.type);
    return vector || (is_float(array.type) ? moves_bits : same_size) ? TypeFit::Fits : TypeFit::Doubtful;
  }
  // NumPy saves bf16 as 16-bit integers.
  if (!is_float(array.type)) return same_size && size_of(wanted) == 2 ? TypeFit::Fits : TypeFit::Doubtful;
  // A float4* is a common way to load 16 bytes of any type, and a scratch array has no contents to misread.
  return vector || array.role == Role::Scratch ? TypeFit::Doubtful : TypeFit::Wrong;
}

}  // namespace warptune
