#pragma once

#include <optional>

#include "db/json/json_text.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// Returns what the views show of one study, apart from its table. The figures cover all of its candidates.
JsonText study_data(const Study& study);

/// Returns a candidate's active parameters, and its time or its failure. Returns null if there is no row.
JsonText candidate_data(const Study& study, std::optional<std::size_t> row);

/// Returns the texts that the copy buttons put on the clipboard for a candidate.
JsonText clipboard_data(const Study& study, std::size_t row);

}  // namespace warptune::reports
