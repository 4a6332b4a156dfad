#pragma once

#include <bitset>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "db/model/records.hpp"
#include "db/store/sqlite.hpp"

// A Store is one SQLite file of runs, with their results, finalists and specs (see db/model/records.hpp). At
// every write that can change a winner, it applies db/model/winner_rule.hpp and saves the outcome. A version
// of a kernel is the code that has one fingerprint.
//
// The folder has three layers. sqlite.hpp wraps SQLite, schema.hpp creates and migrates the tables, and
// rows.hpp and spec_rows.hpp convert between records and rows. The store_*.cpp files implement Store on top
// of them.
//
// Only one thread at a time may use a Store. Any number of Stores and processes may share a file.

namespace warptune {

/// The winner for one TuningKey, cache mode and objective, with the run whose finals chose it. Finalists that
/// have no valid time, or that have failed since, are left out.
struct CurrentWinner {
  Run run;
  std::vector<Finalist> finalists;  ///< The winner first.
};

/// An entry of Store::ranking.
struct RankedConfig : Finalist {
  /// The run that timed it, if that run had another driver or compiler. Its time was then multiplied by
  /// `scale`.
  std::shared_ptr<const Run> other_toolchain;
  double scale = 1;
};

/// A set of configurations that keeps only a hash of each.
class ConfigSet {
 public:
  ConfigSet() = default;
  explicit ConfigSet(std::unordered_set<std::size_t> json_hashes) : json_hashes_(std::move(json_hashes)) {}

  void add(const ConfigSet& other) {
    json_hashes_.insert(other.json_hashes_.begin(), other.json_hashes_.end());
  }
  bool contains(const Config& config) const;
  std::size_t size() const { return json_hashes_.size(); }

 private:
  std::unordered_set<std::size_t> json_hashes_;
};

/// Counts the runs of one TuningKey, and the distinct configurations that they tried.
struct KeySummary {
  Run latest;
  std::int64_t runs = 0;
  std::int64_t candidates = 0;
  std::int64_t failed = 0;
};

struct MergeCounts {
  std::size_t runs = 0;  ///< Runs that were new, or more complete than the stored copy.
  std::size_t results = 0;
  std::size_t known_runs = 0;
};

struct PruneCounts {
  std::int64_t runs = 0;
  std::int64_t results = 0;
};

/// Maps the hash of each configuration in a run to its position. An index would double the file's size.
using ResultPositions = std::unordered_map<std::bitset<128>, std::int64_t>;

/// One database file. Every write is one transaction, which is durable on return. Every method throws
/// StoreError.
class Store {
 public:
  using Access = Connection::Mode;

  /// Opens a file. Write access creates the file and its folder, and migrates an older format. Read access
  /// changes nothing, except that it rolls back the unfinished write of a killed process. Connection
  /// describes the last two parameters.
  Store(const std::filesystem::path& file, Access access,
        std::chrono::milliseconds lock_timeout = std::chrono::minutes(1),
        Connection::Notify on_long_wait = nullptr);

  const std::filesystem::path& path() const { return connection_->file(); }

  /// Adds the run, and the spec unless its version has one. Until the run publishes finalists, lookup uses
  /// neither its spec in place of another nor its times. Only its conclusive failures count at once.
  void begin_run(const Run& run, const StoredSpec& spec);
  /// Adds results and caveats to a run that has begun. A result replaces the run's earlier one for the same
  /// configuration, except that an inconclusive failure replaces no time and no conclusive failure.
  void add_results(const std::string& run_id, std::span<const Result> results, const Caveats& caveats = {});
  /// Stores the run's closing fields and publishes the finalists, if there are any. With them, the spec
  /// given to begin_run replaces the stored one.
  void end_run(const Run& run, std::span<const Finalist> finalists);
  /// Gives a run that has ended the portfolio of its range.
  void set_portfolio(const std::string& run_id, const Portfolio& portfolio);
  /// Adds profiles to a run that has ended. Each replaces the run's earlier one for the same configuration.
  void add_profiles(const std::string& run_id, std::span<const Profile> profiles);

