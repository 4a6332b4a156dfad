#include "db/spec/starter/starter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/expr/element_type.hpp"
#include "db/spec/format/read_arguments.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/load/load.hpp"
#include "db/spec/starter/starter_parameters.hpp"

namespace warptune {

std::span<const EmbeddedFile> schema_files();

namespace {

/// Formats a JSON object or list with one item per line.
std::string block_of(char opening, const std::vector<std::string>& items) {
  const char closing = opening == '{' ? '}' : ']';
  return items.empty() ? std::string{opening, closing}
                       : fmt::format("{}\n    {}\n  {}", opening, joined(items, ",\n    "), closing);
}

std::string quoted_list(std::vector<std::string> texts) {
  for (std::string& text : texts) text = to_json(text);
  return "[" + joined(texts) + "]";
}

class StarterWriter {
 public:
  StarterWriter(const SourceOutline& outline, const KernelOutline& kernel)
      : outline_(outline), kernel_(kernel), tuned_(outline, kernel, advice_) {}

  Starter write(const std::string& source) && {
    for (const Declaration& parameter : kernel_.parameters) add_dimension(parameter);
    for (const Declaration& parameter : kernel_.parameters) add_argument(parameter);
    for (const Declaration& constant : outline_.constants) add_symbol(constant);
    const std::string launch = launch_json();

    std::vector<std::string> sizes;
    sizes.reserve(dimensions_.size());
    // The dimensions get defaults whose product is about four million elements.
    for (const std::string& name : dimensions_)
      sizes.push_back(
          fmt::format("{}: {}", to_json(name), 1 << std::max<std::size_t>(22 / dimensions_.size(), 1)));
    std::vector<std::string> members{fmt::format(R"("$schema": "./{}")", schema_file_name),
                                     R"("name": )" + to_json(kernel_.name), R"("source": )" + to_json(source),
                                     R"("dimensions": {)" + joined(sizes) + "}"};
    if (!tuned_.labels().empty()) members.push_back(R"("labels": {)" + joined(tuned_.labels()) + "}");
    if (!tuned_.defines().empty()) members.push_back(R"("defines": {)" + joined(tuned_.defines()) + "}");
    members.insert(members.end(), {R"("parameters": )" + block_of('{', tuned_.parameters()),
                                   R"("constraints": )" + block_of('[', constraints_),
                                   R"("arguments": )" + block_of('[', arguments_),
                                   R"("launches": )" + block_of('[', {launch})});
    members.emplace_back(writes_ ? R"("reference": "default")" : R"("reference": "none")");
    advice_.emplace_back(
        writes_ ? "candidates are compared with the default configuration; name a reference kernel to check "
                  "that one too"
                : "the kernel has no pointer that it can write through, so its results cannot be verified");
    return {kernel_.name, "{\n  " + joined(members, ",\n  ") + "\n}\n", std::move(advice_)};
  }

 private:
  void add_dimension(const Declaration& parameter) {
    const auto layout = layout_in(outline_, parameter.type);
    if (parameter.is_pointer || !layout || is_float(layout->type) || size_of(layout->type) < 4 ||
        layout->components > 1)
      return;
    dimensions_.push_back(tuned_.unique_name(parameter.name.empty() ? "n" : parameter.name));
    dimension_of_[&parameter] = dimensions_.back();
  }

  std::string argument_name(const Declaration& declaration) {
    std::string name =
        declaration.name.empty() ? fmt::format("argument_{}", arguments_.size() + 1) : declaration.name;
    while (!argument_names_.insert(name).second) name += "_";
    return name;
  }

  void add_argument(const Declaration& parameter) {
    const std::string name = argument_name(parameter);
    const auto label = tuned_.type_labels().find(parameter.type);
    const auto known = layout_in(outline_, parameter.type);
    const bool is_generic = label != tuned_.type_labels().end();
    if (!known && !is_generic)
      advice_.push_back(fmt::format(
          "{} has the type '{}', which is not a plain number; it was written as f32", name, parameter.type));
    const ElementLayout layout = known.value_or(ElementLayout{});
    const std::string start = fmt::format(R"({{"name": {}, )", to_json(name));
    const std::string type =
        to_json(is_generic ? "{" + label->second + "}" : std::string{name_of(layout.type)});
    if (!parameter.is_pointer) {
      const auto dimension = dimension_of_.find(&parameter);
      const std::string value = dimension != dimension_of_.end()       ? to_json(dimension->second)
                                : is_float(layout.type) && !is_generic ? "0.5"
                                                                       : "1";
      arguments_.push_back(fmt::format(R"({}"type": {}, "value": {}}})", start, type, value));
      return;
    }
    if (dimensions_.empty()) dimensions_.push_back(tuned_.unique_name("n"));
    writes_ |= !parameter.is_const;
    const std::string count =
        joined(dimensions_, " * ") + (layout.components > 1 ? fmt::format(" * {}", layout.components) : "");
    // The values are small integers, because the kernel may use them as indices.
    arguments_.push_back(fmt::format(R"({}"role": "{}", "type": {}, "count": {}{}}})", start,
                                     parameter.is_const ? "input" : "inout", type, to_json(count),
                                     is_float(layout.type) ? "" : R"(, "fill": {"random": [0, 2]})"));
  }

