#include "db/spec/operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "db/base/error.hpp"
#include "db/base/words.hpp"

namespace warptune {
namespace {

constexpr std::int64_t max_elements = std::int64_t{1} << 56;

template <class... Details>
[[noreturn]] void refuse(const Argument& argument, fmt::format_string<const Details&...> why,
                         const Details&... details) {
  throw InputError(fmt::format("argument '{}' {}", argument.name, fmt::format(why, details...)));
}

ElementLayout layout_of(const Argument& argument, const Bindings& scope) {
  const std::string name = argument.type.expand(scope);
  if (const auto layout = parse_element_layout(name)) return *layout;
  refuse(argument, "has the unknown type '{}'", name);
}

std::int64_t stated_alignment(const Argument& argument, const Bindings& scope, std::int64_t fallback) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  const std::int64_t alignment = integer_or(argument.alignment, scope, fallback);
  if (alignment < 1) refuse(argument, "has an alignment below 1");
  if (alignment > largest) refuse(argument, "has an alignment above {}", largest);
  return alignment;
}

/// The size and the alignment of a type in C.
struct Footprint {
  std::int64_t bytes = 0, alignment = 1;
};

/// Lays out a field of an array of structs. Its numbers are appended to `found`, with offsets from its start.
Footprint lay_out(const Argument& field, const Bindings& scope, const std::string& path,
                  std::vector<ItemField>& found) {
  constexpr std::int64_t max_struct_bytes = 1 << 20;
  Footprint whole;
  if (field.fields.empty()) {
    const ElementLayout layout = layout_of(field, scope);
    const std::int64_t count = integer_or(field.count, scope, 1);
    if (count < 1 || count > max_struct_bytes) refuse(field, "would have {} elements", count);
    whole = {found.emplace_back(ItemField{path, 0, layout.type, count * layout.components}).bytes(),
             layout.alignment()};
  }
  for (const Argument& inner : field.fields) {
    const std::size_t first = found.size();
    const Footprint part = lay_out(inner, scope, path.empty() ? inner.name : path + '.' + inner.name, found);
    const std::int64_t offset = rounded_up(whole.bytes, part.alignment);
    for (ItemField& each : std::span(found).subspan(first)) each.offset += offset;
    whole = {offset + part.bytes, std::max(whole.alignment, part.alignment)};
  }
  whole.alignment = stated_alignment(field, scope, whole.alignment);
  if (!field.fields.empty()) whole.bytes = rounded_up(whole.bytes, whole.alignment);
  if (whole.bytes > max_struct_bytes) refuse(field, "has over {} bytes in each item", max_struct_bytes);
  return whole;
}

template <class Enum>
Enum chosen_word(const Argument& texture, const std::string& word, std::initializer_list<std::string> words,
                 Enum fallback) {
  if (word.empty()) return fallback;
  const auto* found = std::ranges::find(words, word);
  if (found == words.end())
    refuse(texture, "has the mode '{}', which is not one of {}", word, joined(std::vector(words)));
  return static_cast<Enum>(found - words.begin());
}

void check_texture(const Argument& argument, const Texture& texture, const Buffer& array) {
  constexpr std::int64_t pitch_alignment = 32, max_width = 131072, max_height = 65000, max_linear = 1 << 27;
  if (size_of(texture.type) == 8 ||
      (is_float(texture.type) && texture.type != ElementType::F16 && texture.type != ElementType::F32))
    refuse(argument, "is a texture, which cannot hold {}", name_of(texture.type));
  const bool is_linear = argument.texture.shape.empty();
  if (texture.width < 1 || texture.width > (is_linear ? max_linear : max_width) ||
      texture.height > max_height || (!is_linear && texture.height < 1))
    refuse(argument, "would have {} x {} texels, which a texture cannot have", texture.width,
           is_linear ? 1 : texture.height);
  const bool is_smooth = texture.filter == TextureFilter::Linear;
  if (is_linear) {
    if (is_smooth || texture.normalized_coordinates)
      refuse(argument, "needs a 'shape' to be filtered or to take normalized coordinates");
    return;
  }
  if (is_smooth && !is_float(texture.type) && !texture.normalized_values)
    refuse(argument, "holds integers, so a linear filter needs 'normalized_values'");
  if (texture.pitch < texture.width || texture.pitch > max_linear ||
      texture.pitch * texture.texel_bytes() % pitch_alignment != 0)
    refuse(argument,
           "has rows of {} texels, but their pitch must hold the width and be a multiple of {} bytes",
           texture.pitch, pitch_alignment);
  if (!array.from_caller &&
      ((texture.height - 1) * texture.pitch + texture.width) * texture.texel_bytes() > array.bytes())
    refuse(argument, "is larger than its array '{}'", array.name);
}

}  // namespace