  /// Adds whole runs, all or nothing. A run that is already here changes nothing, unless this copy of it
  /// is more complete. Returns how many were added. Only a record with finalists publishes a winner.
  std::size_t add_records(std::span<const RunRecord> records, std::span<const StoredSpec> specs);
  /// Like add_records, for all runs of other databases. It holds one run in memory at a time.
  MergeCounts merge(std::span<const Store> sources);

  /// Drops the runs of kernel versions that a later winner has replaced, and all runs that began before
  /// `before_ms`, and then shrinks the file. It keeps the finals of current winners, their portfolios, and
  /// blocking_records. With `dry_run`, it only counts.
  PruneCounts prune(std::optional<std::int64_t> before_ms, bool dry_run);

  /// Makes all reads see one state of the file, and makes writers wait, until the result is destroyed.
  [[nodiscard]] std::unique_ptr<Transaction> lock_for_reading() const;
  /// Returns a number that changes whenever another connection commits to the file.
  std::int64_t data_version() const;

  /// Returns the name of every kernel that has a run.
  std::vector<std::string> kernel_names() const;
  /// Returns the runs of a kernel, or of all kernels if `kernel` is empty, oldest first.
  std::vector<Run> runs(const std::string& kernel = {}) const;
  /// Visits a run's results in the order in which they were tried, without holding them all in memory.
  void for_each_result(const std::string& run_id, const std::function<void(const Result&)>& visit) const;
  std::vector<Finalist> finalists(const std::string& run_id) const;
  /// Reads all of a run's results and finalists into memory.
  RunRecord record(const Run& run) const;

  /// Returns the winners of a kernel, or of all kernels if `kernel` is empty, oldest first.
  std::vector<CurrentWinner> current_winners(const std::string& kernel = {}) const;

  /// Returns the runs that hold the latest portfolio of each range and version, the latest first.
  std::vector<Run> portfolio_runs() const;

  /// Returns the current winner for one key, cache mode and objective. It reads only the runs of that key.
  std::optional<CurrentWinner> current_winner(const TuningKey& key, CacheMode cache,
                                              Objective objective) const;
  /// Returns the winner for the key, fingerprint, origin, cache mode and objective of `like`, even if another
  /// version of the kernel has been tuned since. It reads only the runs of that key. `like` need not be
  /// stored.
  std::optional<CurrentWinner> winner_for(const Run& like) const;

  /// Returns what the winner for the key, cache mode and objective of `like` would be if the database held
  /// only the runs that `include` accepts.
  std::optional<CurrentWinner> winner_among(const Run& like,
                                            const std::function<bool(const Run&)>& include) const;

  /// Returns a version's spec. It is damage if the spec is missing although a run has measured that version.
  std::optional<StoredSpec> spec(const std::string& kernel, const std::string& fingerprint) const;
  /// Returns a version's spec without its source files, or nothing if there is none.
  std::optional<StoredSpec> spec_rules(const std::string& kernel, const std::string& fingerprint) const;
  /// Returns the kernel and the fingerprint of the specs, the one with the latest finals first. A spec that
  /// never reached finals comes last, and is left out if its kernel has a winner.
  std::vector<std::pair<std::string, std::string>> spec_keys() const;
  /// Returns a summary of every key that has a run.
  std::map<TuningKey, KeySummary> key_summaries() const;

  /// A current winner whose configuration is left as JSON text.
  struct WinnerRow {
    Run run;
    std::string config_json;
    Timing timing;
    double energy_j = 0;
    // These are the fields of Finalist with the same names.
    std::optional<double> kernel_time_us;
    std::optional<double> max_error;
    std::optional<std::vector<Problem>> checked_sizes;
  };
  /// Visits every current winner while holding the file's lock. This is quicker than current_winners.
  void for_each_winner(const std::function<void(WinnerRow&&)>& visit) const;

