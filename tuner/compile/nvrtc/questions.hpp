#pragma once

#include <functional>

#include "tuner/compile/compile_protocol.hpp"

// Finds out from the compiler what a program's kernels take, without adding to their machine code.
//
// A function template named warptune_signature is declared in every source. Each question is an instance of
// it, whose mangled name spells out the types that were asked about. So both NVRTC and nvcc only have to tell
// the mangled names of some expressions.

namespace warptune {

inline constexpr std::string_view signature_template = "warptune_signature";

/// Returns the declarations that the questions need. They must come before any of the user's macros.
std::string question_declarations(const Program& program);

/// Returns the expressions whose mangled names answer the questions.
std::vector<std::string> questions_about(const Program& program);

/// What a compiler has made of a program.
struct CompilerOutput {
  std::string code;  ///< The cubin, or the shared library.
  std::string ptx, log;
  /// Returns the mangled name of a question, of a kernel or of "&symbol". It returns "" if that was not
  /// asked.
  std::function<std::string(const std::string& expression)> lowered;
};

/// Describes the compiled program, or fails if one of its kernels is none.
Compiled image_from(const CompilerOutput& output, const Program& program);

}  // namespace warptune
