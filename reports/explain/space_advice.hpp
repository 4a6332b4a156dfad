#pragma once

#include "reports/explain/explanation.hpp"

namespace warptune::reports {

/// Says which parameter matters most, which ones need more values, and which ones could be dropped.
std::vector<Finding> space_advice(const Study& study);

}  // namespace warptune::reports
