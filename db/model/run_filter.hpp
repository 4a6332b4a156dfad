#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Selects runs for `list`, `export`, `report`, `compare` and `replay`. A run must match one entry of every
/// list that is not empty.
struct RunFilter {
  std::vector<std::string> kernels;
  std::vector<std::string> gpus;   ///< A GPU's name or a part of it, as name_fit reads it.
  std::vector<std::string> sizes;  ///< "4096x2048", "type=f16" or both. What is not named may be anything.
  std::vector<std::string> runs;   ///< Run ids, or prefixes of them.

  /// How well a run must fit each entry, by the entry's kind and text. fitted_to fills it in.
  std::map<std::pair<std::string_view, std::string>, int> required_fits;

  /// Returns a filter whose entries select only what they fit best among `stored`. For example, "NVIDIA H200"
  /// selects "NVIDIA H200 NVL" only if no GPU has that whole name. Throws InputError if a size is malformed.
  [[nodiscard]] RunFilter fitted_to(std::span<const Run> stored) const;

  bool includes(const Run& run) const;

  /// Throws InputError, saying what is stored instead, if an entry matches none of `stored`, or if no run
  /// matches all the lists at once.
  void check(std::span<const Run> stored) const;
};

}  // namespace warptune
