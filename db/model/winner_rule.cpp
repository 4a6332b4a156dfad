#include "db/model/winner_rule.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "db/base/precondition.hpp"
#include "db/model/timing_thresholds.hpp"

namespace warptune {
namespace {

/// A run that has an eligible finalist, with the best of them.
struct WinnerCandidate {
  const RunOutcome* outcome = nullptr;
  const FinalistTime* best = nullptr;
};

const FinalistTime* find_finalist(const RunOutcome& outcome, const std::string& config) {
  const auto found = std::ranges::find(outcome.finalists, config, &FinalistTime::config);
  return found != outcome.finalists.end() ? &*found : nullptr;
}

/// Returns the median of later time over earlier time for the finalists that both runs have, such as the
/// default.
double shared_time_ratio(const RunOutcome& later, const RunOutcome& earlier) {
  std::vector<double> ratios;
  for (const FinalistTime& finalist : later.finalists) {
    const FinalistTime* before = find_finalist(earlier, finalist.config);
    if (before != nullptr) ratios.push_back(finalist.timing.median_us / before->timing.median_us);
  }
  const Timing ratio = summarize(ratios);
  return ratio.valid() ? ratio.median_us : 1;
}

bool displaces(const WinnerCandidate& later, const WinnerCandidate& earlier) {
  if (earlier.outcome == nullptr) return true;
  const Run& a = later.outcome->run;
  const Run& b = earlier.outcome->run;
  // Origins are declared in order of trust, except that a replay is trusted least.
  const auto distrust = [](Origin origin) { return std::pair(origin == Origin::Replayed, origin); };
  if (a.origin != b.origin) return distrust(a.origin) < distrust(b.origin);
  if (a.fingerprint != b.fingerprint) return true;
  if (a.caveats.unverified != b.caveats.unverified) return b.caveats.unverified;
  if (a.origin == Origin::Imported) return later.best->timing.median_us < earlier.best->timing.median_us;
  // Finals that timed the earlier winner again have compared the two under the same conditions.
  if (find_finalist(*later.outcome, earlier.best->config) != nullptr) return true;
  if (a.objective == Objective::Energy)
    return later.best->energy_j <= earlier.best->energy_j * (1 + timing_thresholds.between_cards_margin);
  // The runs may be from two machines, and a faster machine does not make a better winner.
  const double ratio = std::min(shared_time_ratio(*later.outcome, *earlier.outcome), 1.0);
  return compare(scaled(earlier.best->timing, ratio), later.best->timing,
                 timing_thresholds.between_cards_margin) != Verdict::Faster;
}

/// Withdraws each finalist that failed in its own run, or in a later one with the same origin and
/// fingerprint.
std::vector<std::vector<const FinalistTime*>> eligible_finalists(std::span<const RunOutcome> oldest_first) {
  std::vector<std::vector<const FinalistTime*>> eligible(oldest_first.size());
  std::map<std::pair<Origin, std::string_view>, std::unordered_set<std::string_view>> failed_since;
  for (std::size_t i = oldest_first.size(); i-- > 0;) {
    const auto& [run, finalists, failures] = oldest_first[i];
    auto& failed = failed_since[{run.origin, run.fingerprint}];
    failed.insert(failures.begin(), failures.end());
    for (const FinalistTime& each : finalists) {
      if (each.eligible && each.timing.valid() && !failed.contains(each.config)) eligible[i].push_back(&each);
    }
  }
  return eligible;
}

}  // namespace

WinnerDecision decide_winners(std::span<const RunOutcome> oldest_first) {
  const auto start = [](const RunOutcome& outcome) { return outcome.run.started_ms; };
  precondition(std::ranges::is_sorted(oldest_first, {}, start), "the runs are sorted oldest first");
  WinnerDecision decision{.eligible = eligible_finalists(oldest_first)};
  std::map<std::pair<CacheMode, Objective>, WinnerCandidate> winners;
  std::map<std::tuple<CacheMode, Objective, std::string_view>, WinnerCandidate> best_per_version;
  for (std::size_t i = 0; i < oldest_first.size(); ++i) {
    if (decision.eligible[i].empty()) continue;
    const WinnerCandidate candidate{&oldest_first[i], decision.eligible[i].front()};
    const Run& run = oldest_first[i].run;
    // A version of the kernel that comes back, as when an edit is undone, finds its old winner again.
    WinnerCandidate& best = best_per_version[{run.cache, run.objective, run.fingerprint}];
    if (displaces(candidate, best)) best = candidate;
    WinnerCandidate& winner = winners[{run.cache, run.objective}];
    if (displaces(candidate, winner)) winner = best;
  }
  for (const auto& [mode, winner] : winners)
    decision.winning_runs.push_back(static_cast<std::size_t>(winner.outcome - oldest_first.data()));
  return decision;
}

WinnerPrecedence winner_precedence(const Run& run, const WinnerContext& context) {
  return {run.origin == Origin::Replayed,
          run.objective != context.wanted_objective,
          context.stale,
          context.layer,
          run.origin,
          run.cache != context.wanted_cache};
}

}  // namespace warptune
