#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "db/model/ceiling.hpp"
#include "db/model/records.hpp"
#include "db/spec/spec.hpp"
#include "reports/data/candidate_table.hpp"

// This folder turns databases into the data that reports show. StudyReader groups runs by StudyKey and returns a Study for each group. A study names the winner that db/model/winner_rule.hpp chooses, and holds every candidate in a CandidateTable. wording.hpp formats numbers for sentences.
//
// A Study is a plain value. Only one thread at a time may use a StudyReader.

namespace warptune::reports {

/// A moment at which a search improved on its best time.
struct Improvement {
  double at_s = 0;        ///< The tuning time so far, over all of the study's runs.
  std::size_t tried = 0;  ///< Results so far, this one included.
  double time_us = 0;
};

/// The data for one TuningKey, cache mode and objective: the current winner, and the latest result of each configuration in the runs that have the winner's fingerprint and origin.
struct Study {
  Run run;                           ///< The run that published the winner; without one, the latest.
  std::vector<Run> runs;             ///< The runs that gave candidates, oldest first.
  std::shared_ptr<const Spec> spec;  ///< Null where none is stored, as for imports.
  std::vector<Finalist> finalists;   ///< The winner is first. Each has a row with its time.
  CandidateTable candidates;

  std::vector<Portfolio> portfolios;  ///< Those of the ranges whose largest size this is.

  std::vector<std::size_t> ranking;  ///< See CandidateTable::ranking.
  std::size_t timed = 0;             ///< How many rows of the ranking have a time.
  /// The winner's row, or the fastest row if there were no finals. It is empty if no candidate has a time.
  std::optional<std::size_t> best;
  std::optional<std::size_t> default_row;

  std::vector<Improvement> improvements;
  Improvement end;  ///< Where the last run stopped.

  std::string gpu_label;  ///< Tells GPUs of one name apart, and says when times are emulated or replayed.
  std::string stale;      ///< Why the results no longer describe the kernel, or "".
  double ceiling_gbps = 0;
  bool shipped = false;
  bool thinned = false;  ///< Results were dropped, so the rest are a biased sample.

  double time_us(std::size_t row) const { return candidates[row].timing.median_us; }
  std::optional<Ceiling> ceiling() const {
    return best ? binding_ceiling(run, ceiling_gbps, time_us(*best)) : std::nullopt;
  }
  bool has_winner() const { return !finalists.empty(); }
  /// Returns "the winner", or "the best so far" if there were no finals.
  std::string best_name() const { return has_winner() ? "the winner" : "the best so far"; }
};

inline bool is_simulated(const Run& run) {
  return run.origin == Origin::Emulated || run.origin == Origin::Replayed;
}

/// Runs with equal keys compete for one winner. Keys sort in the order in which reports list studies.
struct StudyKey {
  TuningKey key;
  CacheMode cache = CacheMode::Cold;
  Objective objective = Objective::Time;

  friend bool operator==(const StudyKey&, const StudyKey&) = default;
  friend bool operator<(const StudyKey& a, const StudyKey& b) {
    return std::tie(a.key.kernel, a.key.problem, a.cache, a.objective, a.key) <
           std::tie(b.key.kernel, b.key.problem, b.cache, b.objective, b.key);
  }
};

inline StudyKey study_key(const Run& run) { return {key_of(run), run.cache, run.objective}; }

/// Returns text such as "8192 × 8192, f32". It adds the cache mode and the objective unless they are the defaults.
std::string size_label(const Run& run);

/// Returns text such as "transpose (8192 × 8192, f32) on NVIDIA H200".
std::string title(const Study& study);

/// Returns how many times better the best candidate is than the default, by the run's objective. Returns nothing if either was not measured.
std::optional<double> gain(const Study& study);

/// Something that a reader should know before trusting a study.
struct Mark {
  std::string name;  ///< "stale", "throttled", "imported"
  std::string explanation;
  bool warning = true;  ///< False if it only says where the figures come from.
};
std::vector<Mark> marks(const Study& study);

/// Returns the compiler flags that select a candidate, as `best --format defines` prints them.
std::string define_flags(const Study& study, std::size_t row);

}  // namespace warptune::reports
