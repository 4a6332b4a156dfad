#include "db/spec/format/spec_writer.hpp"

#include <array>
#include <span>

#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

JsonText unless_empty(std::string_view text) { return text.empty() ? JsonText::omitted() : text; }
JsonText expression_json(const Expression& expression) { return unless_empty(expression.text()); }
JsonText value_json(const Value& value) { return JsonText::raw(to_json(value)); }

JsonText sizes_json(const auto& sizes) {
  return JsonText::array(sizes, [](const auto& size) { return to_text(size); });
}

JsonText::Member label_member(const Label& label) { return {label.name, JsonText::array(label.values)}; }

JsonText::Member variant_member(const Variant& variant) {
  return {variant.name, JsonText::raw(to_json(variant.config))};
}

JsonText::Member parameter_member(const Parameter& parameter) {
  return {parameter.name, JsonText::object({{"values", JsonText::array(parameter.values, value_json)},
                                            {"default", value_json(parameter.default_value)},
                                            {"when", expression_json(parameter.when)},
                                            {"macro", parameter.macro ? JsonText::omitted() : false},
                                            {"description", unless_empty(parameter.description)}})};
}

JsonText fill_json(const Fill& fill) {
  if (fill.kind == Fill::Kind::Permutation) return "permutation";
  if (fill.kind == Fill::Kind::File) return JsonText::object({{"file", fill.path}});
  if (fill.kind == Fill::Kind::Index) return JsonText::object({{"index", expression_json(fill.value)}});
  if (fill.kind == Fill::Kind::Constant) return JsonText::object({{"constant", expression_json(fill.value)}});
  if (fill.kind == Fill::Kind::Normal) {
    if (fill.mean.empty()) return "normal";
    return JsonText::object(
        {{"normal", JsonText::array(std::array{fill.mean, fill.deviation}, expression_json)}});
  }
  if (fill.low.empty()) return JsonText::omitted();
  return JsonText::object({{"random", JsonText::array(std::array{fill.low, fill.high}, expression_json)}});
}

JsonText tolerance_json(const Argument& argument) {
  if (!is_compared(argument.role) || !argument.tolerance) return JsonText::omitted();
  return JsonText::object({{"absolute", expression_json(argument.tolerance->absolute)},
                           {"relative", expression_json(argument.tolerance->relative)},
                           {"total", expression_json(argument.tolerance->total)}});
}

JsonText flag_json(bool flag) { return flag ? JsonText(true) : JsonText::omitted(); }

JsonText field_json(const Argument& field) {
  const bool is_struct = !field.fields.empty();
  return JsonText::object(
      {{"name", field.name},
       {"type", is_struct ? JsonText::omitted() : field.type.text()},
       {"count", expression_json(field.count)},
       {"alignment", expression_json(field.alignment)},
       {"fill", fill_json(field.fill)},
       {"tolerance", tolerance_json(field)},
       {"allow_nan", flag_json(field.allow_nan)},
       {"fields", is_struct ? JsonText::array(field.fields, field_json) : JsonText::omitted()}});
}

JsonText texture_json(const std::string& name, const TextureRule& texture) {
  return JsonText::object({{"name", name},
                           {"role", "texture"},
                           {"of", texture.of},
                           {"shape", texture.shape.empty() ? JsonText::omitted()
                                                           : JsonText::array(texture.shape, expression_json)},
                           {"pitch", expression_json(texture.pitch)},
                           {"channels", expression_json(texture.channels)},
                           {"filter", unless_empty(texture.filter.text())},
                           {"address", unless_empty(texture.address.text())},
                           {"normalized_coordinates", flag_json(texture.normalized_coordinates)},
                           {"normalized_values", flag_json(texture.normalized_values)}});
}

JsonText argument_json(const Argument& argument) {
  const std::string_view role = spec_keys::roles.at(static_cast<std::size_t>(argument.role));
  if (argument.role == Role::Texture) return texture_json(argument.name, argument.texture);
  if (argument.role == Role::Struct) {
    return JsonText::object({{"name", argument.name},
                             {"role", role},
                             {"alignment", expression_json(argument.alignment)},
                             {"fields", JsonText::array(argument.members)}});
  }
  if (argument.role == Role::TensorMap) {
    return JsonText::object({{"name", argument.name},
                             {"role", role},
                             {"of", argument.map.of},
                             {"shape", JsonText::array(argument.map.shape, expression_json)},
                             {"box", JsonText::array(argument.map.box, expression_json)},
                             {"swizzle_bytes", expression_json(argument.map.swizzle_bytes)}});
  }
  if (!argument.struct_bytes.empty()) {
    const auto number = [](char byte) { return static_cast<int>(static_cast<unsigned char>(byte)); };
    return JsonText::object({{"name", argument.name},
                             {"role", role},
                             {"example_bytes", JsonText::array(argument.struct_bytes, number)}});
  }
  return JsonText::object(
      {{"name", argument.name},
       {"role", role},
       {"type", argument.fields.empty() ? argument.type.text() : JsonText::omitted()},
       {argument.from_caller ? "example_value" : "value",
        argument.values.empty() ? expression_json(argument.value)
                                : JsonText::array(argument.values, expression_json)},
       {argument.from_caller ? "example_count" : "count", expression_json(argument.count)},
       {"alignment", expression_json(argument.alignment)},
       {"fill", fill_json(argument.fill)},
       {"tolerance", tolerance_json(argument)},
       {"allow_nan", flag_json(argument.allow_nan)},
       {"expected", unless_empty(argument.expected)},
       {"symbol", unless_empty(argument.symbol)},
       {"fields",
        argument.fields.empty() ? JsonText::omitted() : JsonText::array(argument.fields, field_json)}});
}

