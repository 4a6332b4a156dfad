#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/spec/format/read_arguments.hpp"
#include "db/spec/format/source_scan.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"
#include "db/spec/t1/t1_reader.hpp"

namespace warptune {
namespace {

enum class T1Memory { Scalar, Vector, Local, Symbol };

class T1ArgumentReader {
 public:
  T1ArgumentReader(const SourceGatherer& sources, T1Context& context)
      : sources_(sources), context_(context), fixed_(context.constants) {
    for (const Parameter& parameter : context.spec.parameters) {
      if (parameter.values.size() == 1) fixed_[parameter.name] = parameter.values[0];
    }
  }

  /// Reads one argument. With `assume_written`, an array that does not state its access counts as an output.
  void read(const Field& field, bool assume_written, Launch& launch) {
    field.refuse_misspelled(spec_keys::words("Name", "Type", "TypeSize", "MemoryType", "MemType", "Size",
                                             "AccessType", "FillType", "FillValue", "DataSource", "Output"));
    const auto memory = static_cast<T1Memory>(
        field.at("MemoryType").choice(spec_keys::words("Scalar", "Vector", "Local", "Symbol")));
    const ElementLayout layout = layout_of(field);
    if (memory == T1Memory::Local) return add_shared_memory(field, layout, launch);

    std::vector<Argument>& arguments = context_.spec.arguments;
    Argument argument{.name = field.text_or("Name", fmt::format("argument_{}", arguments.size() + 1)),
                      .type = TextTemplate{name_of(layout.type)}};
    if (argument.name.empty() || std::ranges::count(arguments, argument.name, &Argument::name) > 0)
      field.fail("each argument needs a name of its own");
    if (memory == T1Memory::Scalar) {
      if (layout.components != 1) field.at("Type").fail("a scalar of this type is not supported");
      argument.value = checked_element(field.at("FillValue"), context_.read(field.at("FillValue")), layout);
    } else {
      const bool is_symbol = memory == T1Memory::Symbol || field.text_or("MemType") == "Constant";
      argument.symbol = is_symbol ? argument.name : "";
      argument.count = memory == T1Memory::Symbol && !field.find("Size")
                           ? Expression{std::to_string(layout.components)}
                           : count(field.at("Size"), layout);
      argument.role = Role::Input;
      argument.fill = fill(field, layout);
      if (!is_symbol && is_written(field).value_or(assume_written)) make_compared(argument, field);
    }
    if (memory != T1Memory::Symbol) launch.arguments.push_back(argument.name);
    arguments.push_back(std::move(argument));
    fields_.push_back(field);
  }

  void read_expected(const Field& field) {
    field.refuse_misspelled(spec_keys::words("Name", "TargetName", "FillType", "FillValue", "DataSource",
                                             "ValidationMethod", "ValidationThreshold"));
    std::vector<Argument>& arguments = context_.spec.arguments;
    const std::size_t position = &array_named(field.at("TargetName"), arguments) - arguments.data();
    Argument& target = arguments[position];
    if (!target.symbol.empty()) field.at("TargetName").fail("a symbol cannot be an output");
    make_compared(target, fields_[position]);

    const Fill expected = fill(field, layout_of(fields_[position]));
    if (expected.kind == Fill::Kind::Random)
      field.at("FillType").fail("random expected values are not supported");
    target.expected = expected.kind == Fill::Kind::File ? expected.path
                                                        : std::string{formula_prefix} + expected.value.text();
    target.tolerance = tolerance(field, layout_of(fields_[position]));
  }

  static std::optional<bool> is_written(const Field& field) {
    if (const auto output = field.find("Output"); output && output->flag()) return true;
    const auto access = field.find("AccessType");
    if (!access) return std::nullopt;
    return access->choice(spec_keys::words("ReadOnly", "WriteOnly", "ReadWrite")) != 0;
  }

