#include "db/formats/header/header_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "db/formats/header/config_subset.hpp"
#include "db/lookup/layered_winners.hpp"

namespace warptune {
namespace {

/// The choices after the first are for sizes at which the first is illegal.
constexpr std::size_t max_choices_per_entry = 4;

using Winners = std::vector<const LayeredWinner*>;

std::set<std::string_view> selected_ids(const ExportSource& source) {
  std::set<std::string_view> ids;
  for (const SelectedRun& each : source.runs()) ids.insert(each.run.id);
  return ids;
}

Winners selected_winners(const ExportSource& source, const LayeredWinners& layered) {
  const std::set<std::string_view> ids = selected_ids(source);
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

/// Adds the parameters that the spec has gained since the configuration was stored.
Config completed_if_possible(const Spec* spec, const Config& config) {
  return spec != nullptr ? completed(*spec, config).value_or(config) : config;
}

/// Returns the selected runs that have a portfolio for the winners' table.
std::vector<Run> portfolio_runs_for(const ExportSource& source, const Winners& winners) {
  const Run& like = winners.front()->run;
  const std::set<std::string_view> ids = selected_ids(source);
  std::vector<Run> runs;
  for (const Store& store : source.stores()) {
    std::vector<Run> latest_first = store.portfolio_runs();
    std::ranges::stable_sort(latest_first, {}, [](const Run& run) { return winner_precedence(run, {}); });
    for (Run& run : latest_first) {
      if (ids.contains(run.id) && run.fingerprint == like.fingerprint &&
          signature_of(run) == signature_of(like))
        runs.push_back(std::move(run));
    }
  }
  return runs;
}

/// Returns the configurations of the portfolios whose ranges have the run's size.
std::set<Config> portfolio_configs(const HeaderTable& table, const Run& run) {
  std::set<Config> configs;
  for (const Run& holder : table.portfolio_runs) {
    if (holder.gpu != run.gpu || !holder.portfolio->range.contains(run.problem)) continue;
    for (const Portfolio::Clause& clause : holder.portfolio->rule) configs.insert(clause.config);
  }
  return configs;
}

HeaderTable table_of(const ExportSource& source, const Winners& winners, std::optional<double> within) {
  HeaderTable table{.portfolio_runs = portfolio_runs_for(source, winners)};
  std::vector<std::vector<Finalist>> rankings;
  std::set<Config> in_portfolios;
  for (const LayeredWinner* winner : winners) {
    const Run& run = winner->run;
    const Store* store = &source.stores()[winner->layer];
    const std::vector<RankedConfig> ranked = store->ranking(run.id);
    std::vector<Finalist> ranking(ranked.begin(), ranked.end());
    const std::set<Config> members = portfolio_configs(table, run);
    // The winners of a range's sizes are left out unless its rule uses them, so that the table stays small.
    std::erase_if(ranking, [&](const Finalist& each) {
      return winner->failures_above.contains(each.config) ||
             (run.sampled && !members.empty() && !members.contains(each.config));
    });
    for (const Finalist& each : ranking) {
      if (members.contains(each.config)) in_portfolios.insert(each.config);
    }
    if (ranking.empty()) continue;
    const Spec* spec = source.rules_of({run, store});
    table.entries.push_back({.run = run, .spec = spec});
    for (Finalist& each : ranking) each.config = completed_if_possible(spec, each.config);
    // A loss is measured in time, so a winner by energy has no substitutes.
    if (run.objective != Objective::Time) ranking.resize(1);
    rankings.push_back(std::move(ranking));
  }
  std::ranges::set_union(config_subset(rankings, within), in_portfolios, std::back_inserter(table.configs),
                         std::less{});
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
    if (portfolio_configs(table, table.entries[i].run).empty())
      choices.resize(std::min(choices.size(), max_choices_per_entry));
  }
  return table;
}

using RecordsBySignature = std::map<std::vector<std::string>, std::vector<RunRecord>>;

/// Returns the failures that keep lookup from using a finalist, with the selected runs that met them.
RecordsBySignature blocking_records(const ExportSource& source) {
  const std::set<std::string_view> ids = selected_ids(source);
  RecordsBySignature records;
  for (const Store& store : source.stores()) {
    for (RunRecord& record : store.blocking_records()) {
      if (ids.contains(record.run.id)) records[signature_of(record.run)].push_back(std::move(record));
    }
  }
  return records;
}

/// Lists where the table's configurations fail. `records` are all that have the table's signature.
void add_failures(HeaderTable& table, std::span<const RunRecord> records) {
  const HeaderEntry& like = table.entries.front();
  // A configuration is listed once for a key, and not at all if it is a choice there.
  std::set<std::pair<TuningKey, Config>> settled;
  for (const HeaderEntry& entry : table.entries) {
    for (const Finalist& choice : entry.choices) settled.emplace(key_of(entry.run), choice.config);
  }
  for (const RunRecord& record : records) {
    if (record.run.fingerprint != like.run.fingerprint) continue;
    for (const Result& failure : record.results) {
      Config config = completed_if_possible(like.spec, failure.config);
      if (std::binary_search(table.configs.begin(), table.configs.end(), config) &&
          settled.emplace(key_of(record.run), config).second) {
        table.failures.emplace_back(record.run, std::move(config));
      }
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
  RecordsBySignature failures = blocking_records(source);
  std::vector<HeaderTable> tables;
  for (const auto& [signature, group] : by_signature) {
    HeaderTable table = table_of(source, group, within);
    if (table.entries.empty()) continue;
    add_failures(table, failures[signature]);
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace warptune
