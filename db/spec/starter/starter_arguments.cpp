#include "db/spec/starter/starter_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "db/base/letter_case.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/json/json_text.hpp"
#include "db/spec/format/read_arguments.hpp"

namespace warptune {
namespace {

using Kind = Declaration::Kind;

/// Integers get small values, because the kernel may use them as indices.
std::string_view fill_for(const Declaration& array) {
  return is_float(array.layout.type) ? "" : R"(, "fill": {"random": [0, 2]})";
}

bool holds_sizes(const Declaration& scalar) {
  return scalar.kind == Kind::Numbers && !is_float(scalar.layout.type) && size_of(scalar.layout.type) >= 4;
}

bool is_pitch(const Declaration& scalar) {
  return lower_case(scalar.name).find("pitch") != std::string::npos;
}

std::string named(const std::string& name, const std::string& keys) {
  return fmt::format(R"({{"name": {}, {}}})", to_json(name), keys);
}

}  // namespace

std::string quoted_list(const std::vector<std::string>& texts) {
  return "[" + joined(transformed(texts, [](const std::string& text) { return to_json(text); })) + "]";
}

StarterArguments::StarterArguments(const SourceOutline& outline, const KernelOutline& kernel,
                                   StarterParameters& tuned, std::vector<std::string>& advice,
                                   const SeenLaunch* seen)
    : kernel_(kernel), tuned_(tuned), advice_(advice), seen_(seen) {
  for (const Declaration& parameter : kernel.parameters) add_dimensions(parameter);
  // A kernel with one size and a second axis works on a square.
  const bool has_own_dimension = !dimensions_.empty();
  const bool has_rows = kernel.uses.contains("blockIdx.y") || kernel.uses.contains("tex2D");
  if (dimensions_.empty() && seen == nullptr)
    dimensions_.push_back(tuned_.unique_name(has_rows ? "width" : "n"));
  if (dimensions_.size() == 1 && has_rows && !has_own_dimension)
    dimensions_.push_back(tuned_.unique_name("height"));
  for (const Declaration& parameter : kernel.parameters)
    passed_.push_back(unique_argument_name(
        parameter.name.empty() ? fmt::format("argument_{}", passed_.size() + 1) : parameter.name));
  for (std::size_t i = 0; i < passed_.size(); ++i)
    arguments_.push_back(named(passed_[i], keys_of(kernel.parameters[i], passed_[i])));
  for (const Declaration& constant : outline.constants) add_symbol(resolved(outline, constant));
}

void StarterArguments::add_dimensions(const Declaration& declaration) {
  if (declaration.is_pointer) return;
  for (const Declaration& member : declaration.members) add_dimensions(member);
  if (!holds_sizes(declaration) || declaration.layout.components > 1 || is_pitch(declaration)) return;
  if (declaration.seen && seen_integer(declaration) < 1) return;
  dimension_of_[&declaration] =
      dimensions_.emplace_back(tuned_.unique_name(declaration.name.empty() ? "n" : declaration.name));
  if (const auto value = seen_integer(declaration)) seen_sizes_.emplace_back(dimensions_.back(), *value);
}

NamedIntegers StarterArguments::sizes() const {
  if (seen_ != nullptr) return seen_sizes_;
  // The product of the guesses is about four million elements.
  const std::int64_t extent = 1 << std::max<std::size_t>(22 / dimensions_.size(), 1);
  return transformed(dimensions_, [&](const std::string& name) { return std::pair(name, extent); });
}

std::string StarterArguments::unique_argument_name(std::string name) {
  while (!argument_names_.insert(name).second) name += "_";
  return name;
}

std::string StarterArguments::type_of(const Declaration& declaration) const {
  const auto label = tuned_.type_labels().find(declaration.type);
  if (label != tuned_.type_labels().end()) return to_json("{" + label->second + "}");
  return declaration.kind == Kind::Numbers ? to_json(std::string{name_of(declaration.layout.type)}) : "";
}

std::string StarterArguments::keys_of(const Declaration& declaration, const std::string& name) {
  if (declaration.is_pointer) return array_keys(declaration, name);
  if (seen_ != nullptr && (declaration.kind == Kind::Texture || declaration.kind == Kind::TensorMap))
    throw InputError(
        fmt::format("its argument {} is a texture or a tensor map, which a launch does not describe; "
                    "draft its spec with `warptune init`",
                    name));
  const auto [width, height] =
      width_and_height(dimensions_.empty() ? std::vector<std::string>{"1"} : dimensions_);
  const std::string shape = quoted_list({width, dimensions_.size() > 1 ? height : "1"});
  if (declaration.kind == Kind::Texture) {
    const bool is_2d = kernel_.uses.contains("tex2D");
    return fmt::format(R"("role": "texture", "of": {}{})", add_backing_array(name, "f32"),
                       is_2d ? fmt::format(R"(, "shape": {}, "filter": "point", "address": "clamp", )"
                                           R"("guessed": ["shape", "filter", "address"])",
                                           shape)
                             : "");
  }
  if (declaration.kind == Kind::TensorMap) {
    has_tensor_map_ = true;
    return fmt::format(
        R"("role": "tensor_map", "of": {}, "shape": {}, "box": [8, 1], "guessed": ["shape", "box"])",
        add_backing_array(name, "f16"), shape);
  }
  if (declaration.kind != Kind::Struct) return scalar_keys(declaration, name);
  const auto field = [&](const Declaration& member) {
    return named(member.name, keys_of(member, member.name));
  };
  return fmt::format("\"fields\": [\n      {}]",
                     joined(transformed(declaration.members, field), ",\n      "));
}

std::string StarterArguments::scalar_keys(const Declaration& declaration, const std::string& name) {
  if (const auto dimension = dimension_of_.find(&declaration); dimension != dimension_of_.end())
    return fmt::format(R"("type": {}, "value": {})", type_of(declaration), to_json(dimension->second));
  std::string type = type_of(declaration);
  if (declaration.seen) return seen_scalar_keys(declaration, type);
  auto count = static_cast<std::size_t>(declaration.layout.components);
  std::string value = declaration.kind == Kind::Numbers && is_float(declaration.layout.type) ? "0.5" : "1";
  if (type.empty()) {
    advice_.push_back(fmt::format("{} has the type '{}', whose contents are unknown; it was written as zeros",
                                  name, declaration.type));
    // A type of four bytes is most likely an enum.
    const bool is_word = declaration.bytes == 4 || declaration.bytes == 0;
    type = is_word ? R"("i32")" : R"("u8")";
    count = is_word ? 1 : declaration.bytes;
    value = "0";
  }
  std::vector<std::string> values(count, value);
  if (holds_sizes(declaration) && declaration.extents.empty()) {
    // It is a pitch, or a vector such as a dim3.
    const auto [width, height] = width_and_height(dimensions_);
    values[0] = to_json(width);
    if (count > 1 && dimensions_.size() > 1) values[1] = to_json(height);
  }
  value = count > 1 ? "[" + joined(values) + "]" : values[0];
  return fmt::format(R"("type": {}, "value": {}, "guessed": ["value"])", type, value);
}

std::string StarterArguments::item_fields(const Declaration& item) const {
  std::vector<std::string> fields;
  for (const Declaration& member : item.members) {
    const std::string inner = member.kind == Kind::Struct ? item_fields(member) : type_of(member);
    if (inner.empty() || member.is_pointer) return "";
    const std::int64_t count = member.layout.components;
    // A vector is aligned more strictly than a C array of its elements.
    const std::string extent = count == 1                ? ""
                               : !member.extents.empty() ? fmt::format(R"(, "count": {})", count)
                                                         : fmt::format(R"(, "count": {}, "alignment": {})",
                                                                       count, member.layout.alignment());
    fields.push_back(named(member.name, member.kind == Kind::Struct ? inner
                                                                    : fmt::format(R"("type": {}{}{})", inner,
                                                                                  extent, fill_for(member))));
  }
  return fields.empty() ? "" : fmt::format("\"fields\": [\n      {}]", joined(fields, ",\n      "));
}

std::string StarterArguments::array_keys(const Declaration& declaration, const std::string& name) {
  if (declaration.seen) {
    std::uint64_t address = 0;
    std::memcpy(&address, declaration.seen->data(), std::min(sizeof address, declaration.seen->size()));
    if (seen_->arrays.contains(address)) return seen_array_keys(declaration, name, seen_->arrays.at(address));
    if (address != 0)
      advice_.push_back(fmt::format("{} pointed to no memory of the GPU's, and was written as null", name));
    return R"("type": "u64", "value": 0)";
  }
  writes_ |= !declaration.is_const;
  const auto keys = [&](std::int64_t per_item, std::string_view guessed, const std::string& contents) {
    return fmt::format(R"("role": "{}", "count": "{}{}", "guessed": [{}], {})",
                       declaration.is_const ? "input" : "inout", joined(dimensions_, " * "),
                       per_item > 1 ? fmt::format(" * {}", per_item) : "", guessed, contents);
  };
  if (const std::string type = type_of(declaration); !type.empty())
    return keys(declaration.layout.components, R"("count")",
                fmt::format(R"("type": {}{})", type, fill_for(declaration)));
  if (const std::string fields = item_fields(declaration); !fields.empty())
    return keys(1, R"("count")", fields);
  const bool has_words = declaration.bytes % 4 == 0;
  advice_.push_back(fmt::format("{} has the type '{}', which is not a plain number; it was written as {}",
                                name, declaration.type, has_words ? "f32" : "u8"));
  return keys(declaration.bytes / (has_words ? 4 : 1), R"("count", "type")",
              has_words ? R"("type": "f32")" : R"("type": "u8")");
}

std::string StarterArguments::seen_array_keys(const Declaration& declaration, const std::string& name,
                                              const SeenArray& array) {
  const bool has_type = declaration.kind == Kind::Numbers;
  const ElementType element = has_type ? declaration.layout.type : ElementType::U8;
  const std::int64_t count = array.bytes / static_cast<std::int64_t>(size_of(element));
  const auto file = [&](const std::string& from, std::string_view ending) {
    const std::string to = fmt::format("{}/{}-{}{}.bin", data_folder(kernel_.name), data_files_.size() + 1,
                                       name.substr(name.rfind(':') + 1), ending);
    data_files_.push_back({from, to, count * static_cast<std::int64_t>(size_of(element))});
    return to_json(to);
  };
  const std::optional<std::string> product = as_product(count, seen_sizes_);
  const std::string before = file(array.before, "");
  std::string keys = fmt::format(R"("role": "{}", "type": "{}", "count": {}, "fill": {{"file": {}}})",
                                 declaration.is_const ? "input" : "inout", name_of(element),
                                 product ? to_json(*product) : std::to_string(count), before);
  if (!product && array.may_be_pooled) {
    keys += R"(, "guessed": ["count"])";
    advice_.push_back(
        fmt::format("{} may lie in a memory pool, so its length is unknown; the {} elements up to the "
                    "next array or the pool's end were saved",
                    name, count));
  }
  if (declaration.is_const) return keys;
  writes_ = true;
  if (!has_type)
    advice_.push_back(fmt::format("{} holds no plain numbers, so it is compared byte by byte", name));
  keys += R"(, "expected": )" + (array.after.empty() ? before : file(array.after, "-expected"));
  return has_nan(array.after.empty() ? array.before : array.after, element, count)
             ? keys + R"(, "allow_nan": true)"
             : keys;
}

std::string StarterArguments::add_backing_array(const std::string& name, std::string_view type) {
  const std::string array = unique_argument_name(name + "_data");
  arguments_.push_back(named(
      array, fmt::format(R"("role": "input", "count": "{}", "guessed": ["count", "type"], "type": "{}")",
                         joined(dimensions_, " * "), type)));
  return to_json(array);
}

void StarterArguments::add_symbol(Declaration constant) {
  if (seen_ != nullptr && seen_->symbols.contains(constant.name)) {
    constant.is_const = true;
    arguments_.push_back(named(unique_argument_name(constant.name),
                               seen_array_keys(constant, constant.name, seen_->symbols.at(constant.name)) +
                                   R"(, "symbol": )" + to_json(constant.name)));
    return;
  }
  if (seen_ != nullptr || constant.kind != Kind::Numbers || arguments_.size() >= max_arguments) {
    advice_.push_back(fmt::format(
        "the constant {} stays zero until you add an argument with it as its \"symbol\"", constant.name));
    return;
  }
  arguments_.push_back(named(unique_argument_name(constant.name),
                             fmt::format(R"("role": "input", "type": "{}", "count": {}, "symbol": {}{})",
                                         name_of(constant.layout.type), constant.layout.components,
                                         to_json(constant.name), fill_for(constant))));
}

}  // namespace warptune
