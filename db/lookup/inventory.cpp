#include "db/lookup/inventory.hpp"

#include <map>
#include <tuple>

#include "db/lookup/catalog.hpp"
#include "db/model/gpu_names.hpp"

namespace warptune {
namespace {

auto subject_of(const Run& run) {
  return std::tuple(run.gpu.name, run.gpu.arch, run.gpu.sm_count, run.kernel, run.problem);
}

bool is_plainer(const Run& a, const Run& b) {
  return std::tie(a.origin, a.objective, a.cache) < std::tie(b.origin, b.objective, b.cache);
}

}  // namespace

std::vector<InventoryEntry> inventory(std::vector<Store> stores, const std::string& kernel,
                                      const std::string& gpu_words) {
  std::map<decltype(subject_of({})), InventoryEntry> by_subject;
  for (const Store& store : stores) {
    for (KeySummary& summary : store.key_summaries()) {
      const Run& run = summary.latest;
      if ((!kernel.empty() && run.kernel != kernel) || !has_words(run.gpu.name, gpu_words)) continue;
      auto subject = subject_of(run);
      by_subject.try_emplace(std::move(subject), InventoryEntry{std::move(summary), store.path()});
    }
    for (CurrentWinner& standing : store.current_winners(kernel)) {
      const auto found = by_subject.find(subject_of(standing.run));
      if (found == by_subject.end() || found->second.database != store.path()) continue;
      std::optional<CurrentWinner>& shown = found->second.standing;
      if (!shown || is_plainer(standing.run, shown->run)) shown = std::move(standing);
    }
  }

  Catalog catalog(std::move(stores));
  if (!kernel.empty() && by_subject.empty()) catalog.version(kernel, "");  // Refuses a misspelled name.
  std::vector<InventoryEntry> holdings;
  holdings.reserve(by_subject.size());
  for (auto& [subject, holding] : by_subject) {
    const Run& run = holding.run();
    if (holding.standing && !run.fingerprint.empty() && run.origin != Origin::Replayed) {
      const auto version = catalog.version(run.kernel, "");
      holding.stale = version && version->fingerprint != run.fingerprint;
    }
    holdings.push_back(std::move(holding));
  }
  return holdings;
}

}  // namespace warptune
