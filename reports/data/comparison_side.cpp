#include "reports/data/comparison_side.hpp"

#include <fmt/core.h>

#include <set>

#include "reports/data/study_reader.hpp"

namespace warptune::reports {

std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, RunFilter filter) {
  if (name.empty()) throw InputError("an empty name is neither a database file nor the id of a run");
  filter.runs.clear();
  std::error_code unreadable;
  if (std::filesystem::exists(name, unreadable)) return StudyReader(database_paths(name)).studies(filter);

  StudyReader reader(databases);
  std::set<std::string> ids;
  for (const Run& run : reader.runs()) {
    if (run.id.starts_with(name)) ids.insert(run.id);
  }
  if (ids.empty())
    throw InputError(fmt::format("'{}' is neither a database file nor the id of a stored run", name));
  if (ids.size() > 1) {
    throw InputError(fmt::format("the ids of {} runs begin with '{}'; give more of it", ids.size(), name));
  }
  filter.runs = {name};
  return reader.studies(filter);
}

}  // namespace warptune::reports
