#pragma once

#include <string>

#include "tuner/compile/program.hpp"

namespace warptune::testing {

/// Returns the bytes of a shared object that holds the program, built by the host's compiler with checks of
/// array bounds and alignment. Results are kept in cpu-cache/ in the build tree, which processes may share.
/// Throws DeviceError (Refused), with the compiler's messages, for what only a GPU can run.
std::string compile_for_host(const Program& program);

}  // namespace warptune::testing
