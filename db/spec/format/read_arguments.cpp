#include "db/spec/format/read_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/transformed.hpp"
#include "db/expr/element_type.hpp"
#include "db/spec/format/data_path.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

/// Returns whether an argument in this role can have the key.
bool takes_key(Role role, std::string_view key) {
  if (key == "value" || key == "example_value" || key == "example_bytes") return role == Role::Scalar;
  if (key == "type") return role != Role::TensorMap;
  if (key == "count" || key == "example_count" || key == "alignment")
    return role != Role::Scalar && role != Role::TensorMap;
  if (key == "fill") return role == Role::Input || role == Role::InOut;
  if (key == "tolerance" || key == "allow_nan" || key == "expected") return is_compared(role);
  if (key == "symbol") return role == Role::Input;
  if (key == "of" || key == "shape" || key == "box" || key == "swizzle_bytes") return role == Role::TensorMap;
  return true;
}

Role read_role(const Field& field) {
  const bool has_value = field.find("value") || field.find("example_value") || field.find("example_bytes");
  const bool implied = has_value && !field.find("role");
  const std::size_t position = implied ? 0 : field.at("role").choice(spec_keys::roles);
  const auto role = static_cast<Role>(position);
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

void read_struct(const Field& field, Argument& argument) {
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
      : names_(names), sources_(sources) {
    if (const auto field = root.find("tolerance")) shared_tolerance_ = tolerance(*field);
  }

  Argument read(const Field& field) const {
    field.allow_only(spec_keys::argument);
    Argument argument{.name = field.at("name").text(), .role = read_role(field)};
    if (argument.name.empty()) field.at("name").fail("an argument needs a name");
    if (argument.role == Role::TensorMap) {
      argument.map = tensor_map(field);
    } else if (field.find("example_bytes")) {
      read_struct(field, argument);
    } else if (argument.role == Role::Scalar) {
      argument.type = type(field.at("type"), AllowedNames::All);
      argument.value = element(own_or_example(field, "value", argument), argument.type, AllowedNames::All);
    } else {
      read_array(field, argument);
    }
    return argument;
  }

 private:
  void read_array(const Field& field, Argument& argument) const {
    // Only scratch arrays are allocated per candidate. The others are allocated once and shared.
    const AllowedNames allowed = argument.role == Role::Scratch ? AllowedNames::All : AllowedNames::Problem;
    argument.type = type(field.at("type"), allowed);
    argument.count = names_.read_integer(own_or_example(field, "count", argument), 0, allowed);
    argument.symbol = field.text_or("symbol");
    if (argument.from_caller && !argument.symbol.empty())
      field.fail("an array with a 'symbol' needs a 'count'");
    if (const auto given = field.find("alignment")) argument.alignment = names_.read_integer(*given, 1);
    if (const auto given = field.find("fill")) argument.fill = fill(*given, argument.type);
    if (const auto given = field.find("allow_nan")) argument.allow_nan = given->flag();
    if (const auto given = field.find("expected")) argument.expected = data_file(*given);
    if (const auto given = field.find("tolerance")) {
      argument.tolerance = tolerance(*given);
    } else if (is_compared(argument.role)) {
      argument.tolerance = shared_tolerance_;
    }
  }

  TextTemplate type(const Field& field, AllowedNames allowed) const {
    TextTemplate text = names_.read_template(field, allowed);
    if (text.names().empty() && !parse_element_type(text.expand({}))) {
      const std::vector<std::string> known{"i8",  "u8",   "i16", "u16", "i32", "u32",   "i64",    "u64",
                                           "f16", "bf16", "f32", "f64", "int", "float", "double", "half"};
      const std::string guess = suggestion(text.text(), known);
      field.fail_unknown("type", text.text(),
                         guess.empty() ? "; write one such as f32, or {name} for a label's value" : guess);
    }
    return text;
  }

  /// Reads the value of an element. If both the value and the type are constant, checks that the value fits.
  Expression element(const Field& field, const TextTemplate& type, AllowedNames allowed) const {
    Expression value = names_.read(field, allowed);
    if (value.names().empty() && type.names().empty()) {
      field.located(
          [&] { return encode_element(parse_element_type(type.expand({})).value(), value.evaluate({})); });
    }
    return value;
  }

  std::string data_file(const Field& field) const {
    if (sources_ == nullptr) return field.text();
    std::string path = sources_->data_file(field);
    if (depends_on_problem(path)) names_.read_template(field, AllowedNames::Problem);
    return path;
  }

  Fill fill(const Field& field, const TextTemplate& type) const {
    constexpr std::array named_fills{Fill::Kind::Random, Fill::Kind::Permutation, Fill::Kind::Normal};
    if (field.is(JsonKind::String)) return {named_fills.at(field.choice(spec_keys::fill_words))};
    field.allow_only(spec_keys::fill);
    const std::vector<Field> members = field.members();
    if (members.size() != 1) field.fail("expected exactly one of random, normal, constant, index and file");
    const Field& how = members.front();
    if (how.key() == "constant")
      return {.kind = Fill::Kind::Constant, .value = element(how, type, AllowedNames::Problem)};
    if (how.key() == "index")
      return {.kind = Fill::Kind::Index, .value = element(how, type, AllowedNames::ProblemAndIndex)};
    if (how.key() == "file") return {.kind = Fill::Kind::File, .path = data_file(how)};

    if (how.key() == "normal") return normal_fill(how);

    const std::vector<Field> ends = how.items();
    if (ends.size() != 2) how.fail("expected [low, high]");
    Fill random{Fill::Kind::Random, names_.read_number(ends[0], AllowedNames::Problem),
                names_.read_number(ends[1], AllowedNames::Problem)};
    if (random.low.names().empty() && random.high.names().empty() &&
        random.low.number({}) >= random.high.number({})) {
      how.fail("the range is empty: it holds its low end but not its high end");
    }
    return random;
  }

  Fill normal_fill(const Field& field) const {
    const std::vector<Field> numbers = field.items();
    if (numbers.size() != 2) field.fail("expected [mean, standard deviation]");
    Fill normal{.kind = Fill::Kind::Normal,
                .mean = names_.read_number(numbers[0], AllowedNames::Problem),
                .deviation = names_.read_number(numbers[1], AllowedNames::Problem)};
    if (normal.deviation.names().empty() && normal.deviation.number({}) <= 0)
      numbers[1].fail("the standard deviation must be above zero");
    return normal;
  }

  Tolerance tolerance(const Field& field) const {
    field.allow_only(spec_keys::tolerance);
    const auto part = [&](std::string_view key) {
      const auto given = field.find(key);
      if (!given) return Expression{};
      Expression amount = names_.read_number(*given, AllowedNames::Problem);
      if (amount.names().empty() && amount.number({}) < 0) given->fail("a tolerance cannot be negative");
      return amount;
    };
    return {part("absolute"), part("relative")};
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

  const NameTable& names_;
  const SourceGatherer* sources_;
  std::optional<Tolerance> shared_tolerance_;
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
  const ArgumentReader reader{root, names, sources};
  const std::vector<Field> fields = root.at("arguments").items(max_arguments);
  std::vector<Argument> arguments;
  for (const Field& field : fields) {
    Argument argument = reader.read(field);
    if (std::ranges::find(arguments, argument.name, &Argument::name) != arguments.end()) {
      field.at("name").fail("two arguments are named '{}'", argument.name);
    }
    arguments.push_back(std::move(argument));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].role == Role::TensorMap)
      arguments[i].type = array_named(fields[i].at("of"), arguments).type;
  }
  return arguments;
}

}  // namespace warptune
