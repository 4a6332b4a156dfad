#pragma once

#include <sqlite3.h>

#include <algorithm>

#include <stdexcept>
#include <string>

#include "db/store/store.hpp"

namespace warptune::testing {

// Made-up records, for the tests of the store, of lookup and of their commands.

inline Gpu big_gpu() { return {"Acme Big 80GB", 90, 132, 232448, 50 << 20}; }
inline Gpu small_gpu() { return {"Acme Small", 75, 40, 65536, 4 << 20}; }

inline Config tile(std::int64_t width, std::int64_t vector = 1) { return {{"TILE", width}, {"VEC", vector}}; }

inline Timing timing_of(double us) { return {us, us * 0.999, us * 1.001, 20}; }

inline Result timed(Config config, double us) { return {std::move(config), Status::Ok, timing_of(us)}; }
inline Result failed(Config config) { return {std::move(config), Status::WrongOutput, {}, "out[3] is 7"}; }

/// A finished run whose finalists are the first `finalists` of its results.
inline RunRecord sample_record(std::string id, std::int64_t started_ms, std::vector<Result> results,
                               std::size_t finalists = 1) {
  RunRecord record{{.id = std::move(id),
                    .gpu = big_gpu(),
                    .kernel = "scale",
                    .fingerprint = "v1",
                    .problem = parse_problem("rows=1024,cols=1024,type=f32"),
                    .driver = "580.1",
                    .compiler = "13.0",
                    .started_ms = started_ms,
                    .finished = true},
                   std::move(results)};
  for (std::size_t i = 0; i < finalists; ++i) {
    record.finalists.push_back({record.results.at(i).config, record.results.at(i).timing});
  }
  return record;
}

/// The spec of sample_record, for tests that copy it but never parse it.
inline StoredSpec opaque_spec(std::string rules = "{}") { return {"scale", "v1", std::move(rules), "[]"}; }

/// Whether the set holds exactly these distinct configurations.
inline bool holds_exactly(const ConfigSet& set, const std::vector<Config>& configs) {
  return set.size() == configs.size() &&
         std::ranges::all_of(configs, [&](const Config& each) { return set.contains(each); });
}

inline void add(const std::filesystem::path& file, const std::vector<RunRecord>& records,
                const std::vector<StoredSpec>& specs = {}) {
  Store(file, Store::Access::Write).add_records(records, specs);
}

inline std::vector<Result> results_of(const Store& store, const std::string& run_id) {
  std::vector<Result> results;
  store.for_each_result(run_id, [&](const Result& result) { results.push_back(result); });
  return results;
}

/// Another program's connection to a database.
class PlainSqlite {
 public:
  explicit PlainSqlite(const std::filesystem::path& file) { sqlite3_open(file.c_str(), &handle_); }
  ~PlainSqlite() { sqlite3_close(handle_); }
  PlainSqlite(const PlainSqlite&) = delete;
  PlainSqlite& operator=(const PlainSqlite&) = delete;

  /// The rows, as the sqlite3 shell prints them.
  std::string operator()(const std::string& sql) const {
    std::string rows;
    const auto append = [](void* text, int count, char** values, char** /*names*/) {
      for (int i = 0; i < count; ++i) {
        static_cast<std::string*>(text)
            ->append(values[i] != nullptr ? values[i] : "")
            .append(i + 1 < count ? "|" : "\n");
      }
      return 0;
    };
    if (sqlite3_exec(handle_, sql.c_str(), append, &rows, nullptr) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(handle_));
    }
    return rows;
  }

 private:
  sqlite3* handle_ = nullptr;
};

inline std::string sql(const std::filesystem::path& file, const std::string& statements) {
  return PlainSqlite(file)(statements);
}

}  // namespace warptune::testing
