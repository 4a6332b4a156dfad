#pragma once

#include <bitset>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <map>
#include "db/model/records.hpp"
#include "db/store/sqlite.hpp"

namespace warptune {

/// A winner that is in force: the finals of the latest run that published any, for one GPU, kernel, problem,
/// cache mode and objective. A measured run goes before an imported one, and both before the other origins.
/// Finals that left out the earlier winner of the same code do not displace it if it was clearly faster.
/// A finalist is left out if it has no valid time, or failed in that run or a later one of the same code.
struct CurrentWinner {
  Run run;
  std::vector<Finalist> finalists;  ///< The winner first.
};

/// An entry of Store::ranking.
struct RankedConfig : Finalist {
  /// The run that timed it, if that had another driver or compiler. Its time was then multiplied by `scale`.
  std::shared_ptr<const Run> other_toolchain;
  double scale = 1;
};

/// How many distinct configurations were tried for one GPU, kernel and problem, over all runs.
struct KeySummary {
  Run latest;
  std::int64_t runs = 0;
  std::int64_t candidates = 0;
  std::int64_t failed = 0;
};

struct MergeCounts {
  std::size_t runs = 0;  ///< That were new, or more complete than the copy already here.
  std::size_t results = 0;
  std::size_t known_runs = 0;
};

struct PruneCounts {
  std::int64_t runs = 0;
  std::int64_t results = 0;
};

/// Maps the hash of each configuration in a run to its position. An index would double the file's size.
using ResultPositions = std::unordered_map<std::bitset<128>, std::int64_t>;

/// One database file. Every write is one transaction, durable on return. For one thread at a time; any
/// number of processes may share the file. Everything throws StoreError.
class Store {
 public:
  using Access = Connection::Mode;

  /// Write creates the file and its folder, and migrates an older format. Read changes no byte, except
  /// that it rolls back what a killed writer left half done. `lock_timeout` is the longest wait for a lock.
  Store(const std::filesystem::path& file, Access access,
        std::chrono::milliseconds lock_timeout = std::chrono::minutes(1));

  const std::filesystem::path& path() const { return connection_->file(); }

  /// Adds the run, and adds or replaces the spec with its fingerprint.
  void begin_run(const Run& run, const StoredSpec& spec);
  /// A result replaces the run's earlier one for the same configuration.
  void add_results(const std::string& run_id, std::span<const Result> results);
  /// Stores the run's closing fields and publishes the finalists, if there are any.
  void end_run(const Run& run, std::span<const Finalist> finalists);

  /// Adds whole runs, all or nothing. A run that is already here changes nothing, unless this copy of it
  /// is more complete. Returns how many were added. Only a record with finalists publishes a winner.
  std::size_t add_records(std::span<const RunRecord> records, std::span<const StoredSpec> specs);
  /// The same for all that other databases hold, with one run in memory at a time.
  MergeCounts merge(std::span<const Store> sources);

  /// Drops the runs of code that a later winner has replaced, and all that began before `before_ms`, except
  /// the finals of standing winners, `warnings` and `withdrawn`. Then shrinks the file. With `dry_run`, it
  /// only counts.
  PruneCounts prune(std::optional<std::int64_t> before_ms, bool dry_run);

  /// Oldest first; of all kernels if `kernel` is empty.
  std::vector<Run> runs(const std::string& kernel = {}) const;
  /// In the order tried, without holding them all in memory.
  void for_each_result(const std::string& run_id, const std::function<void(const Result&)>& visit) const;
  std::vector<Finalist> finalists(const std::string& run_id) const;
  /// Reads all of a run's results and finalists into memory.
  RunRecord record(const Run& run) const;

  /// Returns the winners of a kernel, or of all kernels if `kernel` is empty, oldest first.
  std::vector<CurrentWinner> current_winners(const std::string& kernel = {}) const;

  /// Returns the winner for the key, fingerprint, origin, cache mode and objective of `like`, even if another
  /// version of the kernel has been tuned since. It reads only the runs of that key. `like` need not be
  /// stored.
  std::optional<CurrentWinner> winner_for(const Run& like) const;

  /// Returns what the winner for the key, cache mode and objective of `like` would be if the database held
  /// only the runs that `include` accepts.
  std::optional<CurrentWinner> winner_among(const Run& like,
                                            const std::function<bool(const Run&)>& include) const;

  std::optional<StoredSpec> spec(const std::string& kernel, const std::string& fingerprint) const;
  /// The same without its files.
  std::optional<StoredSpec> spec_rules(const std::string& kernel, const std::string& fingerprint) const;
  /// The kernel and the fingerprint of every spec, the one used last first.
  std::vector<std::pair<std::string, std::string>> spec_keys() const;
  /// By kernel and GPU.
  std::map<TuningKey, KeySummary> key_summaries() const;

  /// The run of every standing with its winner, whose configuration is left as JSON. Several times quicker
  /// than `current_winners`. The visitor runs under the file's lock.
  struct WinnerRow {
    Run run;
    std::string config_json;
    Timing timing;
    double energy_j = 0;
  };
  void for_each_winner(const std::function<void(WinnerRow&&)>& visit) const;

  /// What may be served where a run's winner will not do: its eligible finalists, and then, fastest first,
  /// the latest time of whatever else ran with its GPU, code, problem and cache mode and has not failed
  /// since. Times under another driver or compiler are scaled by the configurations that ran under both.
  std::vector<RankedConfig> ranking(const std::string& run_id) const;
  /// Configurations whose latest result, with a run's GPU, code and problem, is a failure.
  std::vector<Config> failures(const std::string& run_id) const;
  /// A run's failures that keep a finalist from being served: of standing ones at another size, and of
  /// withdrawn ones at this.
  std::vector<Result> blocking_failures(const std::string& run_id) const;
  /// A run's finalists that have failed since, as long as a winner of the same code stands in their place.
  std::vector<Finalist> withdrawn_finalists(const std::string& run_id) const;
  /// The runs that have a failed result and hold no standing winner.
  std::vector<Run> failing_runs() const;

 private:
  std::unique_ptr<Connection> connection_;
  std::unordered_map<std::string, ResultPositions> open_runs_;  ///< By run id.
};

/// Writes a new database, whole or not at all, with only the standing winners of `stores` (the first store
/// that has one goes first), their finals, warnings and specs. Leaves out replayed runs. Returns how many.
/// Throws InputError rather than replace a database that holds results, or a winner with no successor.
std::size_t write_winners_only(std::span<const Store> stores, const std::filesystem::path& file);

/// The GB/s that a run's result is stated against: the GPU's best `ceiling` winner for that traffic at the
/// largest size among `current_winners`, else the run's own copy_gbps. Zero if there is neither.
double ceiling_gbps(const Run& run, std::span<const CurrentWinner> current_winners);

/// Which databases a command or a lookup uses.
struct DatabasePaths {
  std::optional<std::filesystem::path> user;     ///< Nothing only without HOME. The file may not exist yet.
  std::optional<std::filesystem::path> shipped;  ///< Nothing if one database was named.
  bool named = false;
};

/// `named` (from --db), else WARPTUNE_DB, is the only database. Else the user's lies over the shipped one.
DatabasePaths database_paths(const std::string& named);

/// Opens them for reading, the user's first. A missing file is an error only if it was named.
std::vector<Store> open_for_reading(const DatabasePaths& paths,
                                    std::chrono::milliseconds lock_timeout = std::chrono::seconds(30));

/// Opens the user's database for writing.
Store open_for_writing(const DatabasePaths& paths);

}  // namespace warptune
