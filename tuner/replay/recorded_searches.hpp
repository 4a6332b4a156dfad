#pragma once

#include <string>
#include <vector>

#include "tuner/replay/recorded_space.hpp"

namespace warptune {

/// Picks one search from a source that has several. What is empty matches anything.
struct SearchFilter {
  std::string gpu;  ///< A name, or a part of one.
  std::string kernel;
  std::string size;
};

/// The searches in a file of results; or, if there is no such file, those of the kernel of that name in
/// `database` (as for --db). Throws InputError if there are none.
std::vector<RunRecord> load_searches(const std::string& source, const std::string& database);

/// Throws InputError, listing what `source` has, unless exactly one search matches.
RunRecord select_search(std::vector<RunRecord> searches, const SearchFilter& filter,
                        const std::string& source);

/// A single search is a prior as it stands. Of several, the priors are those of the target's kernel, other
/// than the target itself, and they count for less the further their size is from its size.
std::vector<Prior> priors_among(const std::vector<RecordedSpace>& searches, const Run& target);

}  // namespace warptune
