#pragma once

#include <map>

#include "db/model/winner_rule.hpp"
#include "db/store/store.hpp"

namespace warptune {

/// A database's current winner as lookup sees it, without the finalists that are among `failures_above`.
struct LayeredWinner : CurrentWinner {
  std::size_t layer = 0;  ///< The index of its database.
  bool stale = false;
  ConfigSet failures_above;  ///< See WinnerIndex::failures_above.

  /// Among the winners of one TuningKey, lookup prefers the one for which this is smallest.
  WinnerPrecedence precedence() const { return winner_precedence(run, {layer, stale}); }
};

/// The winners of some databases, for the readers that must name the same winners as lookup.
class LayeredWinners {
 public:
  /// Reads the winners of a kernel, or of all kernels if `kernel` is empty. Throws UnknownKernel and
  /// StoreError.
  explicit LayeredWinners(std::span<const Store> stores, const std::string& kernel = {});

  /// Returns the winners by layer, and oldest first within each.
  const std::vector<LayeredWinner>& all() const { return winners_; }

  /// Returns how the kernel's current version differs from the run's, or "" if the run is not stale.
  std::string stale_reason(const Run& run) const;

 private:
  std::vector<LayeredWinner> winners_;
  std::map<std::string, std::string> current_fingerprints_;  ///< By kernel.
};

}  // namespace warptune
