#include "tuner/compile/nvrtc/source_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"

namespace warptune {

namespace {

bool is_system_include(std::string_view line) {
  if (!line.starts_with('#')) return false;
  line = trimmed(line.substr(1));
  return line.starts_with("include") && trimmed(line.substr(7)).starts_with('<') &&
         line.find("/*") == std::string_view::npos;
}

/// Returns the length of the opening lines that are comments and system includes, up to the last such
/// include.
std::size_t opening_includes(std::string_view source, const Program& program) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < source.size();) {
    at = std::min(source.find_first_not_of(" \t\n", at), source.size());
    if (source.substr(at).starts_with("/*")) {
      at = std::min(source.find("*/", at + 2), source.size()) + 2;
      continue;
    }
    const std::size_t line_end = source.find('\n', at);
    const std::string_view line = source.substr(at, line_end - at);
    if (line_end == std::string_view::npos || line.ends_with('\\')) break;
    at = line_end + 1;
    if (line.starts_with("//")) continue;
    const auto is_named = [&](auto& file) {
      return line.find('<' + file.first + '>') != std::string_view::npos;
    };
    if (!is_system_include(line) || std::any_of(program.files.begin(), program.files.end(), is_named)) break;
    end = at;
  }
  return end;
}

}  // namespace

SourceText source_text(const Program& program) {
  const std::string& source = program.files.at(program.source);
  const std::size_t split = opening_includes(source, program);
  std::string text = source.substr(0, split);
  const auto next_line = std::count(text.begin(), text.end(), '\n') + 1;
  if (split != 0) text += "#pragma nv_hdrstop\n";
  text += fmt::format("template <class> __global__ void {}();\n", signature_template);
  for (const auto& [name, replacement] : program.macros)
    text += fmt::format("#define {} {}\n", name, replacement);
  text += fmt::format("#line {}\n", next_line);
  return {text + source.substr(split), split != 0};
}

bool needs_whole_runtime(const Program& program) {
  return std::any_of(program.files.begin(), program.files.end(), [](const auto& file) {
    const std::string& text = file.second;
    for (const char* sign : {"tex1D", "tex2D", "tex3D", "texCubemap", "surf1D", "surf2D", "surf3D",
                             "surfCubemap", "include <", "include<", "<<<"}) {
      if (text.find(sign) != std::string::npos) return true;
    }
    for (std::size_t at = text.find("cuda"); at != std::string::npos; at = text.find("cuda", at + 1)) {
      if (text[at + 4] == '_' || (text[at + 4] >= 'A' && text[at + 4] <= 'Z')) return true;
    }
    return false;
  });
}

}  // namespace warptune
