#pragma once

#include "tuner/compile/compile_protocol.hpp"
#include "tuner/compile/nvrtc/nvrtc_library.hpp"

namespace warptune {

CompilerInfo describe_compiler(const Nvrtc& nvrtc);

/// Compiles to CUBIN in this process. PTX is not used, because it would not load in a driver that is older
/// than NVRTC.
Compiled compile_program(const Nvrtc& nvrtc, const CompileRequest& request);

}  // namespace warptune
