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

/// Returns the macro that an option such as -DTILE=32 defines, or one without a name.
MacroOutline macro_of(const std::string& option) {
  const std::size_t equals = option.find('=');
  if (!option.starts_with("-D") || equals == std::string::npos) return {};
  return {option.substr(2, equals - 2), option.substr(equals + 1), true};
}

class StarterWriter {
 public:
  StarterWriter(const SourceOutline& outline, const KernelOutline& kernel, StarterFacts facts)
      : kernel_(kernel),
        facts_(std::move(facts)),
        tuned_(outline, kernel, advice_),
        arguments_(outline, kernel, tuned_, advice_, facts_.seen) {}

  Starter write(const std::string& source, Compiler compiler) && {
    const std::string launch = launch_json();
    const std::vector<std::string> sizes = transformed(arguments_.sizes(), [](const auto& size) {
      return fmt::format("{}: {}", to_json(size.first), size.second);
    });
    std::vector<std::string> members{fmt::format(R"("$schema": "./{}")", schema_file_name),
                                     R"("name": )" + to_json(kernel_.name),
                                     R"("source": )" + to_json(source)};
    if (compiler == Compiler::Nvcc) members.emplace_back(R"("compiler": "nvcc")");
    std::erase_if(facts_.options,
                  [&](const std::string& option) { return tuned_.tunes(macro_of(option).name); });
    if (!facts_.options.empty()) members.push_back(R"("options": )" + quoted_list(facts_.options));
    members.push_back(R"("dimensions": {)" + joined(sizes) + "}");
    if (facts_.seen == nullptr) members.emplace_back(R"("guessed": ["dimensions"])");
    if (!tuned_.labels().empty()) members.push_back(R"("labels": {)" + joined(tuned_.labels()) + "}");
    if (!tuned_.defines().empty()) members.push_back(R"("defines": {)" + joined(tuned_.defines()) + "}");
    members.insert(members.end(), {R"("parameters": )" + block_of('{', tuned_.parameters()),
                                   R"("constraints": )" + block_of('[', constraints_),
                                   R"("arguments": )" + block_of('[', arguments_.arguments()),
                                   R"("launches": )" + block_of('[', {launch})});
    members.emplace_back(!arguments_.writes()     ? R"("reference": "none")"
                         : facts_.seen != nullptr ? R"("reference": "files")"
                                                  : R"("reference": "default")");
    advice_.emplace_back(
        R"(the keys that a "guessed" list names are guesses; take each off its list once it is right)");
    if (arguments_.writes() && facts_.seen == nullptr) {
      advice_.emplace_back(
          R"(an "inout" array that the kernel only writes, and in full, is checked more strictly as an "output")");
      advice_.emplace_back(
          "candidates are compared with the default configuration; name a reference kernel to check that one "
          "too");
    } else if (!arguments_.writes()) {
      advice_.emplace_back(
          "the kernel has no pointer that it can write through, so its results cannot be verified");
    }
    return {kernel_.name, "{\n  " + joined(members, ",\n  ") + "\n}\n", std::move(advice_),
            arguments_.data_files()};
  }

 private:
  std::string launch_json() {
    std::string keys = fmt::format(R"("{}": {})", kernel_.is_host_function ? "function" : "kernel",
                                   to_json(tuned_.launched()));
    if (!arguments_.passed().empty()) keys += R"(, "arguments": )" + quoted_list(arguments_.passed());
    if (kernel_.is_host_function) return "{" + keys + "}";
    const auto [grid, block] = facts_.seen != nullptr ? tuned_.geometry(arguments_.sizes(), *facts_.seen)
                                                      : tuned_.geometry(arguments_.dimensions());
    constraints_.push_back(to_json(joined(block, " * ") + " <= 1024"));
    keys += fmt::format(R"(, "grid": {}, "block": {})", quoted_list(grid), quoted_list(block));
    std::vector<std::string> guessed{"grid", "block"};
    if (facts_.seen != nullptr ? facts_.seen->is_cooperative : kernel_.uses.contains("this_grid"))
      keys += R"(, "cooperative": true, "fit_grid": true)";
    if (facts_.seen != nullptr) {
      keys += seen_keys(*facts_.seen, block, guessed);
    } else if (kernel_.uses.contains("extern") && kernel_.uses.contains("__shared__")) {
      keys += R"(, "shared_bytes": )" + to_json("(" + joined(block, " * ") + ") * 8");
      guessed.emplace_back("shared_bytes");
    }
    return fmt::format(R"({{{}, "guessed": {}}})", keys, quoted_list(guessed));
  }

