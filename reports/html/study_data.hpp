#pragma once

#include <optional>

#include "db/json/json_text.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// What the page's views show of one study, apart from its table. It covers all of its candidates.
JsonText study_data(const Study& study);

/// One candidate: its active parameters, and its time or what happened instead. Null without a row.
JsonText candidate_data(const Study& study, std::optional<std::size_t> row);

/// What the buttons copy for a candidate.
JsonText clipboard_data(const Study& study, std::size_t row);

}  // namespace warptune::reports
