#pragma once

#include "db/json/json_text.hpp"
#include "db/model/portfolio.hpp"

namespace warptune::reports {

/// Returns what views/ranges.js shows of a portfolio.
JsonText portfolio_data(const Portfolio& portfolio);

}  // namespace warptune::reports
