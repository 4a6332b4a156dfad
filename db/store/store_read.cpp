#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_set>

#include "db/store/rows.hpp"
#include "db/store/spec_rows.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

constexpr auto reading_mode = Connection::Mode::Read;

std::string of_kernel(const std::string& kernel) { return kernel.empty() ? "?1 = ''" : "kernel = ?1"; }

std::optional<StoredSpec> read_checked_spec(Connection& connection, const std::string& kernel,
                                            const std::string& fingerprint, bool with_files) {
  const CheckedTransaction reading(connection, reading_mode);
  std::optional<StoredSpec> spec = read_spec_row(connection, kernel, fingerprint, with_files);
  constexpr std::string_view measured_runs =
      "SELECT 1 FROM runs WHERE kernel = ? AND fingerprint = ? AND origin IN ('measured', 'emulated')";
  if (!spec && with_files && !fingerprint.empty() && has_row(connection, measured_runs, kernel, fingerprint))
    connection.damaged(fmt::format("it has measured results of {}, but not their spec", kernel));
  return spec;
}

}  // namespace

std::unique_ptr<Transaction> Store::lock_for_reading() const {
  auto reading = std::make_unique<Transaction>(*connection_, reading_mode);
  check_not_newer(*connection_, migrations());
  return reading;
}

std::int64_t Store::data_version() const {
  const Transaction reading(*connection_, reading_mode);
  return query_integer(*connection_, "PRAGMA data_version");
}

std::vector<std::string> Store::kernel_names() const {
  return read_rows(*connection_, "SELECT DISTINCT kernel FROM runs",
                   [](Query& row) { return std::string(row.text()); });
}

std::vector<Run> Store::runs(const std::string& kernel) const {
  const std::string sql =
      fmt::format("SELECT {} FROM runs WHERE {} ORDER BY started_ms, uid", run_columns, of_kernel(kernel));
  return read_rows(*connection_, sql, read_run, kernel);
}

std::vector<Run> Store::portfolio_runs() const {
  const std::string sql = fmt::format(
      "SELECT {} FROM runs WHERE portfolio IS NOT NULL ORDER BY started_ms DESC, uid DESC", run_columns);
  std::vector<Run> latest;
  std::set<std::tuple<TuningKey, Problem, std::string, Origin, CacheMode>> ranges;
  for (Run& run : read_rows(*connection_, sql, read_run)) {
    const auto& [low, high] = run.portfolio.value().range;
    if (ranges.emplace(TuningKey{run.kernel, run.gpu, low}, high, run.fingerprint, run.origin, run.cache)
            .second)
      latest.push_back(std::move(run));
  }
  return latest;
}

std::vector<Run> Store::failing_runs() const {
  const std::string sql = fmt::format(
      "SELECT {}, max(started_ms) FROM runs WHERE id NOT IN (SELECT run FROM winners) AND EXISTS "
      "(SELECT 1 FROM results INDEXED BY failures WHERE run = id AND {}) "
      "GROUP BY {}, fingerprint, origin",
      run_columns, is_at_fault, key_columns);
  return read_rows(*connection_, sql, read_run);
}

void Store::for_each_result(const std::string& run_id,
                            const std::function<void(const Result&)>& visit) const {
  // Results are read a page at a time, so that a slow visitor does not block writers.
  constexpr std::size_t page_rows = 2048;
  const std::string sql = fmt::format(
      "SELECT position, {} FROM results WHERE run = {} AND position > ? "
      "ORDER BY position LIMIT {}",
      result_columns, row_of_run_id, page_rows);
  std::int64_t last = -1;
  const auto read_next = [&](Query& row) {
    const std::int64_t before = std::exchange(last, row.integer());
    if (last <= before) connection_->damaged("its results are out of order");
    return read_result(row);
  };
  while (true) {
    const std::vector<Result> page = read_rows(*connection_, sql, read_next, run_id, last);
    for (const Result& result : page) visit(result);
    if (page.size() < page_rows) return;
  }
}

