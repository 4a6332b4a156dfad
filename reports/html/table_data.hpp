#pragma once

#include "db/json/json_text.hpp"
#include "reports/analysis/row_limit.hpp"

namespace warptune::reports {

/// Encodes the candidates column by column, as web/table.js reads them. Each column but the times consists of
/// a sorted list of its distinct values, and a string with each row's position in that list in fixed-width
/// base 64.
JsonText table_data(const Study& study, const KeptRows& kept);

}  // namespace warptune::reports
