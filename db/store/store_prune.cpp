#include <fmt/core.h>

#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "db/store/rows.hpp"
#include "db/store/spec_rows.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

/// The rows of one run that Store::blocking_records returns, in ascending order.
///
/// Without the failure of another size's finalist, lookup would use that finalist for the size at which it
/// fails. Without a withdrawn finalist and its failure, merging an older copy of its run would let it win
/// again.
struct BlockingRows {
  std::vector<std::int64_t> result_positions;
  std::vector<std::int64_t> finalist_ranks;
};

/// Says what a run measured. The texts are as the database has them.
struct RunSubject {
  static constexpr std::string_view columns = "kernel, gpu, arch, sm_count, fingerprint, problem";

  /// One version of a kernel on one GPU.
  using Version = std::tuple<std::string, std::string, std::int64_t, std::int64_t, std::string>;

  Version version;
  std::string size;

  static RunSubject read(Query& row) {
    return {Version{std::string(row.text()), std::string(row.text()), row.integer(), row.integer(),
                    std::string(row.text())},
            std::string(row.text())};
  }
};

/// What the finals of one version on one GPU say. Sizes and configurations are text.
struct FinalsOfVersion {
  std::set<std::string> sizes_with_winner;
  std::map<std::string, std::set<std::string>>
      sizes_by_finalist;                                    ///< Only for the finals of current winners.
  std::set<std::pair<std::string, std::string>> withdrawn;  ///< Pairs of a size and a configuration.

  bool is_blocked_by_failure(const std::string& size, const std::string& config) const {
    const auto sizes = sizes_by_finalist.find(config);
    const bool is_finalist_elsewhere =
        sizes != sizes_by_finalist.end() && sizes->second.size() > sizes->second.count(size);
    return is_finalist_elsewhere || withdrawn.contains({size, config});
  }
};

/// Reads each finalist and each failure once. Runs that have no blocking row are left out.
std::map<RunRowId, BlockingRows> blocking_rows(Connection& connection) {
  std::map<RunSubject::Version, FinalsOfVersion> finals;
  Query current(connection, fmt::format("SELECT {}, f.config FROM winners w CROSS JOIN runs ON id = w.run "
                                        "CROSS JOIN finalists f ON f.run = id",
                                        RunSubject::columns));
  while (current.next()) {
    const RunSubject subject = RunSubject::read(current);
    FinalsOfVersion& known = finals[subject.version];
    known.sizes_with_winner.insert(subject.size);
    known.sizes_by_finalist[std::string(current.text())].insert(subject.size);
  }

  std::map<RunRowId, BlockingRows> rows;
  Query ineligible(connection,
                   fmt::format("SELECT {}, config, run, rank FROM finalists CROSS JOIN runs ON id = run "
                               "WHERE NOT eligible AND median_us > 0 ORDER BY run, rank",
                               RunSubject::columns));
  while (ineligible.next()) {
    const RunSubject subject = RunSubject::read(ineligible);
    FinalsOfVersion& known = finals[subject.version];
    if (!known.sizes_with_winner.contains(subject.size)) continue;
    known.withdrawn.emplace(subject.size, ineligible.text());
    BlockingRows& of_run = rows[ineligible.integer()];
    of_run.finalist_ranks.push_back(ineligible.integer());
  }

  Query runs(connection, fmt::format("SELECT {}, id FROM runs", RunSubject::columns));
  Query failures(connection, fmt::format("SELECT config, position FROM results INDEXED BY failures "
                                         "WHERE run = ? AND {} ORDER BY position",
                                         is_at_fault));
  while (runs.next()) {
    const RunSubject subject = RunSubject::read(runs);
    const RunRowId run = runs.integer();
    const FinalsOfVersion& known = finals[subject.version];
    for (failures.with(run); failures.next();) {
      if (known.is_blocked_by_failure(subject.size, std::string(failures.text())))
        rows[run].result_positions.push_back(failures.integer());
    }
  }
  return rows;
}

struct PrunableRun {
  RunRowId row = 0;
  /// The run that holds the winner for the same key, version and modes. It may be this run.
  std::optional<RunRowId> winner;
  bool is_replaced = false;  ///< Whether a later version has the winner.
};

