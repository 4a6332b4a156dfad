#include <fmt/core.h>

#include <limits>

#include "db/store/rows.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

/// An SQL condition on a row `f` of `finalists`: it has failed since, and its version has a current winner.
/// Such a row is kept with its failure. Otherwise merging an older copy of its run would let it win again.
constexpr std::string_view is_withdrawn =
    "(NOT f.eligible AND f.median_us > 0 AND EXISTS (SELECT 1 FROM runs a CROSS JOIN runs b "
    "USING (kernel, gpu, arch, sm_count, problem, fingerprint) "
    "CROSS JOIN winners w ON w.run = b.id WHERE a.id = f.run))";

/// Returns an SQL condition on a row of `results`: it is the failure of a withdrawn finalist, or of a current
/// finalist of another size. Without the latter, lookup would use that finalist for the size at which it
/// fails.
std::string is_blocking_failure() {
  return fmt::format(
      "({} AND EXISTS (SELECT 1 FROM runs r CROSS JOIN runs s "
      "USING (kernel, gpu, arch, sm_count, fingerprint) CROSS JOIN finalists f ON f.run = s.id "
      "WHERE r.id = results.run AND (s.problem = r.problem OR s.id IN (SELECT run FROM winners)) "
      "AND f.config = results.config AND (s.problem <> r.problem OR {})))",
      is_at_fault, is_withdrawn);
}

/// Adds dropped results to the count of the run that holds the winner, because `run` itself may be deleted.
void note_dropped(Connection& connection, RunRowId run, std::int64_t results) {
  execute_with(connection,
               fmt::format("UPDATE runs SET dropped = dropped + ?2 WHERE id IN (SELECT s.id FROM {} "
                           "CROSS JOIN winners w ON w.run = s.id WHERE (s.fingerprint, s.cache, "
                           "s.objective, s.origin) = (r.fingerprint, r.cache, r.objective, r.origin))",
                           runs_with_same_key),
               run_at(connection, run).id, results);
}

/// Returns the runs that are too old or of a replaced version. An undated import is never too old.
std::vector<RunRowId> prunable_runs(Connection& connection, std::int64_t before_ms) {
  constexpr std::string_view sql =
      "SELECT id FROM runs r WHERE (started_ms < ? AND started_ms <> 0) OR EXISTS (SELECT 1 FROM runs s "
      "JOIN winners ON run = s.id WHERE (s.kernel, s.gpu, s.arch, s.sm_count, s.problem, s.cache, "
      "s.objective, s.origin) = (r.kernel, r.gpu, r.arch, r.sm_count, r.problem, r.cache, r.objective, "
      "r.origin) AND s.started_ms > r.started_ms AND s.fingerprint <> r.fingerprint)";
  return read_rows(connection, sql, std::mem_fn(&Query::integer), before_ms);
}

}  // namespace

PruneCounts Store::prune(std::optional<std::int64_t> before_ms, bool dry_run) {
  PruneCounts pruned;
  {
    CheckedTransaction transaction(*connection_, dry_run ? Connection::Mode::Read : Connection::Mode::Write);
    for (const RunRowId run :
         prunable_runs(*connection_, before_ms.value_or(std::numeric_limits<std::int64_t>::min()))) {
      Query count(*connection_,
                  fmt::format("SELECT count(*), coalesce(sum({}), 0) FROM results WHERE run = ?",
                              is_blocking_failure()));
      count.with(run).next();
      const std::int64_t results = count.integer();
      const std::int64_t kept_results = count.integer();
      const bool has_winner = has_row(*connection_, "SELECT 1 FROM winners WHERE run = ?", run);
      const bool stays =
          has_winner || kept_results != 0 ||
          has_row(*connection_, fmt::format("SELECT 1 FROM finalists f WHERE run = ? AND {}", is_withdrawn),
                  run);
      pruned.results += results - kept_results;
      if (!stays) ++pruned.runs;
      if (dry_run) continue;

      execute_with(*connection_,
                   fmt::format("DELETE FROM results WHERE run = ? AND NOT {}", is_blocking_failure()), run);
      note_dropped(*connection_, run, results - kept_results);
      execute_with(*connection_,
                   fmt::format("DELETE FROM finalists AS f WHERE run = ? AND NOT ? AND NOT {}", is_withdrawn),
                   run, has_winner);
      if (!stays) execute_with(*connection_, "DELETE FROM runs WHERE id = ?", run);
    }
    if (dry_run) return pruned;
    connection_->execute(
        "DELETE FROM specs WHERE (kernel, fingerprint) NOT IN (SELECT kernel, fingerprint FROM runs)");
    transaction.commit();
  }
  if (query_integer(*connection_, "PRAGMA freelist_count") > 0) connection_->execute("VACUUM");
  return pruned;
}

std::vector<Result> Store::blocking_failures(const std::string& run_id) const {
  const std::string sql = fmt::format("SELECT {} FROM results WHERE run = {} AND {} ORDER BY position",
                                      result_columns, row_of_run_id, is_blocking_failure());
  return read_rows(*connection_, sql, read_result, run_id);
}

std::vector<Finalist> Store::withdrawn_finalists(const std::string& run_id) const {
  return read_finalists(*connection_, run_id, is_withdrawn);
}

}  // namespace warptune
