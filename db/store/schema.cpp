#include "db/store/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/store/spec_rows.hpp"
#include "db/store/winners.hpp"

namespace warptune {
namespace {

constexpr std::int64_t application_id = 0x57525054;  // "WRPT"

// Results are keyed by position, so adding one only appends. `winners` and `finalists.eligible` are derived
// from the other tables (see winners.hpp). `winners` repeats the columns of the winning finalist, so that
// lookup can read all winners in one scan.
constexpr std::string_view format_1 = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE,
  gpu TEXT NOT NULL, arch INTEGER NOT NULL, sm_count INTEGER NOT NULL,
  gpu_shared_bytes INTEGER NOT NULL, gpu_l2_bytes INTEGER NOT NULL,
  kernel TEXT NOT NULL, fingerprint TEXT NOT NULL, problem TEXT NOT NULL, origin TEXT NOT NULL,
  driver TEXT NOT NULL, compiler TEXT NOT NULL, cache TEXT NOT NULL, objective TEXT NOT NULL,
  strategy TEXT NOT NULL, seed INTEGER NOT NULL, started_ms INTEGER NOT NULL,
  bytes REAL NOT NULL, traffic TEXT NOT NULL, ceiling INTEGER NOT NULL, copy_gbps REAL NOT NULL,
  finished INTEGER NOT NULL, elapsed_s REAL NOT NULL, budget_s REAL NOT NULL, caveats TEXT NOT NULL,
  dropped INTEGER NOT NULL);
CREATE INDEX runs_by_subject ON runs (kernel, gpu, arch, sm_count, problem, started_ms, uid);
CREATE TABLE results (
  run INTEGER NOT NULL, position INTEGER NOT NULL, config TEXT NOT NULL, status TEXT NOT NULL,
  median_us REAL NOT NULL, low_us REAL NOT NULL, high_us REAL NOT NULL, samples INTEGER NOT NULL,
  message TEXT NOT NULL, registers INTEGER NOT NULL, spill_bytes INTEGER NOT NULL,
  shared_bytes INTEGER NOT NULL, occupancy REAL NOT NULL, memory_bytes INTEGER NOT NULL,
  compile_ms REAL NOT NULL, measure_ms REAL NOT NULL, at_s REAL NOT NULL,
  PRIMARY KEY (run, position)) WITHOUT ROWID;
CREATE INDEX failures ON results (run, config) WHERE status <> 'ok';
CREATE TABLE finalists (
  run INTEGER NOT NULL, rank INTEGER NOT NULL, config TEXT NOT NULL,
  median_us REAL NOT NULL, low_us REAL NOT NULL, high_us REAL NOT NULL, samples INTEGER NOT NULL,
  energy_j REAL NOT NULL, tie INTEGER NOT NULL, is_default INTEGER NOT NULL, eligible INTEGER NOT NULL,
  PRIMARY KEY (run, rank)) WITHOUT ROWID;
CREATE TABLE winners (
  run INTEGER PRIMARY KEY, config TEXT NOT NULL, median_us REAL NOT NULL, low_us REAL NOT NULL,
  high_us REAL NOT NULL, samples INTEGER NOT NULL, energy_j REAL NOT NULL);
CREATE TABLE specs (
  kernel TEXT NOT NULL, fingerprint TEXT NOT NULL, used_ms INTEGER NOT NULL,
  rules TEXT NOT NULL, files TEXT NOT NULL, PRIMARY KEY (kernel, fingerprint));
CREATE VIEW best_configs AS
  SELECT r.gpu, r.kernel, r.problem, w.config, w.median_us AS time_us, w.low_us, w.high_us,
    nullif(r.bytes, 0) / w.median_us / 1e3 AS gbps, nullif(w.energy_j, 0) AS energy_j,
    nullif(r.arch, 0) AS arch, nullif(r.sm_count, 0) AS sm_count, r.cache, r.objective, r.origin, r.caveats,
    r.driver, r.compiler, r.fingerprint, datetime(nullif(r.started_ms, 0) / 1000, 'unixepoch') AS tuned_at,
    r.uid AS run_id
  FROM winners w JOIN runs r ON r.id = w.run
  WHERE r.origin <> 'replayed';
)";

constexpr std::string_view format_2 = "ALTER TABLE runs ADD COLUMN checks TEXT NOT NULL DEFAULT '';";

// NULL stands for a value that is unknown. `checked_sizes`, `baselines`, `portfolio` and `profiles` are JSON.
// spec_rows.hpp describes `sources` and `file_hashes`. Lookup uses the times of a run from `before_format_3`
// even if it held no finals.
constexpr std::string_view format_3 = R"(
ALTER TABLE results ADD COLUMN inconclusive INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finalists ADD COLUMN kernel_time_us REAL;
ALTER TABLE finalists ADD COLUMN max_error REAL;
ALTER TABLE finalists ADD COLUMN checked_sizes TEXT;
ALTER TABLE winners ADD COLUMN kernel_time_us REAL;
ALTER TABLE winners ADD COLUMN max_error REAL;
ALTER TABLE winners ADD COLUMN checked_sizes TEXT;
ALTER TABLE runs ADD COLUMN before_format_3 INTEGER NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN flops REAL;
ALTER TABLE runs ADD COLUMN baselines TEXT;
ALTER TABLE runs ADD COLUMN sampled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN portfolio TEXT;
ALTER TABLE runs ADD COLUMN peak_tflops REAL;
ALTER TABLE runs ADD COLUMN profiles TEXT;
ALTER TABLE results ADD COLUMN max_error REAL;
CREATE INDEX portfolios ON runs (started_ms, uid) WHERE portfolio IS NOT NULL;
ALTER TABLE specs ADD COLUMN file_hashes TEXT NOT NULL DEFAULT '';

