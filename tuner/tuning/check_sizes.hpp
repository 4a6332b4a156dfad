#pragma once

#include "db/model/gpu.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// The other sizes at which a finalist must be right too. They are the spec's check sizes where it lists any;
/// else one that is smaller and as far from a round number as the configuration's constraints allow.
std::vector<Problem> check_sizes(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const Config& config);

}  // namespace warptune
