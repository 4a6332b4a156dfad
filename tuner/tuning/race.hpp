#pragma once

#include <functional>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// In the heats, and again in the decider, of a race among jobs of a millisecond or more.
inline constexpr int fewest_long_rounds = 3;

struct Entrant {
  Config config;
  double expected_us = 0;  ///< From the search; zero if unknown.
  bool contends = true;  ///< False for one outside the search, which only has to be told from the best of it.
  bool incumbent = false;  ///< The stored winner.
};

/// Times the entrants at these positions in turns, `rounds` times each. One that fails gets no samples.
using Sampler =
    std::function<std::vector<std::vector<double>>(const std::vector<std::size_t>& who, int rounds)>;

struct RaceTime {
  double usual_s = 0;
  double longest_s = 0;  ///< While noise could still hide an entrant that is 1% faster than the leader.
};

struct RaceResult {
  std::vector<Finalist> finalists;  ///< Without those that failed.
  bool unstable = false;
};

/// Finds the fastest entrant in about `time` on the clock `now_s`, or longer if a minimum of samples needs
/// that. Heats with ever more rounds drop those that are behind. The best few and the incumbent then run a
/// decider, whose fresh samples cannot share the luck that chose them, and which the incumbent must lose to
/// be replaced.
RaceResult race(const std::vector<Entrant>& entrants, const Sampler& sample, const RaceTime& time,
                const std::function<double()>& now_s);

}  // namespace warptune
