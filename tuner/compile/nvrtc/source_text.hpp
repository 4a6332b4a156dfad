#pragma once

#include <string>
#include <string_view>

#include "tuner/compile/program.hpp"

namespace warptune {

struct SourceText {
  std::string text;
  std::map<std::string, std::string> headers;  ///< The files that it may include, by their names.
  bool precompilable = false;  ///< Whether it starts with system headers that no macro comes before.
};

/// Returns the source with the program's macros added, and its line numbers kept. The macros are #define
/// lines, because -D options for names such as T or size break NVRTC's built-in header. They follow the
/// #include <...> lines that open the file, so those headers are safe from them too, and can be precompiled.
/// Any later library header is included through a small file that hides the macros from it.
SourceText source_text(const Program& program);

/// Returns whether the program may need what NVRTC's --minimal leaves out: textures, surfaces and the
/// runtime's types.
bool needs_whole_runtime(const Program& program);

}  // namespace warptune
