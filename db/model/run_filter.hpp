#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Selects runs for `list`, `export`, `report` and `compare`. A run must match one entry of every list that
/// is not empty.
struct RunFilter {
  std::vector<std::string> kernels;
  std::vector<std::string> gpus;   ///< Any part of a GPU's name, in either case.
  std::vector<std::string> sizes;  ///< "4096x2048", "type=f16" or both. What is not named may be anything.
  std::vector<std::string> runs;   ///< Run ids, or prefixes of them.

  /// Makes `gpus` match whole words only, as `list` does.
  bool gpu_whole_words = false;
  /// An entry of `gpus` that is one of these lower-case names matches that GPU only. `export` lists the
  /// stored names here, so that "NVIDIA H200" does not select "NVIDIA H200 NVL" too.
  std::set<std::string> complete_gpu_names;

  /// Returns whether the run passes. Throws InputError if a size is malformed.
  bool includes(const Run& run) const;

  /// Throws InputError, saying what is stored instead, if an entry matches none of `stored`, or if no run
  /// matches all the lists at once.
  void check(std::span<const Run> stored) const;
};

}  // namespace warptune
