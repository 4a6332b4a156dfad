#pragma once

#include "tuner/compile/program.hpp"

namespace warptune {

/// The architecture that a program is compiled for.
struct Target {
  std::string name;  ///< Such as "90" or "90a".
  /// Whether nobody chose it. If the code then needs instructions that only this very GPU has, it gets those.
  bool is_open = false;
  std::vector<std::string> other_options;  ///< The program's options without those that name architectures.
};

/// A project's options may list several architectures, of which the one that suits Program::arch is taken.
/// Throws InputError if none does.
Target choose_target(const Program& program);

inline bool names_language_standard(const std::string& option) {
  return option.starts_with("-std") || option.starts_with("--std");
}

/// Returns whether a failed compile's log asks for a target such as sm_90a.
bool needs_specific_target(const Target& target, std::string_view log);

}  // namespace warptune
