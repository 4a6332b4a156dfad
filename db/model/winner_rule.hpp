#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

// This is the only place that decides who wins. It has two steps, and both are pure functions.
//
// decide_winners works within one database, which has one winner per TuningKey, cache mode and objective. The
// store saves that decision at every write, and the SQL view shows it. winner_precedence then orders those
// winners for a reader that has several databases, or that must name one winner per key: lookup, `list`,
// reports and the exported header. docs/database.md and docs/lookup.md state both rules for users.

/// A finalist as the rule sees it. Configurations are only compared for equality, so they stay JSON text.
struct FinalistTime {
  std::int64_t rank = 0;  ///< Its place in the finals, from zero.
  std::string config;
  Timing timing;
  double energy_j = 0;
  bool eligible = true;  ///< False if an earlier decision withdrew it, which is final.
};

/// Everything about one run that can affect who wins.
struct RunOutcome {
  Run run;
  std::vector<FinalistTime> finalists;  ///< In order of rank. Empty if the run held no finals.
  std::vector<std::string> failures;    ///< The configurations that failed in the run.
};

/// The result of decide_winners. It points into the outcomes that it was made from.
struct WinnerDecision {
  /// Per run, the finalists that have a valid time and have not failed since. The first is the run's best.
  std::vector<std::vector<const FinalistTime*>> eligible;
  /// The indices of the runs whose best finalist is the winner: at most one per cache mode and objective.
  std::vector<std::size_t> winning_runs;
};

/// Decides the winners among runs of one TuningKey, which must be sorted by start time and then by id. Its
/// cost is linear in the number of runs and failures.
WinnerDecision decide_winners(std::span<const RunOutcome> oldest_first);

/// Describes a winner's relation to the reader who is choosing among several.
struct WinnerContext {
  std::size_t layer = 0;  ///< The index of its database. The user's comes before the shipped one.
  bool stale = false;     ///< Whether it was measured on another version of the kernel than the reader's.
  CacheMode wanted_cache = CacheMode::Cold;
  Objective wanted_objective = Objective::Time;
};

using WinnerPrecedence = std::tuple<bool, bool, bool, std::size_t, Origin, bool>;

/// Returns a sort key for the winner of `run`, where the smallest is preferred. Replays come last. The order
/// is then: the wanted objective, fresh before stale, the lower layer, measured before imported, and the
/// wanted cache mode.
WinnerPrecedence winner_precedence(const Run& run, const WinnerContext& context);

}  // namespace warptune
