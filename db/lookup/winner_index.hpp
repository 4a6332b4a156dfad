#pragma once

#include <cmath>
#include <deque>
#include <map>
#include <span>

#include "db/lookup/choice.hpp"
#include "db/store/store.hpp"

namespace warptune {

/// A run that holds a standing winner, or one that only knows of failures.
struct IndexedRun {
  Store::WinnerRow row;
  std::size_t layer = 0;  ///< Which database; a lower one goes first.

  // Made when first needed, the last two from the database.
  std::optional<Finalist> winner;
  std::optional<std::vector<RankedConfig>> ranking;
  std::optional<std::vector<Config>> failures;

  bool has_winner() const { return !row.config_json.empty(); }
};

/// The runs of one kernel on one GPU whose problems differ in their numbers alone.
struct SizeGroup {
  Gpu gpu;
  int arch = 0;  ///< The GPU's, or what its name tells.
  bool emulated = false;
  Problem first_problem;
  std::vector<IndexedRun*> runs;
  std::vector<float> coordinates;  ///< Each run's place_of, back to back, so that a scan stays in the cache.
};

/// A point for each problem, with two coordinates for each dimension: its logarithm, and its alignment.
void append_coordinates(const Problem& problem, std::vector<float>& coordinates);

/// The Euclidean distance between two problems' logarithms, plus a little for each dimension that is odd, or
/// no multiple of four, in only one of them: such sizes favour other variants than their round neighbours.
inline float distance_between(std::span<const float> a, const float* b) {
  float squares = 0;
  float misalignment = 0;
  for (std::size_t i = 0; i < a.size(); i += 2) {
    squares += (a[i] - b[i]) * (a[i] - b[i]);
    misalignment += std::abs(a[i + 1] - b[i + 1]);
  }
  return std::sqrt(squares) + misalignment;
}

/// Whether they have the same labels and the same names of dimensions.
bool same_shape(const Problem& a, const Problem& b);

struct IndexedKernel {
  std::vector<SizeGroup> groups;
  std::vector<Gpu> gpus;               ///< Those with a winner.
  const IndexedRun* latest = nullptr;  ///< The latest winner with a spec, in the first layer with one.
  std::vector<std::string> spec_fingerprints;  ///< By layer, the one used last first.
};

/// The standing winners of some databases, arranged for lookup. Replayed runs are left out.
class WinnerIndex {
 public:
  explicit WinnerIndex(std::span<const Store> stores);
  WinnerIndex(const WinnerIndex&) = delete;
  WinnerIndex& operator=(const WinnerIndex&) = delete;

  const IndexedKernel* find(std::string_view kernel) const;
  std::vector<std::string> kernel_names() const;
  const std::vector<Gpu>& gpus() const { return gpus_; }

 private:
  void add(Store::WinnerRow&& row, std::size_t layer);

  std::deque<IndexedRun> runs_;
  std::map<std::string, IndexedKernel, std::less<>> kernels_;
  std::vector<Gpu> gpus_;
};

}  // namespace warptune
