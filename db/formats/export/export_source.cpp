#include "db/formats/export/export_source.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <string_view>
#include "db/base/transformed.hpp"
#include "db/formats/export/result_sample.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

TuningKey key_of_selected(const SelectedRun& selected) { return key_of(selected.run); }

}  // namespace

ExportSource::ExportSource(std::span<const Store> stores, RunFilter filter, std::optional<std::size_t> keep)
    : stores_(stores), keep_(keep) {
  std::set<std::string> ids;
  for (const Store& store : stores) {
    for (Run& run : store.runs()) {
      if (ids.insert(run.id).second) runs_.push_back({std::move(run), &store});
    }
  }
  filter = filter.fitted_to(transformed(runs_, &SelectedRun::run));
  std::erase_if(runs_, [&](const SelectedRun& selected) { return !filter.includes(selected.run); });
  std::ranges::sort(runs_, std::less{}, [](const SelectedRun& selected) {
    return std::tuple(key_of(selected.run), selected.run.started_ms, std::string_view(selected.run.id));
  });
  if (!keep_) return;
  for (const auto& [run, store] : runs_) {
    const auto [entry, is_new] = winners_.try_emplace({store, run.kernel});
    if (!is_new) continue;
    for (CurrentWinner& winner : store->current_winners(run.kernel))
      entry->second.insert(std::move(winner.finalists.front().config));
  }
}

std::vector<StoredSpec> ExportSource::specs() const {
  std::vector<StoredSpec> specs;
  std::set<std::pair<std::string, std::string>> versions;
  for (const SelectedRun& selected : runs_) versions.emplace(selected.run.kernel, selected.run.fingerprint);
  for (const auto& [kernel, fingerprint] : versions) {
    std::optional<StoredSpec> spec;
    for (const Store& store : stores_) {
      if (!spec) spec = store.spec(kernel, fingerprint);
    }
    if (spec) specs.push_back(std::move(*spec));
  }
  return specs;
}

std::vector<Config> ExportSource::configs_to_keep(const SelectedRun& selected) const {
  std::vector<Config> configs;
  // Other runs' finalists are kept too. If one failed in this run, only that row keeps it from winning again.
  for (const SelectedRun& other :
       std::ranges::equal_range(runs_, key_of(selected.run), std::less{}, key_of_selected)) {
    for (Finalist& finalist : other.store->finalists(other.run.id))
      configs.push_back(std::move(finalist.config));
  }
  // Winners of other sizes are kept because they may fail at this one, and those of other GPUs for
  // comparison.
  const std::set<Config>& winners = winners_.at({selected.store, selected.run.kernel});
  configs.insert(configs.end(), winners.begin(), winners.end());
  if (const auto stored = selected.store->spec_rules(selected.run.kernel, selected.run.fingerprint)) {
    const Spec spec = from_stored(*stored);
    configs.push_back(default_config(spec));
    for (const Variant& variant : spec.variants) configs.push_back(variant.config);
  }
  return configs;
}

RunRecord ExportSource::load(const SelectedRun& selected) const {
  RunRecord record = selected.store->record(selected.run);
  if (!keep_) return record;
  const std::int64_t before = std::ssize(record.results);
  record.results = sample_results(record.results, configs_to_keep(selected), *keep_);
  record.run.dropped += before - std::ssize(record.results);
  return record;
}

}  // namespace warptune