  std::string seen_keys(const SeenLaunch& seen, const std::vector<std::string>& block,
                        std::vector<std::string>& guessed) {
    advice_.emplace_back(
        "one launch does not show how the grid and the block follow the parameters; the spec's give the "
        "launch that "
        "was seen, and a candidate for which they are wrong fails verification");
    if (seen.shared_bytes == 0) return "";
    guessed.emplace_back("shared_bytes");
    const std::int64_t threads = seen.block[0] * seen.block[1] * seen.block[2];
    return R"(, "shared_bytes": )" +
           (seen.shared_bytes % threads == 0
                ? to_json(fmt::format("{} * {}", joined(block, " * "), seen.shared_bytes / threads))
                : std::to_string(seen.shared_bytes));
  }

  const KernelOutline& kernel_;
  StarterFacts facts_;
  std::vector<std::string> advice_;
  StarterParameters tuned_;
  StarterArguments arguments_;
  std::vector<std::string> constraints_;  ///< Each item is JSON text.
};

void take_seen_bytes(Declaration& declaration, const std::string& argument) {
  declaration.seen = argument.substr(std::min<std::size_t>(declaration.offset, argument.size()));
  if (declaration.is_pointer) return;
  for (Declaration& member : declaration.members) take_seen_bytes(member, argument);
}

void take_seen_arguments(KernelOutline& kernel, const SeenLaunch& seen) {
  if (seen.arguments.size() != kernel.parameters.size()) {
    throw InputError(fmt::format("it has {} arguments in the source, but was launched with {}",
                                 kernel.parameters.size(), seen.arguments.size()));
  }
  for (std::size_t i = 0; i < seen.arguments.size(); ++i)
    take_seen_bytes(kernel.parameters[i], seen.arguments[i]);
}

}  // namespace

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

std::string_view spec_schema() { return schema_files().front().text; }

Starter make_starter(const std::string& source, const std::string& kernel, const SpecFolder& folder,
                     const SignatureCorrector& correct, const StarterFacts& facts) {
  constexpr std::size_t max_parameters = 128;
  SourceOutline outline = outline_with_headers(source, folder);
  for (const MacroOutline& macro : transformed(facts.options, macro_of)) {
    const auto known = std::ranges::find(outline.macros, macro.name, &MacroOutline::name);
    if (known != outline.macros.end() && known->overridable) known->replacement = macro.replacement;
    if (std::erase(outline.undeclared, macro.name) > 0) outline.macros.push_back(macro);
  }
  std::vector<std::string> names = transformed(outline.kernels, &KernelOutline::name);
  for (const KernelOutline& function : outline.host_functions) names.push_back(function.name);
  KernelOutline chosen = kernel_in(outline, source, kernel);
  if (chosen.parameters.size() + chosen.template_parameters.size() > max_parameters) {
    throw InputError(fmt::format("{} has more than {} parameters", chosen.name, max_parameters));
  }
  if (chosen.name.size() > max_kernel_name_bytes)
    throw InputError(fmt::format("the name {} is too long", chosen.name));
  for (Declaration& parameter : chosen.parameters) parameter = resolved(outline, parameter);
  if (facts.seen != nullptr) {
    const std::vector<std::string>& given = facts.seen->template_arguments;
    for (std::size_t i = 0; i < std::min(given.size(), chosen.template_parameters.size()); ++i)
      chosen.template_parameters[i].seen = chosen.template_parameters[i].initializer = given[i];
  }
  Starter starter = StarterWriter{outline, chosen, {facts.options}}.write(source, Compiler::Nvrtc);
  const Spec draft = parse_spec(starter.json, "the new spec", folder);
  try {
    if (correct) {
      const Compiler compiler = correct(draft, chosen.parameters);
      if (facts.seen != nullptr) take_seen_arguments(chosen, *facts.seen);
      Starter corrected = StarterWriter{outline, chosen, facts}.write(source, compiler);
      // The data files of a launch that was seen are not in their places yet.
      if (facts.seen == nullptr) parse_spec(corrected.json, "the new spec", folder);
      starter = std::move(corrected);
    }
  } catch (const Error& error) {
    if (facts.seen != nullptr) throw;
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