 private:
  static ElementLayout layout_of(const Field& field) {
    const Field type = field.at("Type");
    // In T1, as in OpenCL, float16 is a vector of 16 floats and not a half.
    if (type.text() == "float16") return {ElementType::F32, 16};
    if (type.text() == "custom") return {ElementType::U8, field.at("TypeSize").integer(1)};
    const auto layout = parse_element_layout(type.text());
    if (!layout) type.fail(fmt::format("the type '{}' is not supported", type.text()));
    return *layout;
  }

  /// Reads a reference argument's threshold as KTT means it. Integers without one must be exact.
  std::optional<Tolerance> tolerance(const Field& field, ElementLayout layout) const {
    // This is KTT's default threshold, and also the difference that its relative comparison always allows.
    constexpr double ktt_threshold = 1e-4;
    const auto threshold = field.find("ValidationThreshold");
    if (!threshold && !is_float(layout.type)) return std::nullopt;
    const double amount = threshold ? fixed(*threshold).number({}) : ktt_threshold;
    if (amount < 0) threshold->fail("a tolerance cannot be negative");
    const Expression bound{to_text(amount)};
    if (const auto method = field.find("ValidationMethod"))
      method->choice(
          spec_keys::words("SideBySideRelativeComparison", "SideBySideComparison", "AbsoluteDifference"));
    const std::string method = field.text_or("ValidationMethod");
    if (method == "AbsoluteDifference") return Tolerance{.total = bound};
    if (method != "SideBySideRelativeComparison") return Tolerance{.absolute = bound};
    return Tolerance{is_float(layout.type) ? Expression{to_text(ktt_threshold)} : Expression{}, bound};
  }

  /// Makes the array an output. If it has a fill, it starts with those contents, because the kernel may add
  /// to it or write only parts of it.
  static void make_compared(Argument& argument, const Field& field) {
    const bool starts_filled =
        field.find("FillType") || field.find("FillValue") || field.text_or("AccessType") != "WriteOnly";
    argument.role = starts_filled ? Role::InOut : Role::Output;
    argument.tolerance.reset();
  }

  static Expression checked_element(const Field& field, Expression value, ElementLayout layout) {
    if (!value.names().empty()) return value;
    const Value known = value.evaluate({});
    field.located([&] { return encode_element(layout.type, known); });
    return value;
  }

  /// Returns the field's text with max(p) and min(p) replaced by the largest and smallest value of parameter
  /// p.
  std::string with_extremes(const Field& field) const {
    const std::string& source = field.spelling();
    const std::vector<SourceToken> code = scan_words(source);
    const std::vector<Parameter>& parameters = context_.spec.parameters;
    std::string text;
    const char* copied = source.data();
    for (std::size_t i = 0; i + 3 < code.size() && text.size() <= max_expression_bytes; ++i) {
      if ((code[i].text != "max" && code[i].text != "min") || code[i + 1].text != "(" ||
          code[i + 3].text != ")")
        continue;
      const auto parameter = std::ranges::find(parameters, code[i + 2].text, &Parameter::name);
      if (parameter == parameters.end()) continue;
      const auto [least, most] = std::ranges::minmax_element(parameter->values, {}, as_number);
      text.append(copied, code[i].text.data())
          .append("(" + literal_text(code[i].text == "max" ? *most : *least) + ")");
      copied = code[i + 3].text.data() + 1;
    }
    return text.append(copied, source.data() + source.size());
  }

  /// Splits the text into tokens as C would, except that // is a division and not a comment.
  static std::vector<SourceToken> scan_words(std::string_view text) {
    std::vector<SourceToken> tokens;
    for (const std::string_view piece : split_trimmed(text, '/')) {
      const std::vector<SourceToken> more = scan_source(piece).code;
      tokens.insert(tokens.end(), more.begin(), more.end());
      tokens.push_back({"/"});
    }
    return tokens;
  }

  /// Reads an expression that must have the same value for every candidate.
  Expression fixed(const Field& field, AllowedNames allowed = AllowedNames::Problem) const {
    Expression expression{with_extremes(field), fixed_, field.place()};
    context_.names.check(expression, allowed);
    return expression;
  }

