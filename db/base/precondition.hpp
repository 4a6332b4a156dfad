#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

namespace warptune {

/// Asserts what a function needs from its caller, in release builds too. A failure is a bug in warptune. It
/// throws instead of aborting, because the libraries run inside users' programs.
inline void precondition(bool holds, const char* what,
                         const std::source_location& where = std::source_location::current()) {
  if (holds) return;
  throw std::logic_error(std::string("internal error in ") + where.function_name() + ": expected that " +
                         what);
}

}  // namespace warptune
