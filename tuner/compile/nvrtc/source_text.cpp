#include "tuner/compile/nvrtc/source_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "db/spec/format/source_scan.hpp"
#include "tuner/compile/nvrtc/questions.hpp"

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

/// Returns whether a macro is meant for a library's headers.
bool configures_library(const std::string& macro) {
  for (const char* prefix :
       {"_", "NDEBUG", "CUDA_", "CUB_", "CCCL_", "THRUST_", "LIBCUDACXX_", "CUTLASS_", "CUTE_", "EIGEN_"}) {
    if (macro.starts_with(prefix)) return true;
  }
  return false;
}

/// Rewrites #include lines, so that the program's macros do not reach the headers that they would break.
/// Those are a library's, and any of the program's own that has a template parameter of the same name.
class MacroHider {
 public:
  MacroHider(const Program& program, std::map<std::string, std::string>& headers)
      : program_(program), headers_(headers) {}

  std::string rewritten(std::string_view text) {
    if (program_.macros.empty() || text.find("include") == std::string_view::npos) return std::string(text);
    std::string result;
    const char* copied = text.data();
    for (const Directive& directive : scan_source(text).directives) {
      if (directive.name != "include" || directive.operands.empty()) continue;
      const std::string_view written = directive.operands[0].text;
      if (written.size() < 3 || (written[0] != '"' && written[0] != '<')) continue;
      const auto [entry, is_new] = replacements_.try_emplace(std::string(written));
      if (is_new) entry->second = replacement_for(entry->first);
      result.append(copied, written.data()).append(entry->second);
      copied = written.data() + written.size();
    }
    return result.append(copied, text.data() + text.size());
  }

 private:
  std::string replacement_for(const std::string& written) {
    const auto own = program_.files.find(written.substr(1, written.size() - 2));
    std::set<std::string> declared;
    if (own != program_.files.end()) add_template_parameters(scan_source(own->second).code, declared);
    std::string before, after;
    for (const auto& [name, replacement] : program_.macros) {
      if (own != program_.files.end() ? !declared.contains(name) : configures_library(name)) continue;
      // NVRTC ignores #pragma push_macro. An outer header may have hidden the macro already.
      const std::string marker = fmt::format("warptune_hidden_{}_{}", replacements_.size(), name);
      before += fmt::format("#ifdef {0}\n#undef {0}\n#define {1}\n#endif\n", name, marker);
      after += fmt::format("#ifdef {1}\n#undef {1}\n#undef {0}\n#define {0} {2}\n#endif\n", name, marker,
                           replacement);
    }
    if (before.empty()) return written;
    const std::string name = fmt::format("warptune_include_{}.h", replacements_.size());
    headers_[name] = fmt::format("{}#include {}\n{}", before, written, after);
    return '"' + name + '"';
  }

  const Program& program_;
  std::map<std::string, std::string>& headers_;
  std::map<std::string, std::string> replacements_;  ///< What takes the place of each header's name.
};

}  // namespace

SourceText source_text(const Program& program) {
  const std::string& source = program.files.at(program.source);
  const bool is_nvrtc = program.compiler == Compiler::Nvrtc;
  const std::size_t split = is_nvrtc ? opening_includes(source, program) : 0;
  SourceText made{.text = source.substr(0, split), .precompilable = split != 0};
  MacroHider hider(program, made.headers);
  for (const auto& [name, text] : program.files) {
    if (name != program.source) made.headers[name] = hider.rewritten(text);
  }
  std::string& text = made.text;
  const auto next_line = std::count(text.begin(), text.end(), '\n') + 1;
  if (split != 0) text += "#pragma nv_hdrstop\n";
  text += question_declarations(program);
  for (const auto& [name, replacement] : program.macros)
    text += fmt::format("#define {} {}\n", name, replacement);
  text += fmt::format("#line {} {}\n", next_line, is_nvrtc ? "" : to_json(Value{program.source}));
  text += hider.rewritten(std::string_view(source).substr(split));
  return made;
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
