// The methods of LaunchPlan that check the caller's arguments against the spec.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "db/base/words.hpp"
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

/// Array libraries present 8-bit floats as bytes.
bool holds(const warptune_argument& array, ElementType expected) {
  const ElementType type = given_type(array, expected);
  return type == expected || (type == ElementType::U8 && size_of(expected) == 1 && is_float(expected));
}

std::string converted_scalar(const warptune_argument& given, ElementType from, ElementType to) try {
  return converted_element(given.data, from, to);
} catch (const InputError& error) {
  throw InputError(fmt::format("argument '{}': {}", given.name, error.what()));
}

/// Throws unless a value of several elements is given as plain bytes, or as a vector type of that size.
void require_whole_value(const warptune_argument& given, ElementType type, std::size_t bytes) {
  if (type_name(given) == "u8" ||
      (element_type_of(given) == type && components_of(given).value_or(0) * size_of(type) == bytes))
    return;
  throw InputError(
      fmt::format("argument '{}' is a vector or a struct of {} bytes, so its type must be given as u8",
                  given.name, bytes));
}

/// Throws unless the spec has a scalar of that name.
void require_scalar(const Spec& spec, const warptune_argument& given) {
  const auto found = std::ranges::find(spec.arguments, std::string_view(given.name), &Argument::name);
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
  for (TextureUse& use : textures_) {
    if (std::exchange(use.passed, false)) job_.use_texture(use.texture->name, std::nullopt);
  }
  std::int64_t lower_alignment = 0;
  for (const warptune_argument& given : arguments) {
    if (given.name == nullptr) throw InputError("an argument has no name");
    bind_one(given, lower_alignment);
  }
  for (const TextureUse& use : textures_) arrays_[use.buffer].parts = arrays_[use.buffer].direct_parts;
  for (const TextureUse& use : textures_) arrays_[use.buffer].parts |= use.passed ? 0 : use.part;
  return lower_alignment;
}

void LaunchPlan::bind_one(const warptune_argument& given, std::int64_t& lower_alignment) {
  Array* array = array_named(given.name);
  if (array == nullptr) {
    if (!bind_texture(given) && !bind_struct(given, lower_alignment)) bind_scalar(given);
    return;
  }
  bind_array(*array, given);
  if (*array->address % static_cast<DevicePointer>(array->buffer->alignment) != 0) {
    const auto lowest_bit = static_cast<std::int64_t>(*array->address & -*array->address);
    lower_alignment = lower_alignment == 0 ? lowest_bit : std::min(lower_alignment, lowest_bit);
  }
}

bool LaunchPlan::bind_texture(const warptune_argument& given) {
  bool is_texture = false;
  for (TextureUse& use : textures_) {
    if (use.texture->name != given.name) continue;
    const Buffer& array = *arrays_[use.buffer].buffer;
    const std::optional<ElementType> type =
        given.count == WARPTUNE_SCALAR ? element_type_of(given) : std::nullopt;
    if (given.data == nullptr || (type != ElementType::U64 && type != ElementType::I64))
      throw InputError(
          fmt::format("argument '{}' is a texture; pass a cudaTextureObject_t, or the array '{}'", given.name,
                      array.name));
    if (use.buffer != use.texture->buffer)
      throw InputError(
          fmt::format("the texture '{}' follows an array that is swapped, so pass that array", given.name));
    std::uint64_t object = 0;
    std::memcpy(&object, given.data, sizeof object);
    job_.use_texture(given.name, object);
    is_texture = use.passed = true;
  }
  return is_texture;
}

bool LaunchPlan::takes_whole_struct(std::span<const warptune_argument> arguments) const {
  return std::ranges::any_of(structs_, [&](const StructUse& use) {
    return std::ranges::any_of(arguments, [&](const warptune_argument& given) {
      return given.name != nullptr && use.layout->name == given.name;
    });
  });
}

