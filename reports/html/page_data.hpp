#pragma once

#include <span>

#include "db/json/json_text.hpp"
#include "reports/analysis/comparison.hpp"

namespace warptune::reports {

/// Returns the data of the studies, and of the groups of studies that the views GPUs and Sizes show.
JsonText studies_data(std::span<const Study> studies);

/// Returns the data of the view "Before and after", with at most `limit` entries in each of its lists.
JsonText comparison_data(const Comparison& comparison, std::size_t limit);

}  // namespace warptune::reports