/// Returns the runs that are too old or of a replaced version. An undated import is never too old.
std::vector<PrunableRun> prunable_runs(Connection& connection, std::optional<std::int64_t> before_ms) {
  const auto setting_of = [](const Run& run) {
    return std::tuple(key_of(run), run.cache, run.objective, run.origin);
  };
  std::map<std::tuple<TuningKey, CacheMode, Objective, Origin>, std::pair<RunRowId, Run>> winners;
  for (Query rows(connection,
                  fmt::format("SELECT id, {} FROM winners CROSS JOIN runs ON id = run", run_columns));
       rows.next();) {
    const std::pair winner{rows.integer(), read_run(rows)};
    winners.emplace(setting_of(winner.second), winner);
  }

  std::vector<PrunableRun> prunable;
  for (Query rows(connection, fmt::format("SELECT id, {} FROM runs", run_columns)); rows.next();) {
    PrunableRun each{rows.integer()};
    const Run run = read_run(rows);
    if (const auto found = winners.find(setting_of(run)); found != winners.end()) {
      const auto& [row, winner] = found->second;
      if (winner.fingerprint == run.fingerprint) each.winner = row;
      each.is_replaced = !each.winner && winner.started_ms > run.started_ms;
    }
    if (each.is_replaced || (before_ms && run.started_ms < *before_ms && run.started_ms != 0))
      prunable.push_back(each);
  }
  return prunable;
}

/// Deletes a run's rows in `table`, except for those whose `column` has one of the ascending values in
/// `kept`.
void delete_all_but(Connection& connection, RunRowId run, std::string_view table, std::string_view column,
                    std::span<const std::int64_t> kept) {
  Query between(connection,
                fmt::format("DELETE FROM {0} WHERE run = ? AND {1} > ? AND {1} < ?", table, column));
  std::int64_t after = std::numeric_limits<std::int64_t>::min();
  for (const std::int64_t value : kept) between.with(run, std::exchange(after, value), value).run();
  between.with(run, after, std::numeric_limits<std::int64_t>::max()).run();
}

}  // namespace

PruneCounts Store::prune(std::optional<std::int64_t> before_ms, bool dry_run) {
  CheckedTransaction transaction(*connection_, dry_run ? Connection::Mode::Read : Connection::Mode::Write);
  std::map<RunRowId, BlockingRows> blocking = blocking_rows(*connection_);
  PruneCounts pruned;
  std::set<std::optional<RunRowId>> with_portfolio;
  for (const Run& run : portfolio_runs()) with_portfolio.insert(find_run(*connection_, run.id));
  for (const auto& [run, winner, is_replaced] : prunable_runs(*connection_, before_ms)) {
    const bool stays =
        winner == run || blocking.contains(run) || (with_portfolio.contains(run) && !is_replaced);
    const BlockingRows& kept = blocking[run];
    const std::int64_t dropped = count_results(*connection_, run) - std::ssize(kept.result_positions);
    pruned.results += dropped;
    if (!stays) ++pruned.runs;
    if (dry_run) continue;

    delete_all_but(*connection_, run, "results", "position", kept.result_positions);
    if (winner != run) delete_all_but(*connection_, run, "finalists", "rank", kept.finalist_ranks);
    // The winner's run keeps the count, because this run may be deleted.
    if (winner)
      execute_with(*connection_, "UPDATE runs SET dropped = dropped + ? WHERE id = ?", dropped, *winner);
    if (!stays) execute_with(*connection_, "DELETE FROM runs WHERE id = ?", run);
  }
  if (dry_run) return pruned;

  delete_unused_specs(*connection_);
  const bool has_unused_pages = query_integer(*connection_, "PRAGMA freelist_count") > 0;
  transaction.commit();
  if (has_unused_pages) connection_->shrink();
  return pruned;
}

std::vector<RunRecord> Store::blocking_records() const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  Query result(*connection_,
               fmt::format("SELECT {} FROM results WHERE run = ? AND position = ?", result_columns));
  Query finalist(*connection_,
                 fmt::format("SELECT {} FROM finalists WHERE run = ? AND rank = ?", finalist_columns));
  const auto row_at = [&](Query& query, RunRowId run, std::int64_t place) -> Query& {
    if (!query.with(run, place).next()) connection_->damaged("its results are out of order");
    return query;
  };
  std::vector<RunRecord> records;
  for (const auto& [run, rows] : blocking_rows(*connection_)) {
    RunRecord& record = records.emplace_back(RunRecord{run_at(*connection_, run)});
    for (const std::int64_t position : rows.result_positions)
      record.results.push_back(read_result(row_at(result, run, position)));
    for (const std::int64_t rank : rows.finalist_ranks)
      record.finalists.push_back(read_finalist(row_at(finalist, run, rank)));
  }
  return records;
}

}  // namespace warptune
