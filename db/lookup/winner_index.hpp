#pragma once

#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <span>

#include "db/lookup/choice.hpp"
#include "db/lookup/snapshot.hpp"

namespace warptune {

/// A run that holds a winner, or one that is indexed only for its failures.
struct IndexedRun {
  Store::WinnerRow row;
  std::size_t layer = 0;  ///< The index of its database. A lower one takes precedence.

  // These are filled in when they are first needed.
  std::optional<Finalist> winner;
  std::optional<ConfigSet> failures;
  std::optional<ConfigSet> failures_above;
  std::optional<std::vector<Finalist>> finalists;

  bool has_winner() const { return !row.config_json.empty(); }
};

/// The runs of one kernel on one GPU whose problems differ only in the values of their dimensions.
struct SizeGroup {
  Gpu gpu;
  std::string folded_name;  ///< See folded_gpu_name.
  int arch = 0;             ///< The GPU's architecture, or the one that its name implies.
  bool emulated = false;
  Problem first_problem;
  std::vector<IndexedRun*> runs;
  std::vector<float> coordinates;  ///< Those of all runs, contiguous so that a scan is quick.
};

/// Appends two coordinates per dimension: its logarithm, and whether it is odd, even or a multiple of four.
void append_coordinates(const Problem& problem, std::vector<float>& coordinates);

/// Returns the Euclidean distance between two problems' logarithms, plus a penalty for each dimension whose
/// alignment differs. Odd sizes favour other variants than round ones do.
inline float distance_between(std::span<const float> a, const float* b) {
  float squares = 0;
  float misalignment = 0;
  for (std::size_t i = 0; i < a.size(); i += 2) {
    squares += (a[i] - b[i]) * (a[i] - b[i]);
    misalignment += std::abs(a[i + 1] - b[i + 1]);
  }
  return std::sqrt(squares) + misalignment;
}

/// A stored spec without its source files.
struct IndexedSpec {
  StoredSpec rules;
  std::size_t layer = 0;
};

/// The winners of one version whose places as current winners other versions have taken.
struct ReplacedWinners {
  std::deque<IndexedRun> runs;
  std::vector<SizeGroup> groups;
};

struct IndexedKernel {
  std::vector<SizeGroup> groups;
  std::vector<Gpu> gpus;                 ///< The GPUs that have a winner.
  const IndexedRun* latest = nullptr;    ///< The latest winner with a spec, in the first layer with one.
  std::vector<IndexedSpec> specs;        ///< By layer, then most recently used first.
  const IndexedRun* measured = nullptr;  ///< Any winner that is not an import, and so must have a spec.
  std::vector<IndexedRun> portfolios;    ///< The runs that have one, by layer and then the latest first.
  /// By layer, the fingerprints that the current winners have.
  std::map<std::size_t, std::set<std::string_view>> winning_versions;
};

/// The current winners of some databases, arranged for lookup. Replayed runs are left out. It reads
/// winners and specs when it is constructed, and everything else through its Snapshot when it is first
/// needed.
class WinnerIndex {
 public:
  explicit WinnerIndex(std::span<const Store> stores);
  WinnerIndex(const WinnerIndex&) = delete;
  WinnerIndex& operator=(const WinnerIndex&) = delete;

  const IndexedKernel* find(std::string_view kernel) const;
  std::vector<std::string> kernel_names() const;
  const std::vector<Gpu>& gpus() const { return gpus_; }
  const Snapshot& snapshot() const { return snapshot_; }
  void unlock() noexcept { snapshot_.unlock(); }

  /// Returns the configurations that fail with the run's key and version, according to its own database.
  const ConfigSet& failures(IndexedRun& run) const;

  /// Returns the configurations that fail with the run's key and version, according to the databases that
  /// take precedence over `layer`.
  ConfigSet failures_above(const Run& run, std::size_t layer) const;

  /// Returns the groups of a version's ReplacedWinners. It reads only those databases that have the version's
  /// spec and a winner of another version.
  std::span<const SizeGroup> replaced_winners(const std::string& kernel,
                                              const std::string& fingerprint) const;

 private:
  void add(Store::WinnerRow&& row, std::size_t layer);

  Snapshot snapshot_;
  std::deque<IndexedRun> runs_;
  std::map<std::string, IndexedKernel, std::less<>> kernels_;
  std::vector<Gpu> gpus_;
  /// By kernel and fingerprint.
  mutable std::map<std::pair<std::string, std::string>, std::unique_ptr<ReplacedWinners>> replaced_;
};

}  // namespace warptune
