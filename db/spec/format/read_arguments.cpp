#include "db/spec/format/read_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/expr/element_type.hpp"
#include "db/spec/format/read_contents.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

/// Returns whether an argument in this role can have the key.
bool takes_key(Role role, std::string_view key) {
  const auto is_among = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::count(keys, key) != 0;
  };
  if (is_among({"value", "example_value", "example_bytes"})) return role == Role::Scalar;
  if (key == "type") return role == Role::Scalar || is_array(role);
  if (key == "count" || key == "example_count") return is_array(role);
  if (key == "alignment") return role != Role::TensorMap && role != Role::Texture;
  if (key == "fields") return role == Role::Struct || is_array(role);
  if (is_among({"pitch", "channels", "filter", "address", "normalized_coordinates", "normalized_values"}))
    return role == Role::Texture;
  if (key == "of" || key == "shape") return role == Role::TensorMap || role == Role::Texture;
  if (key == "fill") return role == Role::Input || role == Role::InOut;
  if (key == "tolerance" || key == "allow_nan" || key == "expected") return is_compared(role);
  if (key == "symbol") return role == Role::Input;
  if (key == "box" || key == "swizzle_bytes") return role == Role::TensorMap;
  return true;
}

Role read_role(const Field& field) {
  const bool has_value = field.find("value") || field.find("example_value") || field.find("example_bytes");
  const bool implied = (has_value || field.find("fields")) && !field.find("role");
  Role role = implied ? Role::Scalar : static_cast<Role>(field.at("role").choice(spec_keys::roles));
  if (role == Role::Scalar && field.find("fields")) role = Role::Struct;
  const auto position = static_cast<std::size_t>(role);
  for (const Field& member : field.members()) {
    if (takes_key(role, member.key()) || member.is(JsonKind::Null)) continue;
    const bool accumulates = role == Role::Output && member.key() == "fill";
    member.fail("the role '{}' takes no '{}'{}", spec_keys::roles[position], member.key(),
                accumulates ? "; an array that the kernel reads and writes is 'inout'" : "");
  }
  return role;
}

/// Returns the field that has an argument's value or count, or the example that stands in for it.
Field own_or_example(const Field& field, const std::string& key, Argument& argument) {
  const std::optional<Field> example = field.find("example_" + key);
  if (example && field.find(key)) example->fail("give either '{0}' or 'example_{0}'", key);
  argument.from_caller = example.has_value();
  return example ? *example : field.at(key);
}

void read_example_bytes(const Field& field, Argument& argument) {
  constexpr std::size_t max_struct_bytes = 4096;
  if (field.find("value") || field.find("example_value") || field.find("type"))
    field.fail("a scalar with 'example_bytes' has no other value, and no type");
  const Field bytes = field.at("example_bytes");
  for (const Field& byte : bytes.items(max_struct_bytes)) {
    if (byte.integer(0) > 255) byte.fail("a byte is at most 255");
    argument.struct_bytes += static_cast<char>(byte.integer(0));
  }
  if (argument.struct_bytes.empty()) bytes.fail("a struct has at least one byte");
  argument.type = TextTemplate{"u8"};
  argument.from_caller = true;
}

class ArgumentReader {
 public:
  ArgumentReader(const Field& root, const NameTable& names, const SourceGatherer* sources)
      : names_(names), contents_(root, names, sources) {}

