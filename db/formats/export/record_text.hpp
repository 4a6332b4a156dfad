#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

// What the writers share.

/// The shortest text that reads back as the same number; "0" for one that is not finite.
std::string number_text(double number);

/// `text` with "?" for each byte that is no part of a UTF-8 character.
std::string well_formed(std::string_view text);

std::string json_string(std::string_view text);

/// The names in any of the results' configurations, sorted.
std::vector<std::string> parameter_names(std::span<const Result> results);

/// The finalist with the result's configuration, if there is one.
const Finalist* finalist_of(const RunRecord& record, const Result& result);

/// Gives each finalist a result. A finalist may lack one: it was an earlier run's winner, or was pruned.
void add_results_for_finalists(RunRecord& record);

}  // namespace warptune
