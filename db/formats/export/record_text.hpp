#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/export/export.hpp"

namespace warptune {

// The JSON, T4 and CSV writers share these functions.

/// Returns the shortest text that reads back as the same number, or "0" if the number is not finite.
std::string number_text(double number);

/// Returns a sink that writes to `sink`, with "?" in place of each byte that is not valid UTF-8.
TextSink valid_utf8_sink(const TextSink& sink);

/// Returns the sorted names that occur in any of the results' configurations.
std::vector<std::string> parameter_names(std::span<const Result> results);

/// Returns the sorted names of the parameters that have a whole float, such as 1.0, among their values. An
/// import without a spec would otherwise read that value as an integer.
std::vector<std::string> whole_float_parameters(const RunRecord& record);

/// Returns the finalist with the result's configuration, or null if there is none or the result failed.
const Finalist* finalist_of(const RunRecord& record, const Result& result);

/// Returns the record with a result for each finalist that has none. That happens if the finalist was an
/// earlier run's winner, or if its result was pruned.
RunRecord with_results_for_finalists(RunRecord record);

}  // namespace warptune
