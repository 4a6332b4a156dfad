#include "db/formats/export/export_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include <string_view>
#include "db/base/transformed.hpp"
#include "db/formats/export/result_sample.hpp"
#include "db/formats/native_fields.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/store/store_error.hpp"

namespace warptune {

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
  find_specs();
  if (keep_) find_configs_to_keep();
}

void ExportSource::find_specs() {
  for (const auto& [run, store] : runs_) {
    const Version version{run.kernel, run.fingerprint};
    if (run.fingerprint.empty() || spec_stores_.contains(version)) continue;
    const auto holder = std::ranges::find_if(stores_, [&](const Store& each) {
      return each.spec_rules(version.first, version.second).has_value();
    });
    if (holder != stores_.end()) {
      spec_stores_[version] = &*holder;
    } else if (needs_spec(run)) {
      throw StoreError(
          StoreError::Cause::Damaged,
          fmt::format("the database {} is damaged: it has measured results of '{}' without their "
                      "spec; --kernel can export the other kernels",
                      store->path().string(), run.kernel));
    }
  }
}

void ExportSource::find_configs_to_keep() {
  for (const auto& [run, store] : runs_) {
    std::set<Config>& finalists = finalists_[key_of(run)];
    for (Finalist& finalist : store->finalists(run.id)) finalists.insert(std::move(finalist.config));
    const auto [entry, is_new] = winners_.try_emplace({store, run.kernel});
    if (!is_new) continue;
    for (CurrentWinner& winner : store->current_winners(run.kernel))
      entry->second.insert(std::move(winner.finalists.front().config));
  }
}

std::vector<StoredSpec> ExportSource::specs() const {
  std::vector<StoredSpec> specs;
  for (const auto& [version, store] : spec_stores_) {
    if (auto spec = store->spec(version.first, version.second)) specs.push_back(std::move(*spec));
  }
  return specs;
}

const Spec* ExportSource::rules_of(const SelectedRun& selected) const {
  const Run& run = selected.run;
  const auto [entry, is_new] = parsed_rules_.try_emplace({selected.store, {run.kernel, run.fingerprint}});
  if (is_new) {
    if (const auto stored = selected.store->spec_rules(run.kernel, run.fingerprint))
      entry->second = from_stored(*stored);
  }
  return entry->second ? &*entry->second : nullptr;
}

RunRecord ExportSource::load(const SelectedRun& selected) const {
  RunRecord record = selected.store->record(selected.run);
  if (!keep_) return record;
  // Other runs' finalists are kept too. If one failed in this run, only that row keeps it from winning again.
  const std::set<Config>& finalists = finalists_.at(key_of(selected.run));
  // Winners of other sizes are kept because they may fail at this one, and those of other GPUs for
  // comparison.
  const std::set<Config>& winners = winners_.at({selected.store, selected.run.kernel});
  const Spec* spec = rules_of(selected);
  const std::vector<Config> named = spec != nullptr ? named_configs(*spec) : std::vector<Config>{};
  // A range has many sizes, and its portfolio already says what they found.
  constexpr std::size_t sampled_divisor = 10;
  const bool sampled = selected.run.sampled;
  const auto is_required = [&](const Result& result) {
    if (finalists.contains(result.config)) return true;
    return (winners.contains(result.config) || std::ranges::count(named, result.config) != 0) &&
           !(sampled && result.timed());
  };
  const std::int64_t before = std::ssize(record.results);
  record.results = sample_results(record.results, is_required, sampled ? *keep_ / sampled_divisor : *keep_);
  record.run.dropped += before - std::ssize(record.results);
  return record;
}

}  // namespace warptune
