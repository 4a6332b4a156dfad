#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "db/store/rows.hpp"
#include "db/store/store_state.hpp"

namespace warptune {
namespace {

constexpr auto reading_mode = Connection::Mode::Read;

std::string of_kernel(const std::string& kernel) { return kernel.empty() ? "?1 = ''" : "kernel = ?1"; }

std::vector<Run> read_runs(Query& rows) {
  std::vector<Run> runs;
  while (rows.next()) runs.push_back(read_run(rows));
  return runs;
}

std::optional<StoredSpec> read_spec(Connection& connection, const std::string& kernel,
                                    const std::string& fingerprint, std::string_view files) {
  const CheckedTransaction reading(connection, reading_mode);
  Query row(connection,
            fmt::format("SELECT rules, {} FROM specs WHERE kernel = ? AND fingerprint = ?", files));
  if (!row.with(kernel, fingerprint).next()) return std::nullopt;
  return StoredSpec{kernel, fingerprint, std::string(row.text()), std::string(row.text())};
}

}  // namespace

std::vector<Run> Store::runs(const std::string& kernel) const {
  const CheckedTransaction reading(state_->connection, reading_mode);
  Query rows(state_->connection, fmt::format("SELECT {} FROM runs WHERE {} ORDER BY started_ms, uid",
                                             run_columns, of_kernel(kernel)));
  return read_runs(rows.with(kernel));
}

std::vector<Run> Store::failing_runs() const {
  const CheckedTransaction reading(state_->connection, reading_mode);
  Query rows(state_->connection,
             fmt::format("SELECT {} FROM runs WHERE id NOT IN (SELECT run FROM winners) AND EXISTS "
                         "(SELECT 1 FROM results INDEXED BY failures WHERE run = id AND status <> 'ok')",
                         run_columns));
  return read_runs(rows);
}

void Store::for_each_result(const std::string& run_id,
                            const std::function<void(const Result&)>& visit) const {
  // A page at a time, so that a slow visitor does not keep writers out.
  constexpr std::size_t page_rows = 2048;
  Connection& connection = state_->connection;
  const std::string sql = fmt::format(
      "SELECT position, {} FROM results WHERE run = (SELECT id FROM runs WHERE uid = ?) AND position > ? "
      "ORDER BY position LIMIT {}",
      result_columns, page_rows);
  std::vector<Result> page;
  std::int64_t last = -1;
  do {
    page.clear();
    {
      const CheckedTransaction reading(connection, reading_mode);
      Query rows(connection, sql);
      for (rows.with(run_id, last); rows.next();) {
        const std::int64_t position = rows.integer();
        if (position <= last) connection.damaged("its results are out of order");
        last = position;
        page.push_back(read_result(rows));
      }
    }
    for (const Result& result : page) visit(result);
  } while (page.size() == page_rows);
}

std::vector<Finalist> Store::finalists(const std::string& run_id) const {
  const CheckedTransaction reading(state_->connection, reading_mode);
  const std::optional<RunRowId> run = find_run(state_->connection, run_id);
  return run ? read_finalists(state_->connection, *run, false) : std::vector<Finalist>{};
}

RunRecord Store::record(const Run& run) const {
  RunRecord whole{.run = run, .finalists = finalists(run.id)};
  for_each_result(run.id, [&](const Result& result) { whole.results.push_back(result); });
  return whole;
}

std::vector<CurrentWinner> Store::current_winners(const std::string& kernel) const {
  Connection& connection = state_->connection;
  const CheckedTransaction reading(connection, reading_mode);
  Query rows(connection,
             fmt::format("SELECT id, {} FROM runs JOIN winners ON run = id WHERE {} ORDER BY started_ms, uid",
                         run_columns, of_kernel(kernel)));
  std::vector<CurrentWinner> current_winners;
  for (rows.with(kernel); rows.next();) {
    std::vector<Finalist> finalists = read_finalists(connection, rows.integer(), true);
    if (finalists.empty() || !finalists.front().timing.valid()) connection.damaged("a winner has no time");
    finalists.front().tie = false;
    current_winners.push_back({read_run(rows), std::move(finalists)});
  }
  return current_winners;
}

void Store::for_each_winner(const std::function<void(WinnerRow&&)>& visit) const {
  Connection& connection = state_->connection;
  const CheckedTransaction reading(connection, reading_mode);
  Query rows(connection, fmt::format("SELECT {}, config, median_us, low_us, high_us, samples, energy_j "
                                     "FROM winners CROSS JOIN runs ON id = run",
                                     run_columns));
  while (rows.next()) {
    WinnerRow row{read_run(rows), std::string(rows.text()), read_timing(rows), rows.real()};
    if (!row.timing.valid()) connection.damaged("a winner has no time");
    visit(std::move(row));
  }
}

std::optional<StoredSpec> Store::spec(const std::string& kernel, const std::string& fingerprint) const {
  return read_spec(state_->connection, kernel, fingerprint, "files");
}

std::optional<StoredSpec> Store::spec_rules(const std::string& kernel, const std::string& fingerprint) const {
  return read_spec(state_->connection, kernel, fingerprint, "''");
}

std::vector<std::pair<std::string, std::string>> Store::spec_keys() const {
  const CheckedTransaction reading(state_->connection, reading_mode);
  Query rows(state_->connection, "SELECT kernel, fingerprint FROM specs ORDER BY used_ms DESC, fingerprint");
  std::vector<std::pair<std::string, std::string>> keys;
  while (rows.next()) {
    std::string kernel(rows.text());
    keys.emplace_back(std::move(kernel), rows.text());
  }
  return keys;
}

std::map<TuningKey, KeySummary> Store::key_summaries() const {
  Connection& connection = state_->connection;
  std::map<TuningKey, KeySummary> summaries;
  {
    const CheckedTransaction reading(connection, reading_mode);
    // Beside max(), SQLite takes the other columns from the row that has the maximum.
    Query rows(connection, fmt::format("SELECT {}, count(*), max(started_ms) FROM runs "
                                       "GROUP BY kernel, gpu, arch, sm_count, problem",
                                       run_columns));
    while (rows.next()) {
      const Run latest = read_run(rows);
      summaries[key_of(latest)] = {latest, rows.integer()};
    }
  }
  const std::string sql = fmt::format(
      "SELECT config, status <> 'ok' FROM {0} CROSS JOIN results ON run = s.id "
      "UNION ALL SELECT config, 0 FROM {0} CROSS JOIN finalists ON run = s.id",
      runs_with_same_key);
  for (auto& [key, summary] : summaries) {
    const CheckedTransaction reading(connection, reading_mode);
    std::unordered_set<std::size_t> tried;
    std::unordered_set<std::size_t> failed;
    Query rows(connection, sql);
    for (rows.with(find_run(connection, summary.latest.id).value_or(0)); rows.next();) {
      const std::size_t hash = std::hash<std::string_view>{}(rows.text());
      tried.insert(hash);
      if (rows.flag()) failed.insert(hash);
    }
    summary.candidates = std::ssize(tried);
    summary.failed = std::ssize(failed);
  }
  return summaries;
}

}  // namespace warptune
