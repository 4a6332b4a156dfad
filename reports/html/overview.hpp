#pragma once

#include <span>

#include "reports/data/study.hpp"
#include "reports/html/html.hpp"

namespace warptune::reports {

/// The first view, complete without JavaScript. The headline and totals cover all of `studies`; only the
/// first `shown` get a row.
Html overview(std::span<const Study> studies, std::size_t shown);

}  // namespace warptune::reports
