#include "db/lookup/inventory.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "db/lookup/catalog.hpp"
#include "db/model/run_filter.hpp"
#include "db/model/winner_rule.hpp"

namespace warptune {

std::vector<InventoryEntry> inventory(std::vector<Store> stores, const std::string& kernel,
                                      const std::string& gpu_words) {
  RunFilter filter{.gpus = {gpu_words}, .gpu_whole_words = true};
  if (!kernel.empty()) filter.kernels = {kernel};
  Catalog catalog(std::move(stores));
  std::map<TuningKey, InventoryEntry> by_key;
  std::map<TuningKey, WinnerPrecedence> best_precedence;
  for (std::size_t layer = 0; layer < catalog.stores().size(); ++layer) {
    const Store& store = catalog.stores()[layer];
    const std::map<TuningKey, KeySummary> summaries = store.key_summaries();
    for (const auto& [key, summary] : summaries) {
      if (filter.includes(summary.latest)) by_key.try_emplace(key, InventoryEntry{summary, store.path()});
    }
    for (CurrentWinner& winner : store.current_winners(kernel)) {
      const Run& run = winner.run;
      const TuningKey key = key_of(run);
      if (!filter.includes(run) || !summaries.contains(key)) continue;
      const bool has_version = !run.fingerprint.empty() && run.origin != Origin::Replayed;
      const auto version = has_version ? catalog.version(run.kernel, "") : nullptr;
      const bool stale = version && version->fingerprint != run.fingerprint;
      const WinnerPrecedence precedence = winner_precedence(run, {layer, stale});
      if (best_precedence.contains(key) && best_precedence[key] <= precedence) continue;
      best_precedence[key] = precedence;
      by_key[key] = {summaries.at(key), store.path(), std::move(winner), stale};
    }
  }
  if (!kernel.empty() && by_key.empty()) catalog.version(kernel, "");  // This refuses a misspelled name.

  std::vector<InventoryEntry> entries;
  entries.reserve(by_key.size());
  for (auto& [key, entry] : by_key) entries.push_back(std::move(entry));
  std::ranges::stable_sort(entries, {}, [](const InventoryEntry& entry) {
    return std::tie(entry.run().gpu.name, entry.run().gpu.arch, entry.run().gpu.sm_count);
  });
  return entries;
}

}  // namespace warptune
