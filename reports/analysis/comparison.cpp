#include "reports/analysis/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "db/model/timing_thresholds.hpp"
#include "reports/data/wording.hpp"

namespace warptune::reports {
namespace {

ChangeKind outcome_of(const Timing& before, const Timing& after, double threshold) {
  const Verdict verdict = compare(after, before, std::max(threshold, timing_thresholds.tie_margin));
  return verdict == Verdict::Faster   ? ChangeKind::Faster
         : verdict == Verdict::Slower ? ChangeKind::Slower
                                      : ChangeKind::Unclear;
}

CandidateDiff overlap_of(const Study& before, const Study& after, double threshold) {
  CandidateDiff overlap;
  std::vector<bool> matched(after.candidates.size());
  std::vector<std::pair<double, CandidateChange>> by_size;
  for (const std::size_t row : before.ranking) {
    const std::optional<std::size_t> other = after.candidates.find(before.candidates.config(row));
    if (!other) {
      overlap.only_before.push_back(row);
      continue;
    }
    matched[*other] = true;
    const CandidateTable::Row &was = before.candidates[row], &now = after.candidates[*other];
    if (!was.timed()) {
      by_size.push_back({0, {row, *other, ChangeKind::Unclear}});
    } else if (!now.timed()) {
      by_size.push_back({INFINITY, {row, *other, ChangeKind::Failing}});
    } else {
      by_size.push_back({std::abs(std::log(now.timing.median_us / was.timing.median_us)),
                         {row, *other, outcome_of(was.timing, now.timing, threshold)}});
    }
  }
  std::stable_sort(by_size.begin(), by_size.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  overlap.shared.reserve(by_size.size());
  for (const auto& entry : by_size) overlap.shared.push_back(entry.second);
  for (const std::size_t row : after.ranking) {
    if (!matched[row]) overlap.only_after.push_back(row);
  }
  return overlap;
}

bool ranked_by_energy(const Study& study) {
  return study.run.objective == Objective::Energy && study.has_winner() &&
         study.finalists.front().energy_j > 0;
}

// Energy is stored without an interval, so it is given the relative interval of the time.
Timing winning_score(const Study& study, bool by_energy) {
  const Timing time = study.candidates[*study.best].timing;
  const double scale = by_energy ? study.finalists.front().energy_j / time.median_us : 1;
  return {time.median_us * scale, time.low_us * scale, time.high_us * scale, time.samples};
}

std::vector<std::string> notes_on(const Study& before, const Study& after) {
  std::vector<std::string> notes;
  const Run &was = before.run, &now = after.run;
  if (was.fingerprint != now.fingerprint) notes.emplace_back("kernel changed");
  if (was.driver != now.driver) notes.push_back(fmt::format("driver {} → {}", was.driver, now.driver));
  if (was.compiler != now.compiler)
    notes.push_back(fmt::format("compiler {} → {}", was.compiler, now.compiler));
  if (before.has_winner() && after.has_winner() &&
      after.candidates.find(before.finalists.front().config) != after.best) {
    notes.emplace_back("new winner");
  }
  for (const auto& [study, side] : {std::pair(&before, "before"), std::pair(&after, "after")}) {
    if (!study->best) notes.push_back(fmt::format("no time {}", side));
    if (study->best && !study->has_winner()) notes.push_back(fmt::format("no finals {}", side));
    for (const std::string& caveat : names_of(study->run.caveats))
      notes.push_back(fmt::format("{} {}", caveat, side));
  }
  return notes;
}

StudyChange change_of(const Study& before, const Study& after, double threshold) {
  StudyChange change{&before,
                     &after,
                     ChangeKind::Unclear,
                     {},
                     notes_on(before, after),
                     overlap_of(before, after, threshold)};
  if (before.best && after.best) {
    const bool by_energy = ranked_by_energy(before) && ranked_by_energy(after);
    const Timing was = winning_score(before, by_energy), now = winning_score(after, by_energy);
    change.fraction = now.median_us / was.median_us - 1;
    // Only winners are compared, because a search that stopped before its finals may have been far from its
    // best.
    if (before.has_winner() && after.has_winner()) change.outcome = outcome_of(was, now, threshold);
  } else if (before.best && after.candidates.size() > 0) {
    change.outcome = ChangeKind::Failing;
  }
  return change;
}

std::pair<StudyKey, Origin> pairing_key(const Study& study) {
  return {study_key(study.run), is_simulated(study.run) ? study.run.origin : Origin::Measured};
}

std::string amount_of(const StudyChange& change) {
  if (change.outcome == ChangeKind::Failing) return "has only failures now";
  const bool slower = change.outcome == ChangeKind::Slower;
  const std::string amount = percent(std::abs(*change.fraction));
  if (ranked_by_energy(*change.before) && ranked_by_energy(*change.after)) {
    return fmt::format("uses {} {} energy", amount, slower ? "more" : "less");
  }
  return slower ? "takes " + longer_than(*change.fraction) + " before" : "takes " + amount + " less time";
}

}  // namespace

std::string_view name_of(ChangeKind outcome) {
  switch (outcome) {
    case ChangeKind::Failing:
      return "failing";
    case ChangeKind::Slower:
      return "slower";
    case ChangeKind::Faster:
      return "faster";
    case ChangeKind::Unclear:
      break;
  }
  return "unclear";
}

std::size_t CandidateDiff::count(ChangeKind outcome) const {
  return std::count_if(shared.begin(), shared.end(),
                       [&](const CandidateChange& one) { return one.outcome == outcome; });
}

std::size_t Comparison::count(ChangeKind outcome) const {
  return std::count_if(changes.begin(), changes.end(),
                       [&](const StudyChange& one) { return one.outcome == outcome; });
}

std::string Comparison::finding() const {
  if (changes.empty()) return "The two sides have no kernel, size and GPU in common.";
  const std::string winners = counted(changes.size(), "winner");
  if (regressions() > 0) {
    return fmt::format("{} of {} got worse: {} {}.", grouped(regressions()), winners,
                       title(*changes.front().after), amount_of(changes.front()));
  }
  if (count(ChangeKind::Faster) > 0) {
    return fmt::format("No regression, and {} of {} got better: {} {}.", grouped(count(ChangeKind::Faster)),
                       winners, title(*changes.back().after), amount_of(changes.back()));
  }
  return fmt::format("No clear change in {}, at a threshold of {:g}%.", winners, threshold * 100);
}

Comparison compare_studies(std::span<const Study> before, std::span<const Study> after, double threshold) {
  Comparison comparison{.threshold = threshold};
  std::map<std::pair<StudyKey, Origin>, const Study*> unpaired;
  for (const Study& study : before) unpaired[pairing_key(study)] = &study;
  for (const Study& study : after) {
    if (const auto earlier = unpaired.extract(pairing_key(study))) {
      comparison.changes.push_back(change_of(*earlier.mapped(), study, threshold));
    } else {
      comparison.only_after.push_back(&study);
    }
  }
  for (const auto& entry : unpaired) comparison.only_before.push_back(entry.second);
  std::stable_sort(
      comparison.changes.begin(), comparison.changes.end(), [](const StudyChange& a, const StudyChange& b) {
        return std::pair(a.outcome, -a.fraction.value_or(0)) < std::pair(b.outcome, -b.fraction.value_or(0));
      });
  return comparison;
}

}  // namespace warptune::reports
