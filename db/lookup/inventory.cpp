#include "db/lookup/inventory.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "db/base/transformed.hpp"
#include "db/lookup/layered_winners.hpp"
#include "db/model/run_filter.hpp"

namespace warptune {

std::vector<InventoryEntry> inventory(const std::vector<Store>& stores, const std::string& kernel,
                                      const std::string& gpu_words) {
  const LayeredWinners winners(stores, kernel);
  std::vector<std::map<TuningKey, KeySummary>> summaries;
  std::map<TuningKey, InventoryEntry> by_key;
  for (const Store& store : stores) {
    for (const auto& [key, summary] : summaries.emplace_back(store.key_summaries())) {
      if (kernel.empty() || key.kernel == kernel)
        by_key.try_emplace(key, InventoryEntry{summary, store.path()});
    }
  }
  std::map<TuningKey, WinnerPrecedence> best_precedence;
  for (const LayeredWinner& winner : winners.all()) {
    const TuningKey key = key_of(winner.run);
    const auto summary = summaries[winner.layer].find(key);
    if (summary == summaries[winner.layer].end()) continue;
    if (best_precedence.contains(key) && best_precedence[key] <= winner.precedence()) continue;
    best_precedence[key] = winner.precedence();
    by_key[key] = {summary->second, stores[winner.layer].path(), CurrentWinner{winner.run, winner.finalists},
                   winner.stale};
  }

  std::vector<InventoryEntry> entries;
  entries.reserve(by_key.size());
  for (auto& [key, entry] : by_key) entries.push_back(std::move(entry));
  const RunFilter filter =
      RunFilter{.gpus = {gpu_words}}.fitted_to(transformed(entries, &InventoryEntry::run));
  std::erase_if(entries, [&](const InventoryEntry& entry) { return !filter.includes(entry.run()); });
  std::ranges::stable_sort(entries, {}, [](const InventoryEntry& entry) {
    return std::tie(entry.run().gpu.name, entry.run().gpu.arch, entry.run().gpu.sm_count);
  });
  return entries;
}

}  // namespace warptune
