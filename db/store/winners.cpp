#include "db/store/winners.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "db/model/winner_rule.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

constexpr std::string_view has_key = "(kernel, gpu, arch, sm_count, problem) = (?, ?, ?, ?, ?)";

Query& with_key(Query& query, const TuningKey& key) {
  return query.with(key.kernel, key.gpu.name, key.gpu.arch, key.gpu.sm_count, to_text(key.problem));
}

/// Reads the input of decide_winners for the runs of one key that `include`, if given, accepts.
std::vector<RunOutcome> read_outcomes(Connection& connection, const TuningKey& key,
                                      const std::function<bool(const Run&)>& include = nullptr) {
  Query runs(connection,
             fmt::format("SELECT id, {} FROM runs WHERE {} ORDER BY started_ms, uid", run_columns, has_key));
  Query finalists(
      connection,
      "SELECT rank, config, median_us, low_us, high_us, samples, energy_j, eligible FROM finalists "
      "WHERE run = ? ORDER BY rank");
  Query failures(
      connection,
      fmt::format("SELECT config FROM results INDEXED BY failures WHERE run = ? AND {}", is_at_fault));
  std::vector<RunOutcome> outcomes;
  for (with_key(runs, key); runs.next();) {
    const RunRowId row = runs.integer();
    RunOutcome outcome{read_run(runs)};
    if (include && !include(outcome.run)) continue;
    if (!outcomes.empty() && outcome.run.started_ms < outcomes.back().run.started_ms)
      connection.damaged("its index of runs is wrong");
    for (finalists.with(row); finalists.next();) {
      outcome.finalists.push_back({finalists.integer(), std::string(finalists.text()), read_timing(finalists),
                                   finalists.real(), finalists.flag()});
    }
    for (failures.with(row); failures.next();) outcome.failures.emplace_back(failures.text());
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

/// Returns the winner among `outcomes` that has this cache mode and objective.
std::optional<CurrentWinner> read_winner(Connection& connection, std::span<const RunOutcome> outcomes,
                                         CacheMode cache, Objective objective) {
  const WinnerDecision decision = decide_winners(outcomes);
  for (const std::size_t i : decision.winning_runs) {
    CurrentWinner winner{outcomes[i].run};
    if (winner.run.cache != cache || winner.run.objective != objective) continue;
    const std::vector<Finalist> all = read_finalists(connection, winner.run.id, "TRUE");
    for (const FinalistTime* finalist : decision.eligible[i])
      winner.finalists.push_back(all.at(static_cast<std::size_t>(finalist - outcomes[i].finalists.data())));
    winner.finalists.front().tie = false;
    return winner;
  }
  return std::nullopt;
}

}  // namespace

void update_winners(Connection& connection, const TuningKey& key) {
  const std::vector<RunOutcome> outcomes = read_outcomes(connection, key);
  const WinnerDecision decision = decide_winners(outcomes);
  const std::string finalist_row = fmt::format("WHERE run = {} AND rank = ?", row_of_run_id);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    for (const FinalistTime& each : outcomes[i].finalists) {
      if (!each.eligible || std::ranges::count(decision.eligible[i], &each) != 0) continue;
      execute_with(connection, "UPDATE finalists SET eligible = 0 " + finalist_row, outcomes[i].run.id,
                   each.rank);
    }
  }
  Query clear(connection,
              fmt::format("DELETE FROM winners WHERE run IN (SELECT id FROM runs WHERE {})", has_key));
  with_key(clear, key).run();
  const std::string insert =
      fmt::format("INSERT INTO winners SELECT run, {} FROM finalists ", winner_columns);
  for (const std::size_t i : decision.winning_runs)
    execute_with(connection, insert + finalist_row, outcomes[i].run.id, decision.eligible[i].front()->rank);
}

void update_all_winners(Connection& connection) {
  Query rows(connection, fmt::format("SELECT {} FROM runs GROUP BY {}", run_columns, key_columns));
  while (rows.next()) update_winners(connection, key_of(read_run(rows)));
}

bool is_eligible_finalist(Connection& connection, const std::string& run_id, std::string_view config_json) {
  const std::string sql = fmt::format(
      "SELECT 1 FROM {} CROSS JOIN finalists f ON f.run = s.id WHERE f.config = ?2 AND f.eligible",
      runs_with_same_key);
  return has_row(connection, sql, run_id, config_json);
}

std::optional<CurrentWinner> Store::current_winner(const TuningKey& key, CacheMode cache,
                                                   Objective objective) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  return read_winner(*connection_, read_outcomes(*connection_, key), cache, objective);
}

std::optional<CurrentWinner> Store::winner_for(const Run& like) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  const auto same_version = [&](const Run& run) {
    return run.fingerprint == like.fingerprint && run.origin == like.origin;
  };
  return read_winner(*connection_, read_outcomes(*connection_, key_of(like), same_version), like.cache,
                     like.objective);
}

std::vector<CurrentWinner> Store::replaced_winners(const std::string& kernel,
                                                   const std::string& fingerprint) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  const std::string one_run_per_slot = fmt::format(
      "SELECT {} FROM runs WHERE id IN (SELECT id FROM runs LEFT JOIN winners ON run = id WHERE kernel = ?1 "
      "GROUP BY {}, cache, objective "
      "HAVING max(fingerprint = ?2) AND max(run IS NOT NULL AND fingerprint <> ?2))",
      run_columns, key_columns);
  const auto same_version = [&](const Run& run) { return run.fingerprint == fingerprint; };
  std::vector<CurrentWinner> winners;
  for (const Run& slot : read_rows(*connection_, one_run_per_slot, read_run, kernel, fingerprint)) {
    const std::vector<RunOutcome> outcomes = read_outcomes(*connection_, key_of(slot), same_version);
    if (std::optional<CurrentWinner> winner = read_winner(*connection_, outcomes, slot.cache, slot.objective))
      winners.push_back(std::move(*winner));
  }
  return winners;
}

std::optional<CurrentWinner> Store::winner_among(const Run& like,
                                                 const std::function<bool(const Run&)>& include) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  std::vector<RunOutcome> outcomes = read_outcomes(*connection_, key_of(like), include);
  // A finalist may have been withdrawn by a run that is now left out.
  for (RunOutcome& outcome : outcomes) {
    for (FinalistTime& finalist : outcome.finalists) finalist.eligible = true;
  }
  return read_winner(*connection_, outcomes, like.cache, like.objective);
}

double ceiling_gbps(const Run& run, std::span<const CurrentWinner> current_winners) {
  std::pair<double, double> bytes_and_gbps{0, 0};
  for (const auto& [other, finalists] : current_winners) {
    const bool applies = other.ceiling && other.gpu == run.gpu && other.traffic == run.traffic &&
                         other.origin == run.origin && other.objective == Objective::Time;
    if (!applies || finalists.empty() || !finalists.front().timing.valid()) continue;
    bytes_and_gbps = std::max(bytes_and_gbps,
                              std::pair(other.bytes, gbps(other.bytes, finalists.front().timing.median_us)));
  }
  return bytes_and_gbps.second > 0 ? bytes_and_gbps.second : run.copy_gbps;
}

}  // namespace warptune
