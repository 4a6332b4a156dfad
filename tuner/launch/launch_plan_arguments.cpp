// The methods of LaunchPlan that check the caller's arguments against the spec.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/launch/c_argument.hpp"
#include "tuner/launch/launch_plan.hpp"

namespace warptune {
namespace {

/// Returns whether `parts` write an array. A scratch array is filled by the first part that uses it, and
/// later parts may only read it.
bool is_written(const LaunchPlan::Array& array, unsigned parts) {
  if (array.buffer->role == Role::Input) return false;
  const unsigned first_part = array.parts & -array.parts;
  return ((array.buffer->role == Role::Scratch ? first_part : array.parts) & parts) != 0;
}

ElementType given_type(const warptune_argument& given, ElementType expected) {
  return type_name(given) == name_of(expected) ? expected : element_type_of(given).value_or(expected);
}

std::string converted_scalar(const warptune_argument& given, ElementType from, ElementType to) try {
  return converted_element(given.data, from, to);
} catch (const InputError& error) {
  throw InputError(fmt::format("argument '{}': {}", given.name, error.what()));
}

/// Throws unless the spec has a scalar of that name.
void require_scalar(const Spec& spec, const warptune_argument& given) {
  const auto found = std::ranges::find(spec.arguments, given.name, &Argument::name);
  if (found == spec.arguments.end()) {
    std::vector<std::string> names;
    names.reserve(spec.arguments.size());
    for (const Argument& argument : spec.arguments) names.push_back(argument.name);
    throw InputError(
        fmt::format("{} has no argument '{}'{}", spec.name, given.name, suggestion(given.name, names)));
  }
  if (found->role == Role::TensorMap) {
    throw InputError(fmt::format("argument '{}' is made from '{}'; pass that", given.name, found->map.of));
  }
  if (given.count != WARPTUNE_SCALAR) {
    throw InputError(fmt::format("argument '{}' is a scalar, not an array", given.name));
  }
  if (given.data == nullptr || given.type == nullptr) {
    throw InputError(fmt::format("the scalar '{}' needs a value and a type", given.name));
  }
}

}  // namespace

LaunchPlan::Array* LaunchPlan::array_named(std::string_view name) {
  const auto found =
      std::ranges::find_if(arrays_, [&](const Array& each) { return each.buffer->name == name; });
  return found != arrays_.end() ? &*found : nullptr;
}

std::int64_t LaunchPlan::bind(std::span<const warptune_argument> arguments) {
  for (Array& array : arrays_) array.passed = false;
  for (Scalar& scalar : scalars_) {
    if (std::exchange(scalar.passed, false)) scalar.set(scalar.from_spec);
  }
  std::int64_t lower_alignment = 0;
  for (const warptune_argument& given : arguments) {
    if (given.name == nullptr) throw InputError("an argument has no name");
    Array* array = array_named(given.name);
    if (array == nullptr) {
      bind_scalar(given);
      continue;
    }
    bind_array(*array, given);
    if (*array->address % static_cast<DevicePointer>(array->buffer->alignment) != 0) {
      const auto lowest_bit = static_cast<std::int64_t>(*array->address & -*array->address);
      lower_alignment = lower_alignment == 0 ? lowest_bit : std::min(lower_alignment, lowest_bit);
    }
  }
  return lower_alignment;
}

void LaunchPlan::bind_array(Array& array, const warptune_argument& given) const {
  const Buffer& buffer = *array.buffer;
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("argument '{}' of {} {}", buffer.name, choice_.kernel, why));
  };
  if (std::exchange(array.passed, true)) refuse("is given twice");
  if (given.count == WARPTUNE_SCALAR) refuse("is an array, not a scalar");
  if (given.type != nullptr && given_type(given, buffer.type) != buffer.type) {
    refuse(fmt::format("holds {}, but at {} it must hold {}", type_name(given), to_text(choice_.problem),
                       name_of(buffer.type)));
  }
  array.read_only = is_const(given);
  *array.address = reinterpret_cast<std::uintptr_t>(given.data);
  if (*array.address == 0 && buffer.count > 0 && !buffer.from_caller) refuse("is null");
  if (*array.address % size_of(buffer.type) != 0) {
    refuse(fmt::format("is not aligned to its elements of {} bytes", size_of(buffer.type)));
  }
}

void LaunchPlan::bind_scalar(const warptune_argument& given) {
  require_scalar(choice_.version->spec, given);
  for (Scalar& scalar : scalars_) {
    if (scalar.argument->name != given.name) continue;
    if (std::exchange(scalar.passed, true))
      throw InputError(fmt::format("argument '{}' is given twice", given.name));
    std::string_view bytes(static_cast<const char*>(given.data), scalar.from_spec.size());
    std::string converted;
    if (const ElementType type = given_type(given, scalar.type); type != scalar.type) {
      if (!scalar.argument->struct_bytes.empty())
        throw InputError(
            fmt::format("argument '{}' is a struct, so its type must be given as u8", given.name));
      converted = converted_scalar(given, type, scalar.type);
      bytes = converted;
    }
    scalar.set(bytes);
    // Only a constant may be changed, because the grid and the arrays' lengths were computed from the same
    // names.
    if (!scalar.argument->from_caller && bytes != scalar.from_spec &&
        !scalar.argument->value.names().empty()) {
      throw InputError(
          fmt::format("argument '{}' follows from the size and the configuration, and is {} here", given.name,
                      to_text(scalar.argument->value.evaluate(choice_.scope()))));
    }
  }
}

void LaunchPlan::check_arrays(unsigned parts, std::span<const warptune_argument> arguments) {
  for (const warptune_argument& given : arguments) {
    const Array* array = given.count >= 0 ? array_named(given.name) : nullptr;
    if (array != nullptr && !array->buffer->from_caller && given.count < array->buffer->count) {
      throw InputError(fmt::format("argument '{}' of {} has {} elements, but at {} it needs {}", given.name,
                                   choice_.kernel, given.count, to_text(choice_.problem),
                                   array->buffer->count));
    }
  }
  for (const Scalar& scalar : scalars_) {
    const Argument& argument = *scalar.argument;
    if (argument.from_caller && !scalar.passed && argument.value.names().empty())
      throw InputError(fmt::format("argument '{}' of {} is missing", argument.name, choice_.kernel));
  }
  for (const Array& array : arrays_) {
    if (array.passed && array.read_only && is_written(array, parts)) {
      throw InputError(fmt::format("argument '{}' of {} is read-only, but the kernel writes it",
                                   array.buffer->name, choice_.kernel));
    }
    if (array.passed || (array.parts & parts) == 0) continue;
    const bool scratch = array.buffer->role == Role::Scratch;
    if (scratch && !array.buffer->from_caller && (array.parts & ~parts) == 0) continue;
    throw InputError(fmt::format(
        "argument '{}' of {} is missing{}", array.buffer->name, choice_.kernel,
        scratch && !array.buffer->from_caller
            ? "; it carries data between setup, timed and finish launches, so pass it or run them all"
            : ""));
  }
}

}  // namespace warptune