const Argument& argument_of(const Spec& spec, const std::string& name) {
  const auto found = std::ranges::find(spec.arguments, name, &Argument::name);
  if (found == spec.arguments.end()) throw InputError(fmt::format("there is no argument '{}'", name));
  return *found;
}

Buffer make_buffer(const Argument& array, const Bindings& scope) {
  Buffer buffer{array.name, array.role,   ElementType::U8,  array.count.integer(scope),
                1,          array.symbol, array.from_caller};
  if (array.fields.empty()) {
    const ElementLayout layout = layout_of(array, scope);
    buffer.type = layout.type;
    buffer.components = layout.components;
    buffer.alignment = stated_alignment(array, scope, layout.alignment());
  } else {
    const Footprint item = lay_out(array, scope, "", buffer.fields);
    buffer.components = item.bytes;
    buffer.alignment = item.alignment;
  }
  if (buffer.count < 0 || buffer.count > max_elements / buffer.components)
    refuse(array, "would have {} elements", buffer.count);
  buffer.count *= buffer.components;
  return buffer;
}

std::vector<const Argument*> innermost_fields(const Argument& array) {
  std::vector<const Argument*> found;
  for (const Argument& field : array.fields) {
    if (field.fields.empty()) found.push_back(&field);
    std::ranges::copy(innermost_fields(field), std::back_inserter(found));
  }
  return found;
}

ScalarOperand make_scalar(const Argument& scalar, const Bindings& scope) {
  if (!scalar.struct_bytes.empty()) return {scalar.struct_bytes, ElementType::U8, scalar.name};
  const ElementLayout layout = layout_of(scalar, scope);
  const std::span<const Expression> values =
      scalar.values.empty() ? std::span(&scalar.value, 1) : scalar.values;
  ScalarOperand operand{"", layout.type, scalar.name};
  with_context([&] { return fmt::format("argument '{}'", scalar.name); },
               [&] {
                 for (const Expression& value : values)
                   operand.bytes += encode_element(layout.type, value.evaluate(scope));
               });
  std::int64_t count = std::ssize(values);
  for (; count % layout.components != 0 && scalar.type.expand(scope) == "dim3"; ++count)
    operand.bytes += encode_element(layout.type, std::int64_t{1});
  if (count % layout.components != 0)
    refuse(scalar, "needs a list of {} numbers, and has {}", layout.components, count);
  return operand;
}

TensorMap make_tensor_map(const Argument& map, const Bindings& scope, const Buffer& array,
                          std::size_t position) {
  TensorMap made{position, array.type, {}, {}, integer_or(map.map.swizzle_bytes, scope, 0)};
  for (const Expression& size : map.map.shape) made.shape.push_back(size.integer(scope));
  for (const Expression& size : map.map.box) made.box.push_back(size.integer(scope));
  return made;
}

Texture make_texture(const Argument& texture, const Bindings& scope, const Buffer& array,
                     std::size_t position) {
  const TextureRule& rule = texture.texture;
  Texture made{position, texture.name, array.type, integer_or(rule.channels, scope, array.components)};
  if (made.channels != 1 && made.channels != 2 && made.channels != 4)
    refuse(texture, "has {} channels, and not 1, 2 or 4", made.channels);
  made.width = rule.shape.empty() ? array.count / made.channels : rule.shape[0].integer(scope);
  if (!rule.shape.empty()) made.height = rule.shape.size() > 1 ? rule.shape[1].integer(scope) : 1;
  made.pitch = integer_or(rule.pitch, scope, made.width);
  made.filter = chosen_word(texture, rule.filter.expand(scope), {"point", "linear"}, made.filter);
  made.address =
      chosen_word(texture, rule.address.expand(scope), {"wrap", "clamp", "mirror", "border"}, made.address);
  made.normalized_coordinates = rule.normalized_coordinates;
  made.normalized_values = rule.normalized_values;
  check_texture(texture, made, array);
  return made;
}

std::int64_t member_alignment(const Argument& member, const Spec& spec, const Bindings& scope) {
  constexpr std::int64_t of_pointer = 8, of_tensor_map = 128;
  if (member.role == Role::TensorMap) return of_tensor_map;
  if (member.role == Role::Scalar)
    return stated_alignment(member, scope, layout_of(member, scope).alignment());
  if (member.role != Role::Struct) return of_pointer;
  std::int64_t largest = 1;
  for (const std::string& name : member.members)
    largest = std::max(largest, member_alignment(argument_of(spec, name), spec, scope));
  return stated_alignment(member, scope, largest);
}

}  // namespace warptune
