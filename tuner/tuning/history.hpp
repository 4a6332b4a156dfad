#pragma once

#include <map>
#include <set>

#include "db/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// What the databases say that bears on a run about to start.
struct History {
  /// The latest result of each point, with the same GPU, code, problem and cache mode. Nothing: it failed.
  using Known = std::map<Point, std::optional<Timing>>;
  Known known;     ///< With today's driver and compiler.
  Known outdated;  ///< With others, in the scale of the latest of those.

  std::vector<Prior> priors;
  std::optional<Config> incumbent;  ///< The last winner with this code, as stored.
  std::set<Config> proven;          ///< The standing finalists of this GPU, code and problem, in any mode.
};

/// Which stored results a run builds on. The stored winner is defended in any case.
struct Reuse {
  bool any = true;
  bool timeouts = true;          ///< Off when the deadline is another.
  bool compile_failures = true;  ///< Likewise.
};

/// For Run::checks. Wrong outputs and crashes under other checks are tried again.
std::string checks_of(const Spec& spec);

/// Only the first store's results count as known.
History read_history(std::span<const Store* const> stores, const Run& run, const Spec& spec,
                     const Space& space, const Reuse& reuse);

/// The store's winner for a run's GPU, kernel, code, problem, cache mode and objective.
std::optional<CurrentWinner> standing_for(const Store& store, const Run& run);

}  // namespace warptune
