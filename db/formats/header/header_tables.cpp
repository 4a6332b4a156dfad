#include "db/formats/header/header_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "db/formats/header/config_subset.hpp"
#include "db/model/winner_rule.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

/// The choices after the first are for sizes at which the first is illegal.
constexpr std::size_t max_choices_per_entry = 4;

std::vector<SelectedRun> winning_runs(const ExportSource& source) {
  std::set<std::string> ids;
  for (const Store& store : source.stores()) {
    for (const CurrentWinner& winner : store.current_winners()) ids.insert(winner.run.id);
  }
  std::vector<SelectedRun> runs = source.runs();
  std::erase_if(runs, [&](const SelectedRun& each) {
    return !ids.contains(each.run.id) || each.run.origin == Origin::Replayed;
  });
  return runs;
}

void drop_older_versions(std::vector<SelectedRun>& runs, std::vector<std::string>& notes) {
  std::map<std::string, std::tuple<bool, std::int64_t, std::string>> newest;
  for (const auto& [run, store] : runs) {
    if (run.fingerprint.empty()) continue;
    newest[run.kernel] =
        std::max(newest[run.kernel], {run.origin == Origin::Measured, run.started_ms, run.fingerprint});
  }
  const auto dropped = std::erase_if(runs, [&](const SelectedRun& each) {
    return !each.run.fingerprint.empty() && each.run.fingerprint != std::get<2>(newest[each.run.kernel]);
  });
  if (dropped > 0)
    notes.push_back(fmt::format("winners from an older version of their kernel were left out: {}", dropped));
}

std::vector<SelectedRun> one_per_key(const std::vector<SelectedRun>& runs, std::span<const Store> stores) {
  const auto preference = [&](const SelectedRun& each) {
    return winner_precedence(each.run, {.layer = static_cast<std::size_t>(each.store - stores.data())});
  };
  std::vector<SelectedRun> chosen;
  for (const SelectedRun& each : runs) {
    if (chosen.empty() || key_of(chosen.back().run) != key_of(each.run)) chosen.push_back(each);
    if (preference(each) < preference(chosen.back())) chosen.back() = each;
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

HeaderTable table_of(std::span<const SelectedRun> runs, std::optional<double> within) {
  HeaderTable table;
  std::vector<std::vector<Finalist>> rankings;
  for (const auto& [run, store] : runs) {
    const std::vector<RankedConfig> ranked = store->ranking(run.id);
    std::vector<Finalist> ranking(ranked.begin(), ranked.end());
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
  std::vector<SelectedRun> runs = winning_runs(source);
  drop_older_versions(runs, notes);
  std::map<std::vector<std::string>, std::vector<SelectedRun>> by_signature;
  for (SelectedRun& each : one_per_key(runs, source.stores()))
    by_signature[signature_of(each.run)].push_back(std::move(each));
  std::vector<HeaderTable> tables;
  for (const auto& [signature, group] : by_signature) {
    HeaderTable table = table_of(group, within);
    if (table.entries.empty()) continue;
    add_failures(table, source);
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace warptune