  Expression count(const Field& size, ElementLayout layout) const {
    const Expression elements = fixed(size);
    check_constant_integer(elements, 0);
    const Expression total{fmt::format("{} * {}", elements.integer({}), layout.components), {}, size.place()};
    return Expression{std::to_string(total.integer({}))};
  }

  void add_shared_memory(const Field& field, ElementLayout layout, Launch& launch) const {
    const Field size = field.at("Size");
    const std::string before = launch.shared_bytes.empty() ? "0" : launch.shared_bytes.text();
    launch.shared_bytes = {fmt::format("({}) + ({}) * {} * {}", before, with_extremes(size),
                                       layout.components, size_of(layout.type)),
                           context_.constants, size.place()};
    context_.names.check(launch.shared_bytes, AllowedNames::All);
  }

  /// Reads a random fill. If FillValue is positive, it is the upper end of the range.
  Fill random_fill(const Field& field, ElementLayout layout) const {
    const auto top = field.find("FillValue");
    const double high = top ? fixed(*top).number({}) : 0;
    if (high <= 0) return {};
    const std::string end = is_float(layout.type) ? to_text(high) : fmt::format("int({}) + 1", to_text(high));
    return {Fill::Kind::Random, Expression{"0"}, Expression{end}};
  }

  Fill fill(const Field& field, ElementLayout layout) const {
    if (const auto type = field.find("FillType"))
      type->choice(spec_keys::words("Constant", "Random", "Generator", "BinaryRaw", "BinaryHDF", "Script"));
    const std::string kind = field.text_or("FillType", field.find("FillValue") ? "Constant" : "Random");
    if (kind == "Random") return random_fill(field, layout);
    if (kind == "BinaryRaw")
      return {.kind = Fill::Kind::File, .path = sources_.data_file(field.at("DataSource"))};
    if (kind == "Constant")
      return {.kind = Fill::Kind::Constant,
              .value = checked_element(field.at("FillValue"), fixed(field.at("FillValue")), layout)};
    if (kind != "Generator")
      field.at("FillType").fail(fmt::format("the fill type {} is not supported", kind));
    if (layout.components != 1) field.at("FillType").fail("a generator of vectors is not supported");
    const Expression element = fixed(field.at("DataSource"), AllowedNames::ProblemAndIndex);
    const std::string index_name = "i";
    element.check_names({&index_name, 1});
    return {.kind = Fill::Kind::Index, .value = element};
  }

  const SourceGatherer& sources_;
  T1Context& context_;
  Constants fixed_;            ///< The file's constants, and the parameters that have one value.
  std::vector<Field> fields_;  ///< The field that each of the spec's arguments was read from.
};

}  // namespace

void read_t1_arguments(const Field& kernel, const SourceGatherer& sources, T1Context& context,
                       Launch& launch) {
  const auto list = kernel.find("Arguments");
  const std::vector<Field> fields = list ? list->items(max_arguments) : std::vector<Field>{};
  const std::vector<Field> expected = kernel.items_of("ReferenceArguments");
  const bool names_outputs = !expected.empty() || std::ranges::any_of(fields, [](const Field& field) {
    return T1ArgumentReader::is_written(field) == true;
  });

  T1ArgumentReader reader{sources, context};
  for (const Field& field : fields) reader.read(field, !names_outputs, launch);
  for (const Field& field : expected) reader.read_expected(field);

  Spec& spec = context.spec;
  const auto lacks_expected = [](const Argument& argument) {
    return is_compared(argument.role) && argument.expected.empty();
  };
  if (std::ranges::any_of(spec.arguments, lacks_expected)) {
    spec.reference.kind = Reference::Kind::Default;
  } else {
    spec.reference.kind = expected.empty() ? Reference::Kind::None : Reference::Kind::Files;
  }
}

}  // namespace warptune
