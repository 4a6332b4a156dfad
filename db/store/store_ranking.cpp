#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "db/store/rows.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

struct RelatedRun {
  RunRowId row = 0;
  bool comparable = false;                     ///< It has the same cache mode and is no less verified.
  std::shared_ptr<const Run> other_toolchain;  ///< The run, if its driver or compiler differs.
};

/// Returns the runs with the same key, version and origin as the given one, latest first.
std::vector<RelatedRun> related_runs_of(Connection& connection, const std::string& run_id) {
  const std::string sql = fmt::format(
      "SELECT s.id, s.cache = r.cache AND (instr(r.caveats, 'unverified') OR "
      "NOT instr(s.caveats, 'unverified')), (s.driver, s.compiler) <> (r.driver, r.compiler) FROM {} "
      "WHERE s.fingerprint = r.fingerprint AND s.origin = r.origin ORDER BY s.started_ms DESC, s.uid DESC",
      runs_with_same_key);
  const auto read_related = [&](Query& row) {
    RelatedRun related{row.integer(), row.flag()};
    if (row.flag()) related.other_toolchain = std::make_shared<const Run>(run_at(connection, related.row));
    return related;
  };
  return read_rows(connection, sql, read_related, run_id);
}

/// A time that another driver or compiler gave for a configuration that is already ranked.
struct ToolchainOverlap {
  std::shared_ptr<const Run> run;
  std::size_t place = 0;
  double time_us = 0;
};

/// Scales the times of other toolchains, latest first. Each factor comes from the configurations that the
/// toolchain shares with the entries that are already scaled.
void scale_other_toolchains(std::vector<RankedConfig>& ranking,
                            const std::vector<ToolchainOverlap>& overlaps) {
  const auto toolchain = [](const Run& run) { return std::pair(run.driver, run.compiler); };
  std::set<std::pair<std::string, std::string>> done;
  for (const ToolchainOverlap& first : overlaps) {
    if (done.contains(toolchain(*first.run))) continue;
    std::vector<double> ratios;
    for (const ToolchainOverlap& overlap : overlaps) {
      const RankedConfig& entry = ranking[overlap.place];
      if (same_toolchain(*overlap.run, *first.run) &&
          (!entry.other_toolchain || done.contains(toolchain(*entry.other_toolchain)))) {
        ratios.push_back(entry.timing.median_us / overlap.time_us);
      }
    }
    done.insert(toolchain(*first.run));
    const Timing ratio = summarize(ratios);
    for (RankedConfig& entry : ranking) {
      if (!ratio.valid() || !entry.other_toolchain || !same_toolchain(*entry.other_toolchain, *first.run))
        continue;
      entry.scale = ratio.median_us;
      entry.timing = scaled(entry.timing, entry.scale);
    }
  }
}

}  // namespace

std::vector<RankedConfig> Store::ranking(const std::string& run_id) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);

  std::vector<RankedConfig> ranking;
  std::unordered_map<std::string, std::optional<std::size_t>> settled;  // The values are ranks.
  for (Finalist& finalist : read_finalists(*connection_, run_id, "eligible")) {
    if (!finalist.timing.valid()) continue;
    settled.emplace(to_json(finalist.config), ranking.size());
    ranking.push_back({std::move(finalist)});
  }
  const auto finalists = std::ssize(ranking);

  // The first row for a configuration decides. Failures come first, then the finals' more precise times.
  Query rows(
      *connection_,
      fmt::format("SELECT config, 0, 0, 0, 0, 0 FROM results INDEXED BY failures WHERE run = ?1 AND {} "
                  "UNION ALL SELECT config, eligible, median_us, low_us, high_us, samples FROM finalists "
                  "WHERE ?2 AND run = ?1 "
                  "UNION ALL SELECT config, 1, median_us, low_us, high_us, samples FROM results "
                  "WHERE ?2 AND run = ?1 AND status = 'ok'",
                  is_at_fault));
  std::vector<ToolchainOverlap> overlaps;
  for (const RelatedRun& related : related_runs_of(*connection_, run_id)) {
    for (rows.with(related.row, related.comparable); rows.next();) {
      const auto [entry, is_new] = settled.try_emplace(std::string(rows.text()));
      const Timing timing = rows.flag() ? read_timing(rows) : Timing{};
      if (!timing.valid()) continue;
      if (is_new) {
        entry->second = ranking.size();
        ranking.push_back(
            {{parse_stored_config(*connection_, entry->first), timing}, related.other_toolchain});
      } else if (entry->second && related.other_toolchain) {
        overlaps.push_back({related.other_toolchain, *entry->second, timing.median_us});
      }
    }
  }
  scale_other_toolchains(ranking, overlaps);
  std::stable_sort(ranking.begin() + finalists, ranking.end(), [](const Finalist& a, const Finalist& b) {
    return a.timing.median_us < b.timing.median_us;
  });
  return ranking;
}

std::vector<Config> Store::failures(const std::string& run_id) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);

  std::vector<Config> failures;
  std::unordered_set<std::string> settled;
  Query rows(*connection_, "SELECT config, status <> 'ok' FROM results WHERE run = ? AND NOT inconclusive");
  for (const RelatedRun& related : related_runs_of(*connection_, run_id)) {
    for (rows.with(related.row); rows.next();) {
      const auto [json, is_new] = settled.emplace(rows.text());
      if (is_new && rows.flag()) failures.push_back(parse_stored_config(*connection_, *json));
    }
  }
  return failures;
}

}  // namespace warptune
