#pragma once

#include <string>

#include "tuner/compile/program.hpp"

namespace warptune {

struct SourceText {
  std::string text;
  bool precompilable = false;  ///< Whether it starts with system headers that no macro comes before.
};

/// Returns the source with the program's macros added, and its line numbers kept. The macros are #define
/// lines, because -D options for names such as T or size break NVRTC's built-in header. They follow the
/// #include <...> lines that open the file, so those headers are safe from them too, and can be precompiled.
SourceText source_text(const Program& program);

/// Returns whether the program may need what NVRTC's --minimal leaves out: textures, surfaces and the
/// runtime's types.
bool needs_whole_runtime(const Program& program);

}  // namespace warptune
