#pragma once

#include "tuner/tuning/tune_task.hpp"

namespace warptune {

/// Describes a run that has ended, with the latest stored result of every candidate, including those that
/// earlier runs measured. The fields are a public interface. Throws Error if there is no winner.
std::string result_json(const TaskOutcome& outcome, const Spec& spec, const DatabasePaths& databases);

/// Describes one candidate for the callback `result`.
std::string candidate_details_json(const Result& result);

}  // namespace warptune