CREATE TABLE sources (hash TEXT NOT NULL PRIMARY KEY, bytes INTEGER NOT NULL, compressed BLOB NOT NULL);

DROP VIEW IF EXISTS best_configs;
CREATE VIEW best_configs AS
  SELECT r.gpu, r.kernel, r.problem, w.config, w.median_us AS time_us, w.low_us, w.high_us,
    nullif(r.bytes, 0) / w.median_us / 1e3 AS gbps, nullif(w.energy_j, 0) AS energy_j,
    nullif(r.arch, 0) AS arch, nullif(r.sm_count, 0) AS sm_count, r.cache, r.objective, r.origin, r.caveats,
    r.driver, r.compiler, r.fingerprint, datetime(nullif(r.started_ms, 0) / 1000, 'unixepoch') AS tuned_at,
    r.uid AS run_id, w.kernel_time_us, w.max_error, w.checked_sizes
  FROM winners w JOIN runs r ON r.id = w.run
  WHERE r.origin <> 'replayed';
)";

constexpr std::array<std::string_view, 3> all_steps{format_1, format_2, format_3};

std::int64_t stored_format(Connection& connection, Migrations steps) {
  const std::int64_t format = query_integer(connection, "PRAGMA user_version");
  const std::int64_t owner = query_integer(connection, "PRAGMA application_id");
  const bool blank =
      format == 0 && owner == 0 && query_integer(connection, "SELECT count(*) FROM sqlite_master") == 0;
  if (!blank && owner != application_id) {
    throw StoreError(StoreError::Cause::NotOurs,
                     fmt::format("{} is not a warptune database: it is another program's SQLite file",
                                 connection.file().string()));
  }
  if (!blank && format < 1) connection.damaged("it has no format number");
  check_not_newer(connection, steps);
  return format;
}

/// Returns whether the steps create a table with this definition, into which SQLite inserts added columns.
bool is_made_by(Migrations steps, std::string_view table, std::string sql) {
  const std::string addition = fmt::format("ALTER TABLE {} ADD COLUMN ", table);
  for (std::string_view rest : steps) {
    for (std::size_t at = rest.find(addition); at != std::string_view::npos; at = rest.find(addition)) {
      rest.remove_prefix(at + addition.size());
      const std::string column = fmt::format(", {}", rest.substr(0, rest.find(';')));
      if (const std::size_t place = sql.find(column); place != std::string::npos)
        sql.erase(place, column.size());
    }
  }
  return std::ranges::any_of(steps,
                             [&](auto step) { return step.find(sql + ";") != std::string_view::npos; });
}

// Refuses altered tables, because a generated column could make every query arbitrarily slow.
void check_tables(Connection& connection, std::int64_t format, Migrations steps) {
  Query tables(connection,
               "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view') AND "
               "lower(name) IN ('runs', 'results', 'finalists', 'winners', 'specs', 'sources')");
  int found = 0;
  for (; tables.next(); ++found) {
    const std::string_view name = tables.text();
    if (!is_made_by(steps, name, std::string(tables.text()))) {
      connection.damaged(fmt::format("its table '{}' is not the one that warptune made", name));
    }
  }
  if (found != (format < 3 ? 5 : 6)) connection.damaged("a table is missing");
}

}  // namespace

Migrations migrations() { return all_steps; }

void check_not_newer(Connection& connection, Migrations steps) {
  const std::int64_t format = query_integer(connection, "PRAGMA user_version");
  if (format <= std::ssize(steps)) return;
  throw StoreError(StoreError::Cause::Newer,
                   fmt::format("the database {} is from a newer release of warptune (format {}; this release "
                               "reads up to {}); upgrade warptune, or name another database",
                               connection.file().string(), format, steps.size()));
}

void prepare_schema(Connection& connection, Connection::Mode mode, Migrations steps) {
  std::int64_t format = 0;
  {
    const Transaction reading(connection, Connection::Mode::Read);
    format = stored_format(connection, steps);
    if (format > 0) check_tables(connection, format, steps);
  }
  if (mode == Connection::Mode::Read && format < std::ssize(steps)) connection.switch_to_copy();
  // NORMAL saves one sync of the journal in each transaction. Sorting in memory creates no file.
  connection.execute(mode == Connection::Mode::Write ? "PRAGMA synchronous = NORMAL"
                                                     : "PRAGMA temp_store = MEMORY");
  if (format == std::ssize(steps)) return;

  Transaction writing(connection, Connection::Mode::Write);
  // Another process may have done the work while this one waited for the lock.
  format = stored_format(connection, steps);
  if (format == std::ssize(steps)) return;
  for (const std::string_view step : steps.subspan(static_cast<std::size_t>(format))) {
    connection.execute(std::string(step));
  }
  // The rule for winners changed after format 1.
  if (format == 1) update_all_winners(connection);
  if (mode == Connection::Mode::Write) compress_all_sources(connection);
  connection.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, steps.size()));
  writing.commit();
}

}  // namespace warptune
