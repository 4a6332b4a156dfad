#pragma once

// This folder computes what a report says. Each header is one analysis: a function that takes a Study (see
// reports/data) or several, and returns figures and a finding, which is a sentence that summarises them. A
// row is a position in a study's table of candidates. The results point into the studies, which must outlive
// them. The functions change nothing, so any thread may call them.
//
// This header compares the studies of two databases or runs, for `warptune compare` and the view "Before and
// after".

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reports/data/study.hpp"

namespace warptune::reports {

inline constexpr double default_threshold = 0.03;

/// The kinds are ordered from worst to best. Failing means that there was a time before, and is only a
/// failure now.
enum class ChangeKind { Failing, Slower, Unclear, Faster };
std::string_view name_of(ChangeKind outcome);
using warptune::name_of;

/// One configuration that both sides tried.
struct CandidateChange {
  std::size_t before = 0, after = 0;  ///< The configuration's row in each study.
  ChangeKind outcome = ChangeKind::Unclear;
};

/// The candidates of two studies, side by side.
struct CandidateDiff {
  std::vector<CandidateChange> shared;  ///< The failing ones come first, and then the largest changes.
  std::vector<std::size_t> only_before, only_after;  ///< The rows that only one side has, fastest first.

  std::size_t count(ChangeKind outcome) const;
};

/// One study on both sides. `outcome` compares the two winners by the study's objective.
struct StudyChange {
  const Study* before = nullptr;
  const Study* after = nullptr;
  ChangeKind outcome = ChangeKind::Unclear;
  /// After divided by before, minus 1. It is set only if both sides have a time.
  std::optional<double> fraction;
  std::vector<std::string> notes;  ///< Other differences, such as "driver 570.86 → 580.65".
  CandidateDiff overlap;
};

/// The result of compare_studies. It points to the studies that were compared.
struct Comparison {
  double threshold = default_threshold;
  std::vector<StudyChange> changes;  ///< The worst change comes first.
  std::vector<const Study*> only_before, only_after;

  std::size_t count(ChangeKind outcome) const;
  std::size_t regressions() const { return count(ChangeKind::Slower) + count(ChangeKind::Failing); }
  std::string finding() const;
};

/// Pairs the studies that have the same key, and compares each pair. An emulated or replayed study is paired
/// only with another of its kind. A change is faster or slower only if it exceeds `threshold`, which is a
/// fraction, and the two confidence intervals do not overlap.
Comparison compare_studies(std::span<const Study> before, std::span<const Study> after, double threshold);

}  // namespace warptune::reports
