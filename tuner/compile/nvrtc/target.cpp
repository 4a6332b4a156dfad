#include "tuner/compile/nvrtc/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "db/base/error.hpp"
#include "db/base/words.hpp"

namespace warptune {
namespace {

bool names_architectures(std::string_view option) {
  const std::string_view flag = option.substr(0, option.find_first_of("= "));
  return flag == "-arch" || flag == "--gpu-architecture" || flag == "-gencode" || flag == "--generate-code" ||
         flag == "-code" || flag == "--gpu-code";
}

/// Adds each target that the text names, such as "90a" for both sm_90a and compute_90a.
void add_targets(std::string_view text, std::set<std::string>& targets) {
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    for (std::size_t at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
      const std::string_view rest = text.substr(at + prefix.size());
      targets.emplace(rest.substr(0, rest.find_first_not_of("0123456789af")));
    }
  }
}

/// Returns the listed target to use on a GPU. It is empty if the GPU's own will do.
std::string suitable_target(const std::set<std::string>& listed, int arch) {
  const std::string own = std::to_string(arch);
  for (const std::string& name : {own + 'a', own + 'f', own}) {
    if (listed.contains(name)) return name;
  }
  bool has_portable = false;
  for (const std::string& name : std::vector(listed.rbegin(), listed.rend())) {
    const auto number = static_cast<int>(std::strtol(name.c_str(), nullptr, 10));
    if (number > arch || name.ends_with('a')) continue;
    if (number / 10 == arch / 10) return name;
    // The project's own build reaches a later GPU through the driver, which compiles its PTX again.
    has_portable |= !name.ends_with('f');
  }
  if (has_portable || listed.empty()) return "";
  throw InputError(fmt::format("the options compile for sm_{}, which does not run on sm_{}",
                               joined(std::vector(listed.begin(), listed.end()), ", sm_"), arch));
}

}  // namespace

Target choose_target(const Program& program) {
  Target target;
  std::set<std::string> listed;
  const std::vector<std::string>& options = program.options;
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (!names_architectures(options[i])) {
      target.other_options.push_back(options[i]);
      continue;
    }
    const bool value_follows = options[i].find_first_of("= ") == std::string::npos && i + 1 < options.size();
    add_targets(options[value_follows ? ++i : i], listed);
  }
  target.name = suitable_target(listed, program.arch);
  if (target.name.empty()) target.name = program.target;
  target.is_open = target.name.empty();
  if (target.is_open) target.name = std::to_string(program.arch);
  return target;
}

bool needs_specific_target(const Target& target, std::string_view log) {
  return target.is_open && std::stoi(target.name) >= 90 &&
         log.find("not supported on .target") != std::string_view::npos;
}

}  // namespace warptune