std::vector<Finalist> Store::finalists(const std::string& run_id) const {
  return read_finalists(*connection_, run_id, "TRUE");
}

RunRecord Store::record(const Run& run) const {
  RunRecord whole{.run = run, .finalists = finalists(run.id)};
  for_each_result(run.id, [&](const Result& result) { whole.results.push_back(result); });
  return whole;
}

std::vector<CurrentWinner> Store::current_winners(const std::string& kernel) const {
  const std::string sql =
      fmt::format("SELECT {} FROM runs JOIN winners ON run = id WHERE {} ORDER BY started_ms, uid",
                  run_columns, of_kernel(kernel));
  const auto read_with_finalists = [&](Query& row) {
    Run run = read_run(row);
    std::vector<Finalist> finalists = read_finalists(*connection_, run.id, "eligible");
    if (finalists.empty() || !finalists.front().timing.valid()) connection_->damaged("a winner has no time");
    finalists.front().tie = false;
    return CurrentWinner{std::move(run), std::move(finalists)};
  };
  return read_rows(*connection_, sql, read_with_finalists, kernel);
}

void Store::for_each_winner(const std::function<void(WinnerRow&&)>& visit) const {
  const CheckedTransaction reading(*connection_, reading_mode);
  Query rows(*connection_, fmt::format("SELECT {}, {} FROM winners CROSS JOIN runs ON id = run", run_columns,
                                       winner_columns));
  while (rows.next()) {
    WinnerRow row{read_run(rows),       std::string(rows.text()), read_timing(rows),       rows.real(),
                  rows.optional_real(), rows.optional_real(),     read_checked_sizes(rows)};
    if (!row.timing.valid()) connection_->damaged("a winner has no time");
    visit(std::move(row));
  }
}

std::optional<StoredSpec> Store::spec(const std::string& kernel, const std::string& fingerprint) const {
  return read_checked_spec(*connection_, kernel, fingerprint, true);
}

std::optional<StoredSpec> Store::spec_rules(const std::string& kernel, const std::string& fingerprint) const {
  return read_checked_spec(*connection_, kernel, fingerprint, false);
}

std::vector<std::pair<std::string, std::string>> Store::spec_keys() const {
  return read_rows(
      *connection_,
      "SELECT kernel, fingerprint FROM specs s WHERE used_ms >= 0 OR NOT EXISTS (SELECT 1 FROM runs r "
      "CROSS JOIN winners ON run = id WHERE r.kernel = s.kernel) ORDER BY used_ms DESC, fingerprint",
      [](Query& row) { return std::pair{std::string(row.text()), std::string(row.text())}; });
}

std::map<TuningKey, KeySummary> Store::key_summaries() const {
  // With max(), SQLite takes the other columns from the row that has the maximum.
  const std::string latest_runs =
      fmt::format("SELECT {}, count(*), max(started_ms) FROM runs GROUP BY {}", run_columns, key_columns);
  const auto read_summary = [](Query& row) { return KeySummary{read_run(row), row.integer()}; };
  std::map<TuningKey, KeySummary> summaries;
  for (const KeySummary& summary : read_rows(*connection_, latest_runs, read_summary))
    summaries[key_of(summary.latest)] = summary;
  const std::string sql = fmt::format(
      "SELECT config, status <> 'ok' FROM {0} CROSS JOIN results ON run = s.id "
      "UNION ALL SELECT config, 0 FROM {0} CROSS JOIN finalists ON run = s.id",
      runs_with_same_key);
  for (auto& [key, summary] : summaries) {
    const CheckedTransaction reading(*connection_, reading_mode);
    std::unordered_set<std::size_t> tried;
    std::unordered_set<std::size_t> failed;
    Query rows(*connection_, sql);
    for (rows.with(summary.latest.id); rows.next();) {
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