  /// Returns the winners that a version would have, wherever the current winner is another version's.
  std::vector<CurrentWinner> replaced_winners(const std::string& kernel,
                                              const std::string& fingerprint) const;

  /// Returns the configurations that lookup may use where a run's winner is not legal. The run's eligible
  /// finalists come first. Then come, fastest first, the other configurations that were timed with the same
  /// key, version and cache mode and have not failed since. Times from another driver or compiler are scaled,
  /// using the configurations that ran under both.
  std::vector<RankedConfig> ranking(const std::string& run_id) const;
  /// Visits the entries of `ranking` in order, until `visit` returns false. It leaves out entries whose time
  /// is `below_us` or more. It holds the file's lock, and needs only 32 bytes of memory for each result.
  void for_each_ranked(const std::string& run_id, double below_us,
                       const std::function<bool(const RankedConfig&)>& visit) const;
  /// Returns the configurations whose latest conclusive result with a run's key and version is a failure.
  ConfigSet failures(const std::string& run_id) const;

  /// Returns the rows that keep lookup from using a finalist, with their runs. A record's finalists are those
  /// that have failed since, if a winner of the same version has taken their place. Its results are the
  /// failures of such finalists, and of the current finalists of other sizes.
  std::vector<RunRecord> blocking_records() const;
  /// Returns, for each key, version and origin, the latest run that has a conclusive failure and holds no
  /// current winner.
  std::vector<Run> failing_runs() const;

 private:
  /// A run that has begun and not ended.
  struct OpenRun {
    StoredSpec spec;
    ResultPositions positions;
  };

  /// Rankings that have been read, up to a bound on their entries. They are valid for one revision of the
  /// file.
  struct RankingCache {
    std::pair<std::int64_t, std::int64_t> revision;
    std::unordered_map<std::string, std::vector<RankedConfig>> by_run_id;
    std::size_t entries = 0;
  };

  std::unique_ptr<Connection> connection_;
  std::unordered_map<std::string, OpenRun> open_runs_;  ///< By run id.
  mutable RankingCache rankings_{};
};

/// Writes a new database to an OutputFile, with only the current winners of `stores` and their finals,
/// portfolios, blocking records and specs. An earlier store takes precedence, and replayed runs are left out.
/// Returns the number of winners. Throws InputError if replacing an existing file would lose results or a
/// winner.
std::size_t write_winners_only(std::span<const Store> stores, const std::filesystem::path& file);

/// Returns the bandwidth in GB/s that a run's result is compared with. That is the GPU's best `ceiling`
/// winner for the same kind of traffic at the largest size, or else the run's own copy_gbps. Returns zero if
/// there is neither.
double ceiling_gbps(const Run& run, std::span<const CurrentWinner> current_winners);

/// Which databases a command or a lookup uses.
struct DatabasePaths {
  std::optional<std::filesystem::path> user;  ///< Empty only if HOME is not set. The file may not exist yet.
  std::optional<std::filesystem::path> shipped;  ///< Empty if a database was named.
  bool named = false;
};

/// Returns `named` (from --db), or else WARPTUNE_DB, as the only database. Without either, returns the user's
/// database and the shipped one.
DatabasePaths database_paths(const std::string& named);

/// Opens the databases for reading, the user's first. A missing file is an error only if it was named.
std::vector<Store> open_for_reading(const DatabasePaths& paths,
                                    std::chrono::milliseconds lock_timeout = std::chrono::seconds(30));

/// Opens the user's database for writing. With `on_long_wait`, the store waits for a lock as long as it
/// takes, and says so once after a few seconds. Without it, a wait fails after a minute.
Store open_for_writing(const DatabasePaths& paths, const Connection::Notify& on_long_wait = nullptr);

}  // namespace warptune
