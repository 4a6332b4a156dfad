#pragma once

#include <string_view>

#include "db/store/rows.hpp"

namespace warptune {

/// Works out again which finalists are eligible and which winners stand, for the GPU, kernel and problem of
/// one run. The outcome depends on the set of runs alone, not on the order in which they were stored.
void update_winners(Connection& connection, RunRowId run);

void update_all_winners(Connection& connection);

/// Whether a configuration is an eligible finalist for that run's GPU, kernel and problem.
bool is_eligible_finalist(Connection& connection, RunRowId run, std::string_view config_json);

}  // namespace warptune
