#pragma once

#include <span>

#include "db/json/json_text.hpp"
#include "reports/analysis/comparison.hpp"

namespace warptune::reports {

/// The studies, and the groups of them that the views of GPUs and sizes show.
JsonText studies_data(std::span<const Study> studies);

/// The before-and-after view, with at most `limit` entries in each of its lists.
JsonText comparison_data(const Comparison& comparison, std::size_t limit);

}  // namespace warptune::reports
