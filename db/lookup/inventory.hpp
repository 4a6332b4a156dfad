#pragma once

#include "db/store/store.hpp"

namespace warptune {

/// What is stored for one GPU, kernel and problem.
struct InventoryEntry {
  KeySummary summary;
  std::filesystem::path database;
  std::optional<CurrentWinner> standing;  ///< The one for time and a cold cache, if there are several.
  bool stale = false;                     ///< Whether it was measured on another version of the kernel.

  const Run& run() const { return standing ? standing->run : summary.latest; }
  const Finalist* winner() const { return standing ? &standing->finalists.front() : nullptr; }
};

/// By GPU, kernel and problem. An earlier store hides a later one's. Empty filters take everything.
std::vector<InventoryEntry> inventory(std::vector<Store> stores, const std::string& kernel,
                                      const std::string& gpu_words);

}  // namespace warptune
