#pragma once

#include <span>
#include <string>
#include <vector>

#include "db/model/records.hpp"

namespace warptune::reports {

/// Which runs to look at. A run must match one entry of every list that is not empty.
struct Selection {
  std::vector<std::string> kernels;
  std::vector<std::string> gpus;   ///< Any part of the name, in either case.
  std::vector<std::string> sizes;  ///< "4096x2048", "type=f16" or both: what is not named is free.
  std::vector<std::string> runs;   ///< Ids, or their beginnings.

  /// Throws InputError if a size cannot be read.
  bool includes(const Run& run) const;

  /// Throws InputError, saying what there is instead, if an entry matches none of `stored`, or if no run
  /// matches all the lists at once.
  void check(std::span<const Run> stored) const;
};

}  // namespace warptune::reports
