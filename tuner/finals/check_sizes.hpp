#pragma once

#include <optional>
#include <vector>

#include "db/model/gpu.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Returns the other sizes at which a finalist must be correct too. They are the spec's `check_sizes`, if it
/// has that key. Otherwise there is at most one, in which each dimension over 16 is smaller than in
/// `problem`, and as far from round numbers as the spec's constraints allow.
std::vector<Problem> check_sizes(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                 const Config& config);

/// Returns a derived check size in which the even dimensions up to 16 are changed too, if there is one. Such
/// a dimension may describe the structure of the data, as four colour channels do, and the kernel may support
/// no other value. So this size counts only if some candidate is correct at it.
std::optional<Problem> tentative_check_size(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                            const Config& config);

}  // namespace warptune
