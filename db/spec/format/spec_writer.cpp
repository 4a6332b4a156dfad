#include "db/spec/format/spec_writer.hpp"

#include "db/spec/format/spec_keys.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

// Each gives nothing for a value that is absent, which JsonObject then leaves out.

std::string string_json(std::string_view text) { return to_json(Value{std::string{text}}); }
std::string optional_string_json(std::string_view text) { return text.empty() ? "" : string_json(text); }
std::string expression_json(const Expression& expression) { return optional_string_json(expression.text()); }

template <class Items, class Write>
std::string list_json(const Items& items, Write write) {
  std::string json;
  for (const auto& item : items) json.append(json.empty() ? "" : ",").append(write(item));
  return "[" + json + "]";
}

std::string sizes_json(const std::vector<Problem>& sizes) {
  return list_json(sizes, [](const Problem& size) { return string_json(to_text(size)); });
}

std::string parameter_json(const Parameter& parameter) {
  return JsonObject{}
      .add("values", list_json(parameter.values, [](const Value& value) { return to_json(value); }))
      .add("default", to_json(parameter.default_value))
      .add("when", expression_json(parameter.when))
      .add("macro", parameter.macro ? "" : "false")
      .add("description", optional_string_json(parameter.description))
      .text();
}

std::string fill_json(const Fill& fill) {
  if (fill.kind == Fill::Kind::Permutation) return string_json("permutation");
  if (fill.kind == Fill::Kind::File) return JsonObject{}.add("file", string_json(fill.path)).text();
  if (fill.kind != Fill::Kind::Random) {
    return JsonObject{}
        .add(fill.kind == Fill::Kind::Index ? "index" : "constant", expression_json(fill.value))
        .text();
  }
  return fill.low.empty()
             ? ""
             : JsonObject{}.add("random", list_json(std::array{fill.low, fill.high}, expression_json)).text();
}

std::string tolerance_json(const Tolerance& tolerance) {
  return JsonObject{}
      .add("absolute", expression_json(tolerance.absolute))
      .add("relative", expression_json(tolerance.relative))
      .text();
}

std::string argument_json(const Argument& argument) {
  JsonObject object;
  object.add("name", string_json(argument.name))
      .add("role", string_json(spec_keys::roles.at(static_cast<std::size_t>(argument.role))));
  if (argument.role == Role::TensorMap) {
    return object.add("of", string_json(argument.map.of))
        .add("shape", list_json(argument.map.shape, expression_json))
        .add("box", list_json(argument.map.box, expression_json))
        .add("swizzle_bytes", expression_json(argument.map.swizzle_bytes))
        .text();
  }
  return object.add("type", string_json(argument.type.text()))
      .add("value", expression_json(argument.value))
      .add("count", expression_json(argument.count))
      .add("alignment", expression_json(argument.alignment))
      .add("fill", fill_json(argument.fill))
      .add("tolerance", is_compared(argument.role) ? tolerance_json(argument.tolerance) : "")
      .add("expected", optional_string_json(argument.expected))
      .add("symbol", optional_string_json(argument.symbol))
      .text();
}

std::string extent_json(const std::array<Expression, 3>& extent) {
  const std::size_t axes = !extent[2].empty() ? 3 : !extent[1].empty() ? 2 : 1;
  return list_json(std::span{extent}.first(axes), [](const Expression& size) {
    return size.empty() ? string_json("1") : expression_json(size);
  });
}

std::string launch_json(const Launch& launch) {
  return JsonObject{}
      .add("kernel", string_json(launch.kernel.text()))
      .add("grid", extent_json(launch.grid))
      .add("block", extent_json(launch.block))
      .add("shared_bytes", expression_json(launch.shared_bytes))
      .add("arguments", list_json(launch.arguments, string_json))
      .add("when", expression_json(launch.when))
      .add("repeat", expression_json(launch.repeat))
      .add("swap",
           launch.swap ? list_json(std::array{launch.swap->first, launch.swap->second}, string_json) : "")
      .text();
}

std::string search_json(const Spec& spec) {
  return JsonObject{}
      .add("strategy", optional_string_json(spec.strategy))
      .add("budget_s", spec.budget_s ? to_json(*spec.budget_s) : "")
      .add("max_evals", spec.max_evals ? to_json(*spec.max_evals) : "")
      .text();
}

}  // namespace

JsonObject& JsonObject::add(std::string_view key, std::string_view json) {
  if (!json.empty())
    members_.append(members_.empty() ? "" : ",").append(string_json(key)).append(":").append(json);
  return *this;
}

std::string write_options(const std::vector<TextTemplate>& options) {
  return list_json(options, [](const TextTemplate& option) { return string_json(option.text()); });
}

std::string write_named(const std::vector<NamedExpression>& expressions) {
  JsonObject object;
  for (const auto& [name, value] : expressions) object.add(name, expression_json(value));
  return object.text();
}

std::string write_arguments(const std::vector<Argument>& arguments) {
  return list_json(arguments, argument_json);
}
std::string write_launches(const std::vector<Launch>& launches) { return list_json(launches, launch_json); }

std::string write_reference(const Reference& reference) {
  if (reference.kind != Reference::Kind::Kernel) {
    return string_json(spec_keys::reference_words.at(static_cast<std::size_t>(reference.kind) - 1));
  }
  return JsonObject{}
      .add("source", string_json(reference.source))
      .add("initialize", write_launches(reference.initialize))
      .add("launches", write_launches(reference.launches))
      .text();
}

std::string write_spec(const Spec& spec) {
  JsonObject dimensions, labels, parameters, variants;
  for (const auto& [name, size] : spec.dimensions) dimensions.add(name, to_json(size));
  for (const Label& label : spec.labels) labels.add(label.name, list_json(label.values, string_json));
  for (const Parameter& parameter : spec.parameters)
    parameters.add(parameter.name, parameter_json(parameter));
  for (const Variant& variant : spec.variants) variants.add(variant.name, to_json(variant.config));
  return JsonObject{}
      .add("name", optional_string_json(spec.name))
      .add("description", optional_string_json(spec.description))
      .add("source", string_json(spec.source))
      .add("options", write_options(spec.options))
      .add("dimensions", dimensions.text())
      .add("labels", labels.text())
      .add("sizes", sizes_json(spec.sizes))
      .add("check_sizes", spec.check_sizes ? sizes_json(*spec.check_sizes) : "")
      .add("parameters", parameters.text())
      .add("derived", write_named(spec.derived))
      .add("defines", write_named(spec.defines))
      .add("constraints", list_json(spec.constraints, expression_json))
      .add("variants", variants.text())
      .add("arguments", write_arguments(spec.arguments))
      .add("setup", write_launches(spec.setup))
      .add("launches", write_launches(spec.launches))
      .add("finish", write_launches(spec.finish))
      .add("reference", write_reference(spec.reference))
      .add("bytes", expression_json(spec.bytes))
      .add("traffic", optional_string_json(spec.traffic.text()))
      .add("ceiling", spec.ceiling ? "true" : "")
      .add("search", search_json(spec))
      .text();
}

}  // namespace warptune
