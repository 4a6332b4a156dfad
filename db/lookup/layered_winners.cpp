#include "db/lookup/layered_winners.hpp"

#include <algorithm>

#include "db/lookup/kernel_versions.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {

LayeredWinners::LayeredWinners(std::span<const Store> stores, const std::string& kernel) {
  const WinnerIndex index(stores);
  KernelVersions versions(index);
  if (!kernel.empty() && index.find(kernel) == nullptr)
    versions.find(kernel, "");  // This refuses a misspelled name.
  for (const std::string& name : index.kernel_names()) {
    if (kernel.empty() || name == kernel) current_fingerprints_[name] = versions.current_fingerprint(name);
  }
  for (std::size_t layer = 0; layer < stores.size(); ++layer) {
    for (CurrentWinner& winner : stores[layer].current_winners(kernel)) {
      ConfigSet failures = index.failures_above(winner.run, layer);
      std::erase_if(winner.finalists, [&](const Finalist& each) { return failures.contains(each.config); });
      if (winner.finalists.empty()) continue;
      winner.finalists.front().tie = false;
      const bool stale = !stale_reason(winner.run).empty();
      winners_.push_back({std::move(winner), layer, stale, std::move(failures)});
    }
  }
}

std::string LayeredWinners::stale_reason(const Run& run) const {
  const auto current = current_fingerprints_.find(run.kernel);
  if (run.fingerprint.empty() || run.origin == Origin::Replayed || current == current_fingerprints_.end())
    return "";
  const std::string& now = current->second;
  return now.empty() || now == run.fingerprint ? "" : fingerprint_difference(run.fingerprint, now);
}

}  // namespace warptune
