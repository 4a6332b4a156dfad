#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "db/model/records.hpp"
#include "db/spec/spec.hpp"
#include "reports/data/candidate_table.hpp"

namespace warptune::reports {

/// A moment at which a search improved on its best time.
struct Improvement {
  double at_s = 0;        ///< Of tuning, over all of the study's runs.
  std::size_t tried = 0;  ///< Results so far, this one included.
  double time_us = 0;
};

/// What is known about one kernel, problem, GPU, cache mode and objective: the winner in force, and the
/// latest result for each configuration over the runs with that winner's fingerprint and origin.
struct Study {
  Run run;                           ///< The run that published the winner; without one, the latest.
  std::vector<Run> runs;             ///< All that gave candidates, oldest first.
  std::shared_ptr<const Spec> spec;  ///< Null where none is stored, as for imports.
  std::vector<Finalist> finalists;   ///< The winner first. Each has a row, which bears its time.
  CandidateTable candidates;

  std::vector<std::size_t> ranking;  ///< See CandidateTable::ranking.
  std::size_t timed = 0;             ///< How many rows of the ranking have a time.
  /// The winner's row; without finals, the fastest; nothing if no candidate has a time.
  std::optional<std::size_t> best;
  std::optional<std::size_t> default_row;

  std::vector<Improvement> improvements;
  Improvement end;  ///< Where the last run stopped.

  std::string gpu_label;  ///< Tells GPUs of one name apart, and says when times are emulated or replayed.
  std::string stale;      ///< Why the results no longer describe the kernel, or "".
  double ceiling_gbps = 0;
  bool shipped = false;
  bool thinned = false;  ///< Results were left out, so the rest are no fair sample of the search.

  double time_us(std::size_t row) const { return candidates[row].timing.median_us; }
  bool has_winner() const { return !finalists.empty(); }
  /// "the winner", or "the best so far" without finals.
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

/// "8192 × 8192, f32", with the cache mode and the objective unless they are the usual ones.
std::string size_label(const Run& run);

/// "transpose (8192 × 8192, f32) on NVIDIA H200"
std::string title(const Study& study);

/// How many times better than the default the best candidate is, by the run's objective. Nothing if
/// either lacks that figure.
std::optional<double> gain(const Study& study);

/// Something that a reader should know before trusting a study.
struct Mark {
  std::string name;  ///< "stale", "throttled", "imported"
  std::string explanation;
  bool warning = true;  ///< False if it only says where the figures come from.
};
std::vector<Mark> marks(const Study& study);

/// The compiler flags that select a candidate, as `best --format defines` prints them.
std::string define_flags(const Study& study, std::size_t row);

}  // namespace warptune::reports
