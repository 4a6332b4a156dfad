#pragma once

#include <string>
#include <string_view>

#include "tuner/compile/program.hpp"

namespace warptune {

/// The name of a kernel template that is declared in every source, and never defined. Asking NVRTC for the
/// mangled name of `warptune_signature<decltype(kernel)>` reveals the kernel's argument types, even if it is
/// extern "C", and adds nothing to the machine code.
inline constexpr std::string_view signature_template = "warptune_signature";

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