/// Binds each member as if the caller had passed it by name, so that it is checked in the same way.
bool LaunchPlan::bind_struct(const warptune_argument& given, std::int64_t& lower_alignment) {
  const auto use =
      std::ranges::find_if(structs_, [&](const StructUse& each) { return each.layout->name == given.name; });
  if (use == structs_.end()) return false;
  if (given.count != WARPTUNE_SCALAR || given.data == nullptr ||
      element_type_of(given).value_or(ElementType::U8) != ElementType::U8)
    throw InputError(
        fmt::format("argument '{}' is a struct; pass it by value, or pass its members by name", given.name));
  if (use->offsets.empty())
    use->offsets = code_.image->kernels.at(use->step->kernel).member_offsets(use->argument, *use->layout);
  for (std::size_t i = 0; i < use->offsets.size(); ++i) {
    const Operand& member = use->step->operands[use->layout->first_operand + i];
    const char* bytes = static_cast<const char*>(given.data) + use->offsets[i];
    if (const auto* scalar = std::get_if<ScalarOperand>(&member)) {
      const bool is_list = scalar->bytes.size() > size_of(scalar->type);
      bind_scalar(
          {scalar->name.c_str(), bytes, is_list ? "u8" : name_of(scalar->type).data(), WARPTUNE_SCALAR});
    } else if (const auto* texture = std::get_if<Texture>(&member)) {
      bind_texture({texture->name.c_str(), bytes, "u64", WARPTUNE_SCALAR});
    } else if (const auto* buffer = std::get_if<std::size_t>(&member)) {
      const void* address = nullptr;
      std::memcpy(&address, bytes, sizeof address);
      bind_one({arrays_[*buffer].buffer->name.c_str(), address, nullptr, WARPTUNE_ANY_COUNT},
               lower_alignment);
    }
  }
  return true;
}

void LaunchPlan::bind_array(Array& array, const warptune_argument& given) const {
  const Buffer& buffer = *array.buffer;
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("argument '{}' of {} {}", buffer.name, choice_.kernel, why));
  };
  if (std::exchange(array.passed, true)) refuse("is given twice");
  if (given.count == WARPTUNE_SCALAR) refuse("is an array, not a scalar");
  if (given.type != nullptr && !holds(given, buffer.type)) {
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
  const std::string_view name = given.name;
  require_scalar(choice_.version->spec, given);
  for (Scalar& scalar : scalars_) {
    if (scalar.argument->name != name) continue;
    if (std::exchange(scalar.passed, true))
      throw InputError(fmt::format("argument '{}' is given twice", given.name));
    std::string_view bytes(static_cast<const char*>(given.data), scalar.from_spec.size());
    std::string converted;
    if (bytes.size() > size_of(scalar.type)) {
      require_whole_value(given, scalar.type, bytes.size());
    } else if (const ElementType type = given_type(given, scalar.type); type != scalar.type) {
      converted = converted_scalar(given, type, scalar.type);
      bytes = converted;
    }
    scalar.set(bytes);
    // Only a constant may be changed, because the grid and the arrays' lengths were computed from the same
    // names.
    if (!scalar.argument->from_caller && bytes != scalar.from_spec && has_names(*scalar.argument)) {
      std::vector<std::string> elements;
      for (std::size_t at = 0; at < bytes.size(); at += size_of(scalar.type))
        elements.push_back(element_text(scalar.type, std::string_view(scalar.from_spec).substr(at)));
      throw InputError(
          fmt::format("argument '{}' follows from the size and the configuration, and is {} here", given.name,
                      joined(elements)));
    }
  }
}

void LaunchPlan::check_arrays(unsigned parts, std::span<const warptune_argument> arguments) {
  for (const warptune_argument& given : arguments) {
    const Array* array = given.count >= 0 ? array_named(given.name) : nullptr;
    if (array == nullptr || array->buffer->from_caller || given.count >= array->buffer->count) continue;
    const std::int64_t elements = given.count * components_of(given).value_or(array->buffer->components);
    if (elements < array->buffer->count) {
      throw InputError(fmt::format("argument '{}' of {} has {} elements, but at {} it needs {}", given.name,
                                   choice_.kernel, elements, to_text(choice_.problem), array->buffer->count));
    }
  }
  for (const Scalar& scalar : scalars_) {
    const Argument& argument = *scalar.argument;
    if (argument.from_caller && !scalar.passed && !has_names(argument))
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
