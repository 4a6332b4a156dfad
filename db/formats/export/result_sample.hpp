#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Returns the results of the required configurations and at most `others` more, in their original order
/// and rounded to six digits. Up to half of the others are the fastest result for each value of each
/// parameter and one failure of each kind. The rest are spread evenly from the fastest result to the last
/// failure.
std::vector<Result> sample_results(std::span<const Result> results,
                                   const std::function<bool(const Result&)>& is_required, std::size_t others);

}  // namespace warptune
