#pragma once

#include <vector>

#include "db/model/records.hpp"

namespace warptune {

/// Keeps only the fastest few hundred candidates of a search, so that memory does not grow with the space.
class Leaderboard {
 public:
  struct Entry {
    Config config;
    Timing timing;
  };

  /// Returns whether the candidate is the new best.
  bool add(const Config& config, const Timing& timing);
  /// Returns whether the candidate was among the entries.
  bool remove(const Config& config);

  /// Returns the candidates, fastest first.
  const std::vector<Entry>& entries() const { return entries_; }
  double best_us() const { return entries_.empty() ? 0 : entries_[0].timing.median_us; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace warptune
