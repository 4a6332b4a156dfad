#include "reports/data/sides.hpp"

#include <fmt/core.h>

#include <set>

#include "reports/data/archive.hpp"

namespace warptune::reports {

std::vector<Study> read_side(const std::string& name, const DatabasePaths& databases, Selection selection) {
  if (name.empty()) throw InputError("an empty name is neither a database file nor the id of a run");
  selection.runs.clear();
  std::error_code unreadable;
  if (std::filesystem::exists(name, unreadable)) return Archive(database_paths(name)).studies(selection);

  Archive archive(databases);
  std::set<std::string> ids;
  for (const Run& run : archive.runs()) {
    if (run.id.starts_with(name)) ids.insert(run.id);
  }
  if (ids.empty())
    throw InputError(fmt::format("'{}' is neither a database file nor the id of a stored run", name));
  if (ids.size() > 1) {
    throw InputError(fmt::format("the ids of {} runs begin with '{}'; give more of it", ids.size(), name));
  }
  selection.runs = {name};
  return archive.studies(selection);
}

}  // namespace warptune::reports
