#pragma once

#include "tuner/compile/compile_protocol.hpp"
#include "tuner/compile/nvrtc/target.hpp"

namespace warptune {

/// Compiles a program by running nvcc. The image is a cubin, or a shared library if it has host functions.
Compiled compile_with_nvcc(const CompileRequest& request, const Target& target);

}  // namespace warptune
