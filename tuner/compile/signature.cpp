#include "tuner/compile/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "db/base/words.hpp"

namespace warptune {

namespace {

enum class TypeFit { Fits, Doubtful, Wrong };

/// A kernel argument's C++ type, reduced to what the rules ask about.
struct DeclaredType {
  bool pointer = false;
  /// The type of the value, or of what the pointer points to. It is empty for void, structs and enums.
  std::optional<ElementLayout> layout;
};

std::string_view without_qualifiers(std::string_view type) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  }
  return trimmed(type);
}

DeclaredType declared_type(std::string_view type) {
  type = without_qualifiers(type);
  const bool pointer = type.ends_with('*') || type.ends_with('&');
  if (pointer) type = without_qualifiers(type.substr(0, type.size() - 1));
  const std::optional<ElementLayout> layout = parse_element_layout(type);
  // The compiler has resolved every typedef, so a name such as float16 or int8 is a struct of the source's.
  const bool built_in =
      layout && (layout->components > 1 || type == c_name_of(layout->type) || type == "char" ||
                 type == "bool" || type == "long" || type == "unsigned long");
  return {pointer, built_in ? layout : std::nullopt};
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

TypeFit scalar_fit(const ScalarOperand& scalar, const DeclaredType& declared) {
  const bool zero = scalar.bytes.find_first_not_of('\0') == std::string::npos;
  if (declared.pointer) return zero ? TypeFit::Fits : TypeFit::Wrong;
  if (!declared.layout || declared.layout->components > 1) return TypeFit::Fits;
  const ElementType wanted = declared.layout->type;
  if (wanted == scalar.type || (!is_float(wanted) && !is_float(scalar.type))) return TypeFit::Fits;
  // Zero has the same bits in every type.
  if (zero) return TypeFit::Doubtful;
  if (is_float(wanted) && (is_float(scalar.type) || is_small_integer(scalar, wanted))) return TypeFit::Wrong;
  if (size_of(wanted) == 2) return TypeFit::Fits;
  return is_float(wanted) || holds_float_bits(wanted) ? TypeFit::Doubtful : TypeFit::Wrong;
}

TypeFit array_fit(const Buffer& array, const DeclaredType& declared) {
  if (!declared.layout) return TypeFit::Fits;
  const ElementType wanted = declared.layout->type;
  const bool vector = declared.layout->components > 1;
  // A 64-bit integer may be a uintptr_t or a CUdeviceptr.
  if (!declared.pointer) return is_float(wanted) ? TypeFit::Wrong : TypeFit::Doubtful;
  if (wanted == array.type || size_of(wanted) == 1) return TypeFit::Fits;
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

int operand_bytes(const Operand& operand) {
  if (const auto* scalar = std::get_if<ScalarOperand>(&operand))
    return static_cast<int>(scalar->bytes.size());
  return std::holds_alternative<TensorMap>(operand) ? 128 : 8;
}

/// Describes each argument that fits its kernel as well as `fit` says, once. Arguments of the wrong size are
/// left out.
std::vector<std::string> arguments_with(TypeFit fit, const Job& job, const Image& image) {
  std::vector<std::string> found;
  for (const Step* step : job.steps()) {
    const CompiledKernel& kernel = image.kernels.at(step->kernel);
    for (std::size_t i = 0; i < std::min(kernel.argument_types.size(), step->operands.size()); ++i) {
      const Operand& operand = step->operands[i];
      if (kernel.argument_bytes[i] != operand_bytes(operand)) continue;
      const DeclaredType declared = declared_type(kernel.argument_types[i]);
      std::string passed;
      if (const auto* scalar = std::get_if<ScalarOperand>(&operand)) {
        if (scalar_fit(*scalar, declared) == fit)
          passed = fmt::format("a scalar of {}", name_of(scalar->type));
      } else if (const auto* index = std::get_if<std::size_t>(&operand)) {
        const Buffer& array = job.buffers[*index];
        if (array_fit(array, declared) == fit)
          passed = fmt::format("'{}', an array of {}", array.name, name_of(array.type));
      }
      if (passed.empty()) continue;
      const std::string text =
          fmt::format("argument {} of {} is '{}', but the spec passes {}", i + 1,
                      step->kernel.substr(0, step->kernel.find('<')), kernel.argument_types[i], passed);
      if (std::ranges::count(found, text) == 0) found.push_back(text);
    }
  }
  return found;
}

}  // namespace

std::optional<std::string> argument_size_mismatch(const Job& job, const Image& image) {
  for (const Step* step : job.steps()) {
    const std::vector<int>& wanted = image.kernels.at(step->kernel).argument_bytes;
    if (wanted.size() != step->operands.size()) {
      return fmt::format("{} takes {} arguments, but the spec passes {}", step->kernel, wanted.size(),
                         step->operands.size());
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const Operand& operand = step->operands[i];
      if (wanted[i] == operand_bytes(operand)) continue;
      const auto* buffer = std::get_if<std::size_t>(&operand);
      return fmt::format("argument {} of {} has {} bytes, but the spec passes {}", i + 1, step->kernel,
                         wanted[i],
                         buffer != nullptr ? "a pointer to '" + job.buffers[*buffer].name + "'"
                                           : fmt::format("a value of {} bytes", operand_bytes(operand)));
    }
  }
  return std::nullopt;
}

std::optional<std::string> signature_mismatch(const Job& job, const Image& image) {
  if (auto why = argument_size_mismatch(job, image)) return why;
  const std::vector<std::string> mistakes = arguments_with(TypeFit::Wrong, job, image);
  if (mistakes.empty()) return std::nullopt;
  return mistakes.front() + ". Check the arguments' types and their order";
}

std::vector<std::string> signature_doubts(const Job& job, const Image& image) {
  return arguments_with(TypeFit::Doubtful, job, image);
}

}  // namespace warptune
