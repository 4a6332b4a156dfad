#include "db/spec/starter/signature_json.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/expr/element_type.hpp"
#include "db/json/json_text.hpp"
#include "db/spec/format/source_folder.hpp"
#include "db/spec/starter/source_outline.hpp"

namespace warptune {
namespace {

JsonText declaration_json(const Declaration& declaration) {
  const bool has_numbers = declaration.kind == Declaration::Kind::Numbers;
  return JsonText::object({{"name", declaration.name},
                           {"declared", declaration.type},
                           {"type", has_numbers ? JsonText(name_of(declaration.layout.type)) : JsonText()},
                           {"components", declaration.layout.components},
                           {"pointer", declaration.is_pointer},
                           {"const", declaration.is_const},
                           {"default", declaration.initializer},
                           {"texture", declaration.kind == Declaration::Kind::Texture},
                           {"members", JsonText::array(declaration.members, declaration_json)}});
}

}  // namespace

std::string signature_json(const Field& root, const SpecFolder& folder, const std::string& kernel) {
  const SourceFolder sources(root, folder);
  SourceGatherer gatherer(sources);
  for (const Field& dir : root.items_of("include_dirs")) gatherer.add_include_dir(dir.text());
  gatherer.take_options(root.items_of("options"));
  const std::string source = gatherer.add_source(root.at("source"));
  const std::map<std::string, std::string> files = gatherer.take_files();
  const SourceOutline outline = outline_files(files, source);
  // The kernels of headers count only if one is asked for, or if the source has none of its own.
  const SourceOutline own = outline_source(files.at(source));
  const SourceOutline& offered = kernel.empty() && !own.kernels.empty() ? own : outline;
  const KernelOutline& chosen = kernel_in(offered, source, kernel);
  std::vector<std::string> others;
  for (const KernelOutline& each : offered.kernels) {
    if (kernel.empty() && each.name != chosen.name) others.push_back(each.name);
  }
  if (!others.empty()) {
    throw InputError(fmt::format("{} has several kernels, so name one of them: {}, {}", source, chosen.name,
                                 joined(others)));
  }
  const auto describe = [&](const Declaration& each) { return declaration_json(resolved(outline, each)); };
  return JsonText::object({{"name", chosen.name},
                           {"function", chosen.is_host_function},
                           {"template", JsonText::array(chosen.template_parameters, describe)},
                           {"parameters", JsonText::array(chosen.parameters, describe)}})
      .text();
}

}  // namespace warptune
