#pragma once

#include <span>

#include "reports/data/study.hpp"
#include "reports/html/html.hpp"

namespace warptune::reports {

/// Renders the Overview, which needs no JavaScript. Its headline and totals cover all of `studies`, but only
/// the first `shown` get a row.
Html overview(std::span<const Study> studies, std::size_t shown);

}  // namespace warptune::reports
