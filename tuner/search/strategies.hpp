#pragma once

#include "tuner/search/strategy.hpp"

namespace warptune {

// These create the strategies for make_strategy. Each has its own file, and docs/search.md describes them.

/// Throws InputError if the space is not listed.
std::unique_ptr<Strategy> make_exhaustive(const Space& space, std::uint64_t seed,
                                          const std::vector<Prior>& priors);
std::unique_ptr<Strategy> make_random(const Space& space, std::uint64_t seed);
std::unique_ptr<Strategy> make_genetic(const Space& space, std::uint64_t seed);
std::unique_ptr<Strategy> make_auto(const Space& space, std::uint64_t seed, const std::vector<Prior>& priors);

}  // namespace warptune