  void add_symbol(const Declaration& constant) {
    const auto layout = layout_in(outline_, constant.type);
    const auto count = layout ? tuned_.integer_in(fmt::format(
                                    "{} * ({})", layout->components,
                                    constant.extents.empty() ? "1" : joined(constant.extents, ") * (")))
                              : std::nullopt;
    if (!count || *count < 1 || arguments_.size() >= max_arguments) {
      advice_.push_back(fmt::format(
          "the constant {} stays zero until you add an argument with it as its \"symbol\"", constant.name));
      return;
    }
    arguments_.push_back(
        fmt::format(R"({{"name": {}, "role": "input", "type": "{}", "count": {}, "symbol": {}{}}})",
                    to_json(argument_name(constant)), name_of(layout->type), *count, to_json(constant.name),
                    is_float(layout->type) ? "" : R"(, "fill": {"random": [0, 2]})"));
  }

  std::string launch_json() {
    if (dimensions_.empty()) dimensions_.push_back(tuned_.unique_name("n"));
    const auto [grid, block] = tuned_.geometry(dimensions_);
    constraints_.push_back(to_json(joined(block, " * ") + " <= 1024"));
    advice_.emplace_back(
        "the dimensions, each array's \"count\", and the launch's \"grid\" and \"block\" are guesses");
    std::string shared;
    if (kernel_.uses.contains("extern") && kernel_.uses.contains("__shared__")) {
      shared = R"(, "shared_bytes": )" + to_json(joined(block, " * ") + " * 8");
      advice_.emplace_back("so is \"shared_bytes\", the dynamic shared memory");
    }
    if (writes_)
      advice_.emplace_back(
          "an \"inout\" array that the kernel only writes, and in full, is checked more strictly as an "
          "\"output\"");
    return fmt::format(R"({{"kernel": {}, "grid": {}, "block": {}{}}})", to_json(tuned_.launched()),
                       quoted_list(grid), quoted_list(block), shared);
  }

  const SourceOutline& outline_;
  const KernelOutline& kernel_;
  std::vector<std::string> advice_;
  StarterParameters tuned_;
  std::set<std::string> argument_names_;
  std::vector<std::string> dimensions_;
  std::map<const Declaration*, std::string> dimension_of_;
  std::vector<std::string> constraints_, arguments_;  ///< Each item is JSON text.
  bool writes_ = false;
};

/// Returns the source's outline, with the declarations from its local headers added.
SourceOutline outline_with_headers(const std::string& source, const SpecFolder& folder) {
  if (!folder.find(source)) throw InputError(fmt::format("there is no file '{}'", source));
  const JsonNode path{.kind = JsonKind::String, .text = source, .line = 1, .column = 1};
  SourceGatherer gatherer{folder};
  const std::string key = gatherer.add_source({path, source});
  SourceOutline outline = outline_files(gatherer.take_files(), key);
  const auto is_fixed = [&](const std::string& name) { return gatherer.overriding_define(name).has_value(); };
  for (MacroOutline& macro : outline.macros) {
    macro.overridable &= !is_fixed(macro.name) && macro.name != "kernel_tuner";
    macro.for_kernel_tuner &= macro.overridable && !is_fixed("kernel_tuner");
  }
  std::erase_if(outline.undeclared, is_fixed);
  return outline;
}

}  // namespace

std::string_view spec_schema() { return schema_files().front().text; }

Starter make_starter(const std::string& source, const std::string& kernel, const SpecFolder& folder) {
  constexpr std::size_t max_parameters = 128;
  const SourceOutline outline = outline_with_headers(source, folder);
  std::vector<std::string> names = transformed(outline.kernels, &KernelOutline::name);
  const KernelOutline& chosen = kernel_in(outline, source, kernel);
  if (chosen.parameters.size() + chosen.template_parameters.size() > max_parameters) {
    throw InputError(fmt::format("{} has more than {} parameters", chosen.name, max_parameters));
  }
  if (chosen.name.size() > max_kernel_name_bytes)
    throw InputError(fmt::format("the name {} is too long", chosen.name));
  Starter starter = StarterWriter{outline, chosen}.write(source);
  parse_spec(starter.json, "the new spec", folder);
  std::erase(names, chosen.name);
  if (kernel.empty() && !names.empty())
    starter.advice.push_back(fmt::format("--kernel picks another kernel: {}", joined(names)));
  return starter;
}

}  // namespace warptune
