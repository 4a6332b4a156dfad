#include <fmt/core.h>

#include <limits>

#include "db/store/rows.hpp"
#include "db/store/store_state.hpp"

namespace warptune {
namespace {

/// True for a row `f` of `finalists` that has failed since, where a winner of the same code stands. It is
/// kept with its failure, or merging an older copy of its run would let it win again.
constexpr std::string_view is_withdrawn =
    "(NOT f.eligible AND f.median_us > 0 AND EXISTS (SELECT 1 FROM runs a CROSS JOIN runs b ON a.id = f.run "
    "AND "
    "(b.kernel, b.gpu, b.arch, b.sm_count, b.problem, b.fingerprint) = (a.kernel, a.gpu, a.arch, a.sm_count, "
    "a.problem, a.fingerprint) CROSS JOIN winners w ON w.run = b.id))";

/// True for a row of `results` that is such a failure, or says that a standing finalist fails at another
/// size, where lookup would otherwise serve it as the nearest one.
std::string is_blocking_failure() {
  return fmt::format(
      "(status <> 'ok' AND EXISTS (SELECT 1 FROM runs r CROSS JOIN runs s ON r.id = results.run AND "
      "(s.kernel, s.gpu, s.arch, s.sm_count, s.fingerprint) = (r.kernel, r.gpu, r.arch, r.sm_count, "
      "r.fingerprint) "
      "AND (s.problem = r.problem OR s.id IN (SELECT run FROM winners)) CROSS JOIN finalists f ON "
      "f.run = s.id AND f.config = results.config WHERE s.problem <> r.problem OR {}))",
      is_withdrawn);
}

/// The run may go altogether, so the one whose winner stands for it keeps the count.
void note_dropped(Connection& connection, RunRowId run, std::int64_t results) {
  Query(connection, fmt::format("UPDATE runs SET dropped = dropped + ?2 WHERE id IN (SELECT s.id FROM {} "
                                "CROSS JOIN winners w ON w.run = s.id WHERE (s.fingerprint, s.cache, "
                                "s.objective, s.origin) = (r.fingerprint, r.cache, r.objective, r.origin))",
                                runs_with_same_key))
      .with(run, results)
      .run();
}

/// A run without a date, as some imports are, is never too old.
std::vector<RunRowId> prunable_runs(Connection& connection, std::int64_t before_ms) {
  Query rows(
      connection,
      "SELECT id FROM runs r WHERE (started_ms < ? AND started_ms <> 0) OR EXISTS (SELECT 1 FROM runs s JOIN "
      "winners ON "
      "run = s.id WHERE (s.kernel, s.gpu, s.arch, s.sm_count, s.problem, s.cache, s.objective, s.origin) "
      "= (r.kernel, r.gpu, r.arch, r.sm_count, r.problem, r.cache, r.objective, r.origin) "
      "AND s.started_ms > r.started_ms AND s.fingerprint <> r.fingerprint)");
  std::vector<RunRowId> runs;
  for (rows.with(before_ms); rows.next();) runs.push_back(rows.integer());
  return runs;
}

}  // namespace

PruneCounts Store::prune(std::optional<std::int64_t> before_ms, bool dry_run) {
  Connection& connection = state_->connection;
  PruneCounts pruned;
  {
    CheckedTransaction transaction(connection, dry_run ? Connection::Mode::Read : Connection::Mode::Write);
    for (const RunRowId run :
         prunable_runs(connection, before_ms.value_or(std::numeric_limits<std::int64_t>::min()))) {
      Query count(connection, fmt::format("SELECT count(*), coalesce(sum({}), 0) FROM results WHERE run = ?",
                                          is_blocking_failure()));
      count.with(run).next();
      const std::int64_t results = count.integer();
      const std::int64_t kept_results = count.integer();
      const bool has_winner = Query(connection, "SELECT 1 FROM winners WHERE run = ?").with(run).next();
      const bool stays =
          has_winner || kept_results != 0 ||
          Query(connection, fmt::format("SELECT 1 FROM finalists f WHERE run = ? AND {}", is_withdrawn))
              .with(run)
              .next();
      pruned.results += results - kept_results;
      if (!stays) ++pruned.runs;
      if (dry_run) continue;

      Query(connection, fmt::format("DELETE FROM results WHERE run = ? AND NOT {}", is_blocking_failure()))
          .with(run)
          .run();
      note_dropped(connection, run, results - kept_results);
      Query(connection,
            fmt::format("DELETE FROM finalists AS f WHERE run = ? AND NOT ? AND NOT {}", is_withdrawn))
          .with(run, has_winner)
          .run();
      if (!stays) Query(connection, "DELETE FROM runs WHERE id = ?").with(run).run();
    }
    if (dry_run) return pruned;
    connection.execute(
        "DELETE FROM specs WHERE (kernel, fingerprint) NOT IN (SELECT kernel, fingerprint FROM runs)");
    transaction.commit();
  }
  if (query_integer(connection, "PRAGMA freelist_count") > 0) connection.execute("VACUUM");
  return pruned;
}

std::vector<Result> Store::blocking_failures(const std::string& run_id) const {
  Connection& connection = state_->connection;
  const CheckedTransaction reading(connection, Connection::Mode::Read);
  Query rows(connection, fmt::format("SELECT {} FROM results WHERE run = ? AND {} ORDER BY position",
                                     result_columns, is_blocking_failure()));
  std::vector<Result> found;
  for (rows.with(find_run(connection, run_id).value_or(0)); rows.next();) found.push_back(read_result(rows));
  return found;
}

std::vector<Finalist> Store::withdrawn_finalists(const std::string& run_id) const {
  Connection& connection = state_->connection;
  const CheckedTransaction reading(connection, Connection::Mode::Read);
  Query rows(connection, fmt::format("SELECT {} FROM finalists f WHERE run = ? AND {} ORDER BY rank",
                                     finalist_columns, is_withdrawn));
  std::vector<Finalist> found;
  for (rows.with(find_run(connection, run_id).value_or(0)); rows.next();)
    found.push_back(read_finalist(rows));
  return found;
}

}  // namespace warptune
