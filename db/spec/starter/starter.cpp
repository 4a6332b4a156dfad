#include "db/spec/starter/starter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/base/transformed.hpp"
#include "db/base/words.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/load/load.hpp"
#include "db/spec/starter/starter_arguments.hpp"

namespace warptune {

std::span<const EmbeddedFile> schema_files();

namespace {

/// Formats a JSON object or list with one item per line.
std::string block_of(char opening, const std::vector<std::string>& items) {
  const char closing = opening == '{' ? '}' : ']';
  return items.empty() ? std::string{opening, closing}
                       : fmt::format("{}\n    {}\n  {}", opening, joined(items, ",\n    "), closing);
}

class StarterWriter {
 public:
  StarterWriter(const SourceOutline& outline, const KernelOutline& kernel)
      : kernel_(kernel), tuned_(outline, kernel, advice_), arguments_(outline, kernel, tuned_, advice_) {}

  Starter write(const std::string& source, Compiler compiler) && {
    const std::string launch = launch_json();
    // The dimensions get defaults whose product is about four million elements.
    const int extent = 1 << std::max<std::size_t>(22 / arguments_.dimensions().size(), 1);
    const std::vector<std::string> sizes = transformed(arguments_.dimensions(), [&](const std::string& name) {
      return fmt::format("{}: {}", to_json(name), extent);
    });
    std::vector<std::string> members{fmt::format(R"("$schema": "./{}")", schema_file_name),
                                     R"("name": )" + to_json(kernel_.name),
                                     R"("source": )" + to_json(source)};
    if (compiler == Compiler::Nvcc) members.emplace_back(R"("compiler": "nvcc")");
    members.insert(members.end(),
                   {R"("dimensions": {)" + joined(sizes) + "}", R"("guessed": ["dimensions"])"});
    if (!tuned_.labels().empty()) members.push_back(R"("labels": {)" + joined(tuned_.labels()) + "}");
    if (!tuned_.defines().empty()) members.push_back(R"("defines": {)" + joined(tuned_.defines()) + "}");
    members.insert(members.end(), {R"("parameters": )" + block_of('{', tuned_.parameters()),
                                   R"("constraints": )" + block_of('[', constraints_),
                                   R"("arguments": )" + block_of('[', arguments_.arguments()),
                                   R"("launches": )" + block_of('[', {launch})});
    members.emplace_back(arguments_.writes() ? R"("reference": "default")" : R"("reference": "none")");
    advice_.emplace_back(
        R"(the keys that a "guessed" list names are guesses; take each off its list once it is right)");
    if (arguments_.writes()) {
      advice_.emplace_back(
          R"(an "inout" array that the kernel only writes, and in full, is checked more strictly as an "output")");
      advice_.emplace_back(
          "candidates are compared with the default configuration; name a reference kernel to check that one "
          "too");
    } else {
      advice_.emplace_back(
          "the kernel has no pointer that it can write through, so its results cannot be verified");
    }
    return {kernel_.name, "{\n  " + joined(members, ",\n  ") + "\n}\n", std::move(advice_)};
  }

 private:
  std::string launch_json() {
    std::string keys = fmt::format(R"("{}": {})", kernel_.is_host_function ? "function" : "kernel",
                                   to_json(tuned_.launched()));
    if (!arguments_.passed().empty()) keys += R"(, "arguments": )" + quoted_list(arguments_.passed());
    if (kernel_.is_host_function) return "{" + keys + "}";
    const auto [grid, block] = tuned_.geometry(arguments_.dimensions());
    constraints_.push_back(to_json(joined(block, " * ") + " <= 1024"));
    keys += fmt::format(R"(, "grid": {}, "block": {})", quoted_list(grid), quoted_list(block));
    std::vector<std::string> guessed{"grid", "block"};
    if (kernel_.uses.contains("this_grid")) keys += R"(, "cooperative": true, "fit_grid": true)";
    if (kernel_.uses.contains("extern") && kernel_.uses.contains("__shared__")) {
      keys += R"(, "shared_bytes": )" + to_json("(" + joined(block, " * ") + ") * 8");
      guessed.emplace_back("shared_bytes");
    }
    return fmt::format(R"({{{}, "guessed": {}}})", keys, quoted_list(guessed));
  }

  const KernelOutline& kernel_;
  std::vector<std::string> advice_;
  StarterParameters tuned_;
  StarterArguments arguments_;
  std::vector<std::string> constraints_;  ///< Each item is JSON text.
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

Starter make_starter(const std::string& source, const std::string& kernel, const SpecFolder& folder,
                     const SignatureCorrector& correct) {
  constexpr std::size_t max_parameters = 128;
  const SourceOutline outline = outline_with_headers(source, folder);
  std::vector<std::string> names = transformed(outline.kernels, &KernelOutline::name);
  for (const KernelOutline& function : outline.host_functions) names.push_back(function.name);
  KernelOutline chosen = kernel_in(outline, source, kernel);
  if (chosen.parameters.size() + chosen.template_parameters.size() > max_parameters) {
    throw InputError(fmt::format("{} has more than {} parameters", chosen.name, max_parameters));
  }
  if (chosen.name.size() > max_kernel_name_bytes)
    throw InputError(fmt::format("the name {} is too long", chosen.name));
  for (Declaration& parameter : chosen.parameters) parameter = resolved(outline, parameter);
  Starter starter = StarterWriter{outline, chosen}.write(source, Compiler::Nvrtc);
  const Spec draft = parse_spec(starter.json, "the new spec", folder);
  try {
    if (correct) {
      const Compiler compiler = correct(draft, chosen.parameters);
      Starter corrected = StarterWriter{outline, chosen}.write(source, compiler);
      parse_spec(corrected.json, "the new spec", folder);
      starter = std::move(corrected);
    }
  } catch (const Error& error) {
    starter.advice.push_back(fmt::format(
        "the compiler could not confirm the arguments' types, so they were read from the text: {}",
        error.what()));
  }
  std::erase(names, chosen.name);
  if (kernel.empty() && !names.empty())
    starter.advice.push_back(fmt::format("--kernel picks another kernel: {}", joined(names)));
  return starter;
}

}  // namespace warptune
