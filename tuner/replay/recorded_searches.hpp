#pragma once

#include <string>
#include <vector>

#include "tuner/replay/recorded_space.hpp"

namespace warptune {

/// Selects one search from a source that has several. An empty field matches anything.
struct SearchFilter {
  std::string gpu;  ///< The GPU's name, or a part of it.
  std::string kernel;
  std::string size;
};

/// Loads the searches from the file `source`. If there is no such file, `source` is the name of a kernel in
/// `database`, which is interpreted like --db. Throws InputError if there are no searches.
std::vector<RunRecord> load_searches(const std::string& source, const std::string& database);

/// Returns the one search that matches. If none or several do, throws an InputError that lists the searches.
RunRecord select_search(std::vector<RunRecord> searches, const SearchFilter& filter,
                        const std::string& source);

/// Turns searches into priors for `target`. A single search is always used. Among several, only those of the
/// target's kernel are used, except for the target itself. The further a search's size is from the target's,
/// the lower is its relevance.
std::vector<Prior> priors_among(const std::vector<RecordedSpace>& searches, const Run& target);

}  // namespace warptune