JsonText extent_json(const std::array<Expression, 3>& extent) {
  const std::size_t axes = !extent[2].empty() ? 3 : !extent[1].empty() ? 2 : 1;
  return JsonText::array(std::span{extent}.first(axes),
                         [](const Expression& size) { return size.empty() ? "1" : expression_json(size); });
}

JsonText launch_json(const Launch& launch) {
  const JsonText swap = launch.swap ? JsonText::array(std::array{launch.swap->first, launch.swap->second})
                                    : JsonText::omitted();
  const JsonText when = expression_json(launch.when), repeat = expression_json(launch.repeat);
  if (launch.kind == LaunchKind::Memset)
    return JsonText::object({{"memset", launch.arguments.at(0)},
                             {"value", expression_json(launch.byte)},
                             {"when", when},
                             {"repeat", repeat}});
  if (launch.kind == LaunchKind::Function) {
    return JsonText::object({{"function", launch.kernel.text()},
                             {"arguments", JsonText::array(launch.arguments)},
                             {"when", when},
                             {"repeat", repeat},
                             {"swap", swap},
                             {"returns_time", expression_json(launch.returns_time)}});
  }
  return JsonText::object(
      {{"kernel", launch.kernel.text()},
       {"grid", extent_json(launch.grid)},
       {"block", extent_json(launch.block)},
       {"shared_bytes", expression_json(launch.shared_bytes)},
       {"arguments", JsonText::array(launch.arguments)},
       {"when", when},
       {"repeat", repeat},
       {"swap", swap},
       {"cluster", launch.cluster[0].empty() ? JsonText::omitted() : extent_json(launch.cluster)},
       {"cooperative", expression_json(launch.cooperative)},
       {"dependent", expression_json(launch.dependent)},
       {"fit_grid", expression_json(launch.fit_grid)},
       {"carveout", expression_json(launch.carveout)}});
}

JsonText added_options_json(const std::vector<TextTemplate>& options) {
  return options.empty() ? JsonText::omitted() : write_options(options);
}

JsonText::Member baseline_member(const Baseline& baseline) {
  return {baseline.name, JsonText::object({{"source", baseline.source},
                                           {"options", added_options_json(baseline.options)},
                                           {"launches", write_launches(baseline.launches)}})};
}

JsonText search_json(const Spec& spec) {
  return JsonText::object(
      {{"strategy", unless_empty(spec.strategy)},
       {"budget_s", spec.budget_s ? value_json(*spec.budget_s) : JsonText::omitted()},
       {"max_evals", spec.max_evals ? *spec.max_evals : JsonText::omitted()},
       {"sample_when", expression_json(spec.sample_when)},
       {"range_weight", spec.range_weight ? value_json(*spec.range_weight) : JsonText::omitted()}});
}

}  // namespace

JsonText write_options(const std::vector<TextTemplate>& options) {
  return JsonText::array(options, &TextTemplate::text);
}

JsonText write_named(const std::vector<NamedExpression>& expressions) {
  return JsonText::object(expressions, [](const NamedExpression& named) {
    return JsonText::Member{named.name, expression_json(named.value)};
  });
}

JsonText write_arguments(const std::vector<Argument>& arguments) {
  return JsonText::array(arguments, argument_json);
}

JsonText write_launches(const std::vector<Launch>& launches) {
  return JsonText::array(launches, launch_json);
}

JsonText write_reference(const Reference& reference) {
  if (reference.kind != Reference::Kind::Kernel)
    return spec_keys::reference_words.at(static_cast<std::size_t>(reference.kind) - 1);
  return JsonText::object({{"source", reference.source},
                           {"initialize", write_launches(reference.initialize)},
                           {"launches", write_launches(reference.launches)},
                           {"options", added_options_json(reference.options)}});
}

std::string write_spec(const Spec& spec) {
  const JsonText json = JsonText::object({
      {"name", unless_empty(spec.name)},
      {"description", unless_empty(spec.description)},
      {"source", spec.source},
      {"options", write_options(spec.options)},
      {"compiler", spec.compiler == Compiler::Nvcc ? "nvcc" : JsonText::omitted()},
      {"dimensions", JsonText::object(spec.dimensions, std::identity{})},
      {"labels", JsonText::object(spec.labels, label_member)},
      {"sizes", sizes_json(spec.sizes)},
      {"check_sizes", spec.check_sizes ? sizes_json(*spec.check_sizes) : JsonText::omitted()},
      {"parameters", JsonText::object(spec.parameters, parameter_member)},
      {"derived", write_named(spec.derived)},
      {"defines", write_named(spec.defines)},
      {"constraints", JsonText::array(spec.constraints, expression_json)},
      {"computed", spec.computed ? JsonText::array(*spec.computed) : JsonText::omitted()},
      {"variants", JsonText::object(spec.variants, variant_member)},
      {"arguments", write_arguments(spec.arguments)},
      {"setup", write_launches(spec.setup)},
      {"launches", write_launches(spec.launches)},
      {"finish", write_launches(spec.finish)},
      {"reference", write_reference(spec.reference)},
      {"baselines",
       spec.baselines.empty() ? JsonText::omitted() : JsonText::object(spec.baselines, baseline_member)},
      {"flops", expression_json(spec.flops)},
      {"bytes", expression_json(spec.bytes)},
      {"traffic", unless_empty(spec.traffic.text())},
      {"ceiling", flag_json(spec.ceiling)},
      {"search", search_json(spec)},
  });
  return json.text();
}

}  // namespace warptune
