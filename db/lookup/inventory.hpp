#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "db/store/store.hpp"

namespace warptune {

/// What one database stores for one TuningKey. `warptune list` prints one row per entry.
struct InventoryEntry {
  KeySummary summary;
  std::filesystem::path database;
  std::optional<CurrentWinner> current;  ///< Of several winners, the one for time and a cold cache.
  bool stale = false;                    ///< Whether it was measured on another version of the kernel.

  const Run& run() const { return current ? current->run : summary.latest; }
  const Finalist* winner() const { return current ? &current->finalists.front() : nullptr; }
};

/// Returns one entry per key, sorted by GPU, kernel and problem. It comes from the database whose winner
/// lookup would prefer, or else from the first that has the key. An empty `kernel` or `gpu_words` selects
/// everything. Throws UnknownKernel and StoreError.
std::vector<InventoryEntry> inventory(const std::vector<Store>& stores, const std::string& kernel,
                                      const std::string& gpu_words);

}  // namespace warptune
