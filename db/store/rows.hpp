#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "db/store/sqlite.hpp"

namespace warptune {

// Records as rows, and back. Readers take the next columns of a query, and report nonsense as damage.

/// A run's number in this one file.
using RunRowId = std::int64_t;

/// Runs `s` with the GPU, kernel and problem of the run whose key is parameter 1, that run included.
inline constexpr std::string_view runs_with_same_key =
    "runs r CROSS JOIN runs s ON r.id = ?1 AND s.kernel = r.kernel AND s.gpu = r.gpu AND s.arch = r.arch AND "
    "s.sm_count = r.sm_count AND s.problem = r.problem";

/// Stands for the row of the run whose id is the next parameter.
inline constexpr std::string_view row_of_run_id = "(SELECT id FROM runs WHERE uid = ?)";

inline constexpr std::string_view run_columns =
    "uid, gpu, arch, sm_count, gpu_shared_bytes, gpu_l2_bytes, kernel, fingerprint, problem, origin, driver, "
    "compiler, cache, objective, strategy, seed, started_ms, bytes, traffic, ceiling, copy_gbps, finished, "
    "elapsed_s, budget_s, caveats, dropped, checks";
inline constexpr std::string_view result_columns =
    "config, status, median_us, low_us, high_us, samples, message, registers, spill_bytes, shared_bytes, "
    "occupancy, memory_bytes, compile_ms, measure_ms, at_s";
inline constexpr std::string_view finalist_columns =
    "config, median_us, low_us, high_us, samples, energy_j, tie, is_default";

Run read_run(Query& row);
Finalist read_finalist(Query& row);
Result read_result(Query& row);
Config parse_stored_config(const Connection& connection, std::string_view json);
Timing read_timing(Query& row);

std::optional<RunRowId> find_run(Connection& connection, const std::string& run_id);
Run run_at(Connection& connection, RunRowId run);
std::vector<Finalist> read_finalists(Connection& connection, RunRowId run, bool eligible_only);

/// Adds a run, or with a key, replaces that run's own row.
RunRowId write_run(Connection& connection, const Run& run, std::optional<RunRowId> row);
void write_finalists(Connection& connection, RunRowId run, std::span<const Finalist> finalists);

/// Writes results of one run, each replacing what was at its position.
class ResultWriter {
 public:
  ResultWriter(Connection& connection, RunRowId run);
  void write(std::int64_t position, std::string_view config_json, const Result& result);

 private:
  Query insert_;
  RunRowId run_;
};

}  // namespace warptune
