#pragma once

#include <string_view>

#include "db/store/rows.hpp"

namespace warptune {

// These keep the table `winners` and the column `finalists.eligible` in step with decide_winners. The caller
// holds a write transaction.

/// Decides the winners of one key again and stores them. The outcome depends only on the set of runs, not on
/// the order in which they were stored.
void update_winners(Connection& connection, const TuningKey& key);

/// Calls update_winners for every key in the database.
void update_all_winners(Connection& connection);

/// Returns whether a configuration is an eligible finalist of any run that has the same key as the run
/// `run_id`.
bool is_eligible_finalist(Connection& connection, const std::string& run_id, std::string_view config_json);

}  // namespace warptune
