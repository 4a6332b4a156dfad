#pragma once

// This folder runs a search against a recording, which is a set of results that were measured earlier, so
// that strategies can be compared without a GPU.
//
// recorded_searches.hpp loads recordings, and a RecordedSpace makes one of them a Space. `replay` runs the
// tuner's own search loop with a ReplayEvaluator, which looks results up instead of measuring them. Threads
// may share a RecordedSpace, but not a ReplayEvaluator.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tuner/replay/recorded_space.hpp"
#include "tuner/tuning/search_loop.hpp"

namespace warptune {

struct ReplaySettings {
  std::string strategy = "auto";
  std::uint64_t seed = 0;
  /// The budget counts the recorded durations. The candidates of one batch count as compiled in parallel.
  SearchLimits limits{.batch = 1};
};

/// Runs the tuning loop against a recording, and returns the results in the order tried. The same arguments
/// give the same trace. Throws InputError for an unknown strategy.
std::vector<Result> replay(const RecordedSpace& recorded, const ReplaySettings& settings,
                           const std::vector<Prior>& priors = {});

/// Returns the fastest of the first `count` results, or null if all of them failed.
const Result* best_of(std::span<const Result> trace, std::size_t count);

/// Returns the optimum's time divided by the best of the first `count` results, or zero if they all failed.
double fraction_of_optimum(const RecordedSpace& recorded, std::span<const Result> trace, std::size_t count);

}  // namespace warptune
