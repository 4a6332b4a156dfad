#pragma once

#include "db/json/json_text.hpp"
#include "reports/analysis/row_limit.hpp"

namespace warptune::reports {

/// Candidates as web/table.js reads them: column by column. Apart from the times, a column is a sorted list
/// of its distinct values and a string with one fixed-width base-64 position for each row.
JsonText table_data(const Study& study, const KeptRows& kept);

}  // namespace warptune::reports
