#pragma once

// What a run takes from the databases, and how it adds to them.
//
// read_history sorts earlier results into three kinds. A known result is reused without being measured again.
// An outdated one has another toolchain (driver or compiler), and toolchain_change.hpp decides what it is
// worth. A prior comes from a related run, such as one on another GPU, and only guides the search
// (priors.hpp). A Recorder saves the new results. Everything here runs on the thread that owns the Store.

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "db/store/store.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

struct History {
  /// The latest result of each point on the same GPU, with the same code, problem and cache mode. A point
  /// that failed has no Timing.
  using Known = std::map<Point, std::optional<Timing>>;
  Known known;     ///< Results of the current toolchain.
  Known outdated;  ///< Results of other toolchains, scaled to the latest of those.
  std::vector<Prior> priors;
  std::optional<Config> incumbent;  ///< The last winner with this code, as it was stored.
  /// The finalists of the current winners, in every cache mode and objective, that this compiler has
  /// compiled.
  std::set<Config> compiled_finalists;
  /// The caveats that the known and outdated times were taken under. Undisturbed times have no entry.
  std::map<Point, Caveats> disturbed;
};

/// Says which stored results a run reuses. The incumbent enters the finals in any case.
struct Reuse {
  bool any = true;
  bool timeouts = true;          ///< False when the user sets the timeout.
  bool compile_failures = true;  ///< False when the user sets the compile timeout.
  bool wrong_outputs = true;     ///< False when the reference is the caller's, which may have been corrected.
};

/// Returns the value of Run::checks. Wrong outputs and crashes that were stored with another value are
/// retried.
std::string checks_of(const Spec& spec);

/// Reads the history of a run that is about to start. Results of all stores but the first are only priors.
History read_history(std::span<const Store* const> stores, const Run& run, const Spec& spec,
                     const Space& space, const Reuse& reuse);

/// Returns the store's current winner for a run's GPU, kernel, code, problem, cache mode and objective.
std::optional<CurrentWinner> current_winner_for(const Store& store, const Run& run);

/// Returns the run that holds a range's portfolio for the code and the cache mode of `like`. It is from the
/// same GPU if there is such a run, and otherwise from another.
std::optional<Run> portfolio_run_for(const Store& store, const Run& like, const SizeRange& range);

}  // namespace warptune
