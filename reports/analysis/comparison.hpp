#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

inline constexpr double default_threshold = 0.03;

/// From the worst news to the best. Failing: there was a time before, and now there are only failures.
enum class ChangeKind { Failing, Slower, Unclear, Faster };
std::string_view name_of(ChangeKind outcome);
using warptune::name_of;

/// One configuration that both sides tried.
struct CandidateChange {
  std::size_t before = 0, after = 0;  ///< Rows.
  ChangeKind outcome = ChangeKind::Unclear;
};

/// The candidates of two studies, side by side.
struct CandidateDiff {
  std::vector<CandidateChange> shared;               ///< Failing first, then the largest change first.
  std::vector<std::size_t> only_before, only_after;  ///< Rows, fastest first.

  std::size_t count(ChangeKind outcome) const;
};

/// One study, before and after. Its outcome is that of the winners, by their objective.
struct StudyChange {
  const Study* before = nullptr;
  const Study* after = nullptr;
  ChangeKind outcome = ChangeKind::Unclear;
  std::optional<double> fraction;  ///< After over before, less 1. Nothing unless both have a time.
  std::vector<std::string> notes;  ///< What else differs: "driver 570.86 → 580.65".
  CandidateDiff overlap;
};

/// Refers to the studies that it was made from.
struct Comparison {
  double threshold = default_threshold;
  std::vector<StudyChange> changes;  ///< The worst first.
  std::vector<const Study*> only_before, only_after;

  std::size_t count(ChangeKind outcome) const;
  std::size_t regressions() const { return count(ChangeKind::Slower) + count(ChangeKind::Failing); }
  std::string finding() const;
};

/// Pairs studies by key; emulated and replayed ones only with their own kind. A difference is faster or
/// slower only if it passes `threshold`, a fraction, and the two confidence intervals are apart.
Comparison compare_studies(std::span<const Study> before, std::span<const Study> after, double threshold);

}  // namespace warptune::reports
