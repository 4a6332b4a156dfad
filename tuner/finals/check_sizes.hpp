#pragma once

#include "db/model/gpu.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Returns the other sizes at which a finalist must be correct too. They are the spec's `check_sizes`, if it
/// has that key. Otherwise there is one, which is smaller than `problem` and as far from round numbers as the
/// spec's constraints allow.
std::vector<Problem> check_sizes(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const Config& config);

}  // namespace warptune
