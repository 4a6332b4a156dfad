#include "db/store/winners.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "db/model/timing_thresholds.hpp"

namespace warptune {
namespace {

struct Finals {
  RunRowId key = 0;
  Run run;
  std::map<std::string, Timing> timings;    ///< Of all finalists, by configuration.
  std::optional<std::int64_t> winner_rank;  ///< Of the first eligible finalist.
  std::string winner;
  Timing timing;
  double energy_j = 0;
};

int trust_in(Origin origin) {
  switch (origin) {
    case Origin::Measured:
      return 3;
    case Origin::Imported:
      return 2;
    case Origin::Emulated:
      return 1;
    case Origin::Replayed:
      break;
  }
  return 0;
}

/// How many times as long the later finals took over the finalists that both have, such as the default.
double pace_of(const Finals& later, const Finals& earlier) {
  std::vector<double> ratios;
  for (const auto& [config, timing] : later.timings) {
    const auto before = earlier.timings.find(config);
    if (before != earlier.timings.end()) ratios.push_back(timing.median_us / before->second.median_us);
  }
  const Timing pace = summarize(ratios);
  return pace.valid() ? pace.median_us : 1;
}

bool displaces(const Finals& later, const Finals& earlier) {
  const Run& a = later.run;
  const Run& b = earlier.run;
  if (a.origin != b.origin) return trust_in(a.origin) > trust_in(b.origin);
  if (a.fingerprint != b.fingerprint) return true;
  if (a.caveats.unverified != b.caveats.unverified) return b.caveats.unverified;

  if (a.origin == Origin::Imported) return later.timing.median_us < earlier.timing.median_us;
  // Finals that timed the earlier winner again have judged it side by side.
  if (later.timings.contains(earlier.winner)) return true;
  if (a.objective == Objective::Energy)
    return later.energy_j <= earlier.energy_j * (1 + timing_thresholds.between_cards_margin);
  // Runs that never met may be from two machines, and a faster machine does not make a better winner.
  const Timing to_beat = scaled(earlier.timing, std::min(pace_of(later, earlier), 1.0));
  return compare(to_beat, later.timing, timing_thresholds.between_cards_margin) != Verdict::Faster;
}

/// Reads a run's finals, and disqualifies those of its finalists that are among `failed`.
void judge_finalists(Connection& connection, Finals& finals, const std::set<std::string>& failed) {
  std::vector<std::int64_t> disqualified;
  Query rows(connection,
             "SELECT rank, config, median_us, low_us, high_us, samples, energy_j, eligible FROM finalists "
             "WHERE run = ? ORDER BY rank");
  for (rows.with(finals.key); rows.next();) {
    const std::int64_t rank = rows.integer();
    const std::string config(rows.text());
    const Timing timing = read_timing(rows);
    finals.timings.emplace(config, timing);
    const double energy_j = rows.real();
    if (!rows.flag()) continue;
    if (failed.contains(config)) {
      disqualified.push_back(rank);
    } else if (!finals.winner_rank) {
      finals.winner_rank = rank;
      finals.winner = config;
      finals.timing = timing;
      finals.energy_j = energy_j;
    }
  }
  for (const std::int64_t rank : disqualified) {
    Query(connection, "UPDATE finalists SET eligible = 0 WHERE run = ? AND rank = ?")
        .with(finals.key, rank)
        .run();
  }
}

std::vector<Finals> finals_latest_first(Connection& connection, RunRowId run) {
  std::vector<Finals> all;
  Query runs(connection, fmt::format("SELECT id, {} FROM runs WHERE id IN (SELECT s.id FROM {}) "
                                     "ORDER BY started_ms DESC, uid DESC",
                                     run_columns, runs_with_same_key));
  for (runs.with(run); runs.next();) all.push_back({runs.integer(), read_run(runs)});

  std::map<std::pair<Origin, std::string>, std::set<std::string>> failed_since;
  Query failures(connection,
                 "SELECT config FROM results INDEXED BY failures WHERE run = ? AND status <> 'ok'");
  for (Finals& finals : all) {
    std::set<std::string>& failed = failed_since[{finals.run.origin, finals.run.fingerprint}];
    for (failures.with(finals.key); failures.next();) failed.emplace(failures.text());
    judge_finalists(connection, finals, failed);
  }
  return all;
}

}  // namespace

void update_winners(Connection& connection, RunRowId run) {
  std::vector<Finals> all = finals_latest_first(connection, run);
  std::ranges::reverse(all);
  std::map<std::pair<CacheMode, Objective>, const Finals*> standing;
  std::map<std::tuple<CacheMode, Objective, std::string>, const Finals*> best_of_code;
  for (const Finals& finals : all) {
    if (!finals.winner_rank) continue;
    // Code that comes back, as when an edit is undone, finds its old winner again.
    const Finals*& best = best_of_code[{finals.run.cache, finals.run.objective, finals.run.fingerprint}];
    if (best == nullptr || displaces(finals, *best)) best = &finals;
    const Finals*& holder = standing[{finals.run.cache, finals.run.objective}];
    if (holder == nullptr || displaces(finals, *holder)) holder = best;
  }
  Query(connection, fmt::format("DELETE FROM winners WHERE run IN (SELECT s.id FROM {})", runs_with_same_key))
      .with(run)
      .run();
  for (const auto& [mode, finals] : standing) {
    Query(connection,
          "INSERT INTO winners SELECT run, config, median_us, low_us, high_us, samples, energy_j "
          "FROM finalists WHERE run = ? AND rank = ?")
        .with(finals->key, *finals->winner_rank)
        .run();
  }
}

void update_all_winners(Connection& connection) {
  std::vector<RunRowId> subjects;
  for (Query rows(connection, "SELECT min(id) FROM runs GROUP BY kernel, gpu, arch, sm_count, problem");
       rows.next();)
    subjects.push_back(rows.integer());
  for (const RunRowId run : subjects) update_winners(connection, run);
}

bool is_eligible_finalist(Connection& connection, RunRowId run, std::string_view config_json) {
  return Query(connection, fmt::format("SELECT 1 FROM {} CROSS JOIN finalists f ON f.run = s.id "
                                       "WHERE f.config = ?2 AND f.eligible",
                                       runs_with_same_key))
      .with(run, config_json)
      .next();
}

}  // namespace warptune