  std::vector<Argument> read_all(const Field& list) && {
    for (const Field& field : list.items(max_arguments)) add(field, "");
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      Argument& argument = arguments_[i];
      if (argument.role == Role::TensorMap) argument.type = resolve_array(argument.map.of, i).type;
      if (argument.role == Role::Texture) resolve_array(argument.texture.of, i);
    }
    for (const Field& name : member_names_) argument_named(name, arguments_);
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      std::size_t members = 0;
      count_members(arguments_[i], fields_[i], members);
    }
    return std::move(arguments_);
  }

 private:
  /// Adds an argument, after the members that it declares itself. Returns its name.
  std::string add(const Field& field, const std::string& prefix) {
    field.allow_only(spec_keys::argument);
    Argument argument{.name = prefix + field.at("name").text(), .role = read_role(field)};
    if (argument.name == prefix) field.at("name").fail("an argument needs a name");
    if (const auto given = field.find("alignment")) argument.alignment = names_.read_integer(*given, 1);
    if (argument.role == Role::TensorMap) {
      argument.map = tensor_map(field);
    } else if (argument.role == Role::Texture) {
      argument.texture = texture(field);
    } else if (argument.role == Role::Struct) {
      read_members(field, argument);
    } else if (argument.role == Role::Scalar) {
      read_scalar(field, argument);
    } else {
      read_array(field, argument);
    }
    if (std::ranges::count(arguments_, argument.name, &Argument::name) != 0)
      field.at("name").fail("two arguments are named '{}'", argument.name);
    if (arguments_.size() == max_arguments) field.fail("more than {} arguments and members", max_arguments);
    fields_.push_back(field);
    return arguments_.emplace_back(std::move(argument)).name;
  }

  /// Finds the array that argument `index` is "of". A member may name another member of its own struct.
  const Argument& resolve_array(std::string& of, std::size_t index) const {
    const std::string& name = arguments_[index].name;
    const auto sibling =
        std::ranges::find(arguments_, name.substr(0, name.rfind('.') + 1) + of, &Argument::name);
    const bool is_sibling = sibling != arguments_.end() && is_array(sibling->role);
    const Argument& array = is_sibling ? *sibling : array_named(fields_[index].at("of"), arguments_);
    of = array.name;
    return array;
  }

  void read_members(const Field& field, Argument& argument) {
    for (const Field& member : field.at("fields").items(max_arguments)) {
      if (member.is(JsonKind::String)) member_names_.push_back(member);
      argument.members.push_back(member.is(JsonKind::String) ? member.text()
                                                             : add(member, argument.name + '.'));
    }
    if (argument.members.empty()) field.at("fields").fail("a struct has at least one field");
  }

  /// The limit also ends a struct that holds itself.
  void count_members(const Argument& owner, const Field& place, std::size_t& count) const {
    for (const std::string& name : owner.members) {
      if (++count > max_arguments) place.fail("this struct holds itself, or over {} members", max_arguments);
      count_members(*std::ranges::find(arguments_, name, &Argument::name), place, count);
    }
  }

  void read_scalar(const Field& field, Argument& argument) const {
    if (field.find("example_bytes")) return read_example_bytes(field, argument);
    constexpr std::size_t max_elements = 4096;
    argument.type = type(field.at("type"), AllowedNames::All);
    const Field value = own_or_example(field, "value", argument);
    const auto element = [&](const Field& item) {
      return contents_.element(item, argument.type, AllowedNames::All);
    };
    if (!value.is(JsonKind::Array)) {
      argument.value = element(value);
    } else if (argument.values = transformed(value.items(max_elements), element); argument.values.empty()) {
      value.fail("expected at least one number");
    }
  }

  void read_array(const Field& field, Argument& argument) const {
    // Only scratch arrays are allocated per candidate. The others are allocated once and shared.
    const AllowedNames allowed = argument.role == Role::Scratch ? AllowedNames::All : AllowedNames::Problem;
    argument.count = names_.read_integer(own_or_example(field, "count", argument), 0);
    argument.symbol = field.text_or("symbol");
    if (argument.from_caller && !argument.symbol.empty())
      field.fail("an array with a 'symbol' needs a 'count'");
    read_item(field, argument, allowed);
  }

  /// Reads the type or the fields of an array's items, or of one of their fields, and then its contents.
  void read_item(const Field& field, Argument& item, AllowedNames allowed) const {
    const std::optional<Field> fields = field.find("fields");
    if (fields && field.find("type")) field.at("type").fail("a struct has 'fields', and no 'type'");
    item.type = fields ? TextTemplate{"u8"} : type(field.at("type"), allowed);
    contents_.read(field, item);
    if (!fields) return;
    if (field.find("fill") && item.fill.kind != Fill::Kind::File)
      field.at("fill").fail("only a file can fill whole structs; give each field a fill of its own");
    for (const Field& each : fields->items(max_arguments)) {
      each.allow_only(spec_keys::words("name", "description", "type", "count", "alignment", "fill",
                                       "tolerance", "allow_nan", "fields"));
      Argument inner{.name = each.at("name").text(),
                     .role = item.role,
                     .tolerance = item.tolerance,
                     .allow_nan = item.allow_nan};
      if (const auto given = each.find("alignment"))
        inner.alignment = names_.read_integer(*given, 1, allowed);
      if (const auto given = each.find("count")) inner.count = names_.read_integer(*given, 1, allowed);
      if (each.find("fields") && (each.find("count") || each.find("fill")))
        each.fail(
            "a nested struct has no 'count' or 'fill'; list its items as fields with names such as \"a[0]\"");
      read_item(each, inner, allowed);
      item.fields.push_back(std::move(inner));
    }
    if (item.fields.empty()) fields->fail("a struct has at least one field");
  }

  TextTemplate type(const Field& field, AllowedNames allowed) const {
    TextTemplate text = names_.read_template(field, allowed);
    if (text.names().empty() && !parse_element_layout(text.expand({}))) {
      const std::vector<std::string> known{"i8",   "u8",   "i16",  "u16", "i32",  "u32",   "i64",    "u64",
                                           "f16",  "bf16", "f32",  "f64", "int",  "float", "double", "half",
                                           "e4m3", "e5m2", "bool", "c64", "c128", "dim3"};
      const std::string guess = suggestion(text.text(), known);
      field.fail_unknown("type", text.text(),
                         guess.empty() ? "; write one such as f32, or {name} for a label's value" : guess);
    }
    return text;
  }

  TensorMapRule tensor_map(const Field& field) const {
    constexpr std::size_t max_dimensions = 5;
    TensorMapRule map{.of = field.at("of").text()};
    const auto extent = [&](const Field& size) { return names_.read_integer(size, 1); };
    map.shape = transformed(field.at("shape").items(max_dimensions), extent);
    map.box = transformed(field.at("box").items(max_dimensions), extent);
    if (map.shape.empty() || map.shape.size() != map.box.size())
      field.at("box").fail("shape and box need one size each for every dimension");
    if (const auto given = field.find("swizzle_bytes")) map.swizzle_bytes = names_.read_integer(*given, 0);
    return map;
  }

  TextureRule texture(const Field& field) const {
    TextureRule rule{.of = field.at("of").text()};
    const auto extent = [&](const Field& size) { return names_.read_integer(size, 1); };
    if (const auto given = field.find("shape")) rule.shape = transformed(given->items(2), extent);
    if (const auto given = field.find("pitch")) rule.pitch = extent(*given);
    if (const auto given = field.find("channels")) rule.channels = extent(*given);
    const auto mode = [&](std::string_view key, std::span<const std::string_view> words) {
      const std::optional<Field> given = field.find(key);
      TextTemplate text = given ? names_.read_template(*given) : TextTemplate{};
      if (given && text.names().empty()) given->choice(words);
      return text;
    };
    rule.filter = mode("filter", spec_keys::words("point", "linear"));
    rule.address = mode("address", spec_keys::words("clamp", "wrap", "mirror", "border"));
    if (const auto given = field.find("normalized_coordinates")) rule.normalized_coordinates = given->flag();
    if (const auto given = field.find("normalized_values")) rule.normalized_values = given->flag();
    return rule;
  }

  const NameTable& names_;
  const ContentsReader contents_;
  std::vector<Argument> arguments_;
  std::vector<Field> fields_;        ///< Where each argument is declared.
  std::vector<Field> member_names_;  ///< The members that name an argument which is declared elsewhere.
};

}  // namespace

const Argument& argument_named(const Field& name, const std::vector<Argument>& arguments) {
  const auto found = std::ranges::find(arguments, name.text(), &Argument::name);
  if (found != arguments.end()) return *found;
  const std::vector<std::string> known = transformed(arguments, &Argument::name);
  name.fail("there is no argument '{}'{}", name.text(), suggestion(name.text(), known));
}

const Argument& array_named(const Field& name, const std::vector<Argument>& arguments) {
  const Argument& argument = argument_named(name, arguments);
  if (argument.count.empty()) name.fail("'{}' is not an array", argument.name);
  return argument;
}

std::vector<Argument> read_arguments(const Field& root, const NameTable& names,
                                     const SourceGatherer* sources) {
  return ArgumentReader(root, names, sources).read_all(root.at("arguments"));
}

}  // namespace warptune
