#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "db/store/schema.hpp"

namespace warptune {

// These functions convert between records and rows. A reader takes the next columns of a query, and reports
// an invalid value as damage to the database.

/// A run's row number, which is valid only within one file.
using RunRowId = std::int64_t;

/// A FROM clause. `r` is the run whose id is parameter 1, and `s` is every run with the same TuningKey,
/// including `r`.
inline constexpr std::string_view runs_with_same_key =
    "runs r CROSS JOIN runs s ON r.uid = ?1 AND (s.kernel, s.gpu, s.arch, s.sm_count, s.problem) = "
    "(r.kernel, r.gpu, r.arch, r.sm_count, r.problem)";

/// Stands for the row of the run whose id is the next parameter.
inline constexpr std::string_view row_of_run_id = "(SELECT id FROM runs WHERE uid = ?)";

inline constexpr std::string_view key_columns = "kernel, gpu, arch, sm_count, problem";
inline constexpr std::string_view run_columns =
    "uid, gpu, arch, sm_count, gpu_shared_bytes, gpu_l2_bytes, kernel, fingerprint, problem, origin, driver, "
    "compiler, cache, objective, strategy, seed, started_ms, bytes, traffic, ceiling, copy_gbps, finished, "
    "elapsed_s, budget_s, caveats, dropped, checks, flops, baselines, sampled, portfolio, peak_tflops, "
    "profiles";
inline constexpr std::string_view result_columns =
    "config, status, median_us, low_us, high_us, samples, message, registers, spill_bytes, shared_bytes, "
    "occupancy, memory_bytes, compile_ms, measure_ms, at_s, inconclusive, max_error";
inline constexpr std::string_view finalist_columns =
    "config, median_us, low_us, high_us, samples, energy_j, tie, is_default, kernel_time_us, max_error, "
    "checked_sizes";
/// The columns that `winners` copies from `finalists`.
inline constexpr std::string_view winner_columns =
    "config, median_us, low_us, high_us, samples, energy_j, kernel_time_us, max_error, checked_sizes";

/// Result::at_fault as a condition on a row of `results`. The index `failures` covers every such row.
inline constexpr std::string_view is_at_fault = "status <> 'ok' AND NOT inconclusive";

/// Returns what `read` makes of each row of a query. It starts a read transaction if none is open.
auto read_rows(Connection& connection, std::string_view sql, const auto& read, const auto&... values) {
  const CheckedTransaction reading(connection, Connection::Mode::Read);
  Query query(connection, sql);
  std::vector<decltype(read(query))> rows;
  for (query.with(values...); query.next();) rows.push_back(read(query));
  return rows;
}

Run read_run(Query& row);
Finalist read_finalist(Query& row);
Result read_result(Query& row);
Config parse_stored_config(const Connection& connection, std::string_view json);
Timing read_timing(Query& row);
std::optional<std::vector<Problem>> read_checked_sizes(Query& row);

std::optional<RunRowId> find_run(Connection& connection, const std::string& run_id);
Run run_at(Connection& connection, RunRowId run);
std::int64_t count_results(Connection& connection, RunRowId run);
/// Returns, by rank, a run's finalists `f` for which the SQL `condition` holds.
std::vector<Finalist> read_finalists(Connection& connection, const std::string& run_id,
                                     std::string_view condition);

/// Adds a run. If `row` is given, it replaces that row.
RunRowId write_run(Connection& connection, const Run& run, std::optional<RunRowId> row);
void write_finalists(Connection& connection, RunRowId run, std::span<const Finalist> finalists);

/// Writes a result, replacing whatever the run has at that position. An inconclusive failure replaces only
/// another one, because it says less than a time or a conclusive failure.
void write_result(Connection& connection, RunRowId run, std::int64_t position, std::string_view config_json,
                  const Result& result);

}  // namespace warptune
