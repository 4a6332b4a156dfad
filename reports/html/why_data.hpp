#pragma once

#include "db/json/json_text.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// Returns what the view Why shows of a study: its explanation, its place under the roofline and its
/// trade-offs. It is null if no candidate has a time.
JsonText why_data(const Study& study);

}  // namespace warptune::reports
