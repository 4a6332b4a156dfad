#pragma once

#include <string>
#include <vector>

#include "db/model/run_filter.hpp"
#include "db/store/store.hpp"
#include "reports/data/study.hpp"

namespace warptune::reports {

/// The selected studies of one side of a comparison. `name` is a database file or else the id, or the
/// beginning of the id, of one run in `databases`. Throws InputError if it is neither, and StoreError.
std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, RunFilter filter);

}  // namespace warptune::reports
