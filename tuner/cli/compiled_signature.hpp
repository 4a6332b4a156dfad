#pragma once

#include "db/spec/starter/starter.hpp"

namespace warptune {

/// The SignatureCorrector of `warptune init`. It tries NVRTC, and then nvcc.
Compiler correct_by_compiling(const Spec& draft, std::vector<Declaration>& parameters);

}  // namespace warptune
