#include "db/formats/header/header_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "db/formats/header/config_subset.hpp"
#include "db/lookup/layered_winners.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

/// The choices after the first are for sizes at which the first is illegal.
constexpr std::size_t max_choices_per_entry = 4;

using Winners = std::vector<const LayeredWinner*>;

Winners selected_winners(const ExportSource& source, const LayeredWinners& layered) {
  std::set<std::string_view> ids;
  for (const SelectedRun& each : source.runs()) ids.insert(each.run.id);
  Winners winners;
  for (const LayeredWinner& winner : layered.all()) {
    if (ids.contains(winner.run.id) && winner.run.origin != Origin::Replayed) winners.push_back(&winner);
  }
  return winners;
}

/// A table holds one version of its kernel. That is the current one, unless all selected winners are stale.
void keep_one_version(Winners& winners, const LayeredWinners& layered, std::vector<std::string>& notes) {
  const auto rank = [](const LayeredWinner* each) { return std::pair(!each->stale, each->run.started_ms); };
  std::map<std::string, const LayeredWinner*> kept;
  for (const LayeredWinner* winner : winners) {
    if (winner->run.fingerprint.empty()) continue;
    const LayeredWinner*& best = kept[winner->run.kernel];
    if (best == nullptr || rank(winner) > rank(best)) best = winner;
  }
  const auto dropped = std::erase_if(winners, [&](const LayeredWinner* each) {
    const Run& run = each->run;
    return !run.fingerprint.empty() && run.fingerprint != kept.at(run.kernel)->run.fingerprint;
  });
  if (dropped > 0)
    notes.push_back(fmt::format("winners from an older version of their kernel were left out: {}", dropped));
  for (const auto& [kernel, winner] : kept) {
    if (winner->stale)
      notes.push_back(
          fmt::format("{}: its winners are stale: {}", kernel, layered.stale_reason(winner->run)));
  }
}

std::map<TuningKey, const LayeredWinner*> one_per_key(const Winners& winners) {
  std::map<TuningKey, const LayeredWinner*> chosen;
  for (const LayeredWinner* winner : winners) {
    const LayeredWinner*& best = chosen[key_of(winner->run)];
    if (best == nullptr || winner->precedence() < best->precedence()) best = winner;
  }
  return chosen;
}

/// Returns a value that is equal for runs that one C function can serve. Imports are kept apart from runs
/// that have a spec.
std::vector<std::string> signature_of(const Run& run) {
  std::vector<std::string> signature{run.kernel, run.fingerprint.empty() ? "imported" : ""};
  for (const auto& [name, extent] : run.problem.dimensions) signature.push_back(name);
  signature.emplace_back();
  for (const auto& [name, value] : run.problem.labels) signature.push_back(name);
  return signature;
}

HeaderTable table_of(const Winners& winners, std::span<const Store> stores, std::optional<double> within) {
  HeaderTable table;
  std::vector<std::vector<Finalist>> rankings;
  for (const LayeredWinner* winner : winners) {
    const Run& run = winner->run;
    const Store* store = &stores[winner->layer];
    const std::vector<RankedConfig> ranked = store->ranking(run.id);
    std::vector<Finalist> ranking(ranked.begin(), ranked.end());
    std::erase_if(ranking,
                  [&](const Finalist& each) { return winner->failures_above.contains(each.config); });
    if (ranking.empty()) continue;
    HeaderEntry& entry = table.entries.emplace_back(HeaderEntry{.run = run});
    if (const auto stored = store->spec_rules(run.kernel, run.fingerprint)) entry.spec = from_stored(*stored);
    for (Finalist& each : ranking) {
      if (entry.spec) each.config = completed(*entry.spec, each.config).value_or(each.config);
    }
    // A loss is measured in time, so a winner by energy has no substitutes.
    if (run.objective != Objective::Time) ranking.resize(1);
    rankings.push_back(std::move(ranking));
  }
  table.configs = config_subset(rankings, within);
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    std::vector<Finalist>& choices = table.entries[i].choices;
    const Config winner = rankings[i].front().config;
    for (Finalist& each : rankings[i]) {
      if (std::binary_search(table.configs.begin(), table.configs.end(), each.config))
        choices.push_back(std::move(each));
    }
    std::ranges::stable_sort(choices, {}, [&](const Finalist& each) {
      return std::pair(each.config != winner, each.timing.median_us);
    });
    choices.resize(std::min(choices.size(), max_choices_per_entry));
  }
  return table;
}

void add_failures(HeaderTable& table, const ExportSource& source) {
  const Run& like = table.entries.front().run;
  std::map<std::pair<const Store*, std::string>, std::vector<Result>> failures_by_run;
  for (const Store& store : source.stores()) {
    for (RunRecord& record : store.blocking_records())
      failures_by_run[{&store, record.run.id}] = std::move(record.results);
  }
  for (const auto& [run, store] : source.runs()) {
    if (run.fingerprint != like.fingerprint || signature_of(run) != signature_of(like)) continue;
    for (Result& failure : failures_by_run[{store, run.id}]) {
      if (!std::binary_search(table.configs.begin(), table.configs.end(), failure.config)) continue;
      const auto has_passed_since = [&, &failed = run](const HeaderEntry& entry) {
        return key_of(entry.run) == key_of(failed) &&
               std::ranges::count(entry.choices, failure.config, &Finalist::config) != 0;
      };
      if (std::ranges::any_of(table.entries, has_passed_since)) continue;
      table.failures.emplace_back(run, std::move(failure.config));
    }
  }
}

}  // namespace

std::vector<HeaderTable> header_tables(const ExportSource& source, std::optional<double> within,
                                       std::vector<std::string>& notes) {
  const LayeredWinners layered(source.stores());
  Winners winners = selected_winners(source, layered);
  keep_one_version(winners, layered, notes);
  std::map<std::vector<std::string>, Winners> by_signature;
  for (const auto& [key, winner] : one_per_key(winners))
    by_signature[signature_of(winner->run)].push_back(winner);
  std::vector<HeaderTable> tables;
  for (const auto& [signature, group] : by_signature) {
    HeaderTable table = table_of(group, source.stores(), within);
    if (table.entries.empty()) continue;
    add_failures(table, source);
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace warptune
