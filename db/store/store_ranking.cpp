#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "db/store/rows.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

/// A configuration with ten parameters takes about a kilobyte, and the cache lives in the caller's process.
constexpr std::size_t max_cached_entries = 8000;

std::size_t hash_of_json(std::string_view json) { return std::hash<std::string_view>{}(json); }

struct RelatedRun {
  RunRowId row = 0;
  bool comparable = false;  ///< It has the same cache mode and is no less verified.
  bool published = false;   ///< It or a later run held finals. Otherwise only its failures count.
  /// Numbers the pairs of driver and compiler. Zero is the pair of the run that the others are related to.
  std::size_t toolchain = 0;
};

/// Returns the runs with the same key, version and origin as the given one, latest first.
std::vector<RelatedRun> related_runs_of(Connection& connection, const std::string& run_id) {
  const std::string sql = fmt::format(
      "SELECT s.id, s.cache = r.cache AND (instr(r.caveats, 'unverified') OR NOT instr(s.caveats, "
      "'unverified')), "
      "s.before_format_3 OR EXISTS (SELECT 1 FROM finalists WHERE run = s.id), "
      "(s.driver, s.compiler) <> (r.driver, r.compiler), s.driver, s.compiler FROM {} "
      "WHERE s.fingerprint = r.fingerprint AND s.origin = r.origin ORDER BY s.started_ms DESC, s.uid DESC",
      runs_with_same_key);
  std::map<std::pair<std::string, std::string>, std::size_t> toolchains;
  bool published = false;
  const auto read_related = [&](Query& row) {
    RelatedRun related{row.integer(), row.flag()};
    related.published = published = row.flag() || published;
    if (row.flag()) {
      const std::pair versions{std::string(row.text()), std::string(row.text())};
      related.toolchain = toolchains.try_emplace(versions, toolchains.size() + 1).first->second;
    }
    return related;
  };
  return read_rows(connection, sql, read_related, run_id);
}

/// Refers to a row that says something about a configuration. It is small, because there may be millions.
struct RankedRow {
  /// The kinds of row within one run, in order of precedence. The finals' times are the more precise ones.
  enum class Kind : std::uint8_t { Failure, Finalist, Result };
  /// The value of `run` for the finalists that lead the ranking.
  static constexpr int leading = -1;

  std::size_t config_hash = 0;
  double time_us = 0;  ///< Zero if the row rules the configuration out.
  int run = leading;   ///< An index into the related runs.
  Kind kind = Kind::Finalist;
  int position = 0;

  /// Of the rows for one configuration, the one with the smallest value decides.
  auto precedence() const { return std::tuple(run, kind, position); }
};

/// The order of a run's ranking. It reads an entry's configuration only when that is asked for.
class RankingReader {
 public:
  /// The caller holds a transaction for as long as the reader lives.
  RankingReader(Connection& connection, const std::string& run_id)
      : connection_(connection),
        runs_(related_runs_of(connection, run_id)),
        finalists_(read_finalists(connection, run_id, "eligible")) {
    std::erase_if(finalists_, [](const Finalist& each) { return !each.timing.valid(); });
    read_all_rows();
    std::ranges::sort(rows_, {},
                      [](const RankedRow& row) { return std::pair(row.config_hash, row.precedence()); });
    find_scales(keep_deciding_rows());
    std::ranges::sort(rows_, {}, [&](const RankedRow& row) {
      return std::pair(row.time_us * scale_of(row), row.precedence());
    });
  }

  std::size_t size() const { return finalists_.size() + rows_.size(); }

  double time_us_at(std::size_t place) const {
    if (place < finalists_.size()) return finalists_[place].timing.median_us;
    const RankedRow& row = rows_[place - finalists_.size()];
    return row.time_us * scale_of(row);
  }

  RankedConfig at(std::size_t place) const {
    if (place < finalists_.size()) return {finalists_[place]};
    const RankedRow& row = rows_[place - finalists_.size()];
    Query stored(
        connection_,
        fmt::format(
            "SELECT config, median_us, low_us, high_us, samples, max_error FROM {} = ? AND run = ?",
            row.kind == RankedRow::Kind::Finalist ? "finalists WHERE rank" : "results WHERE position"));
    if (!stored.with(row.position, run_of(row).row).next())
      connection_.damaged("its results are out of order");
    RankedConfig entry{{parse_stored_config(connection_, stored.text()), read_timing(stored)}};
    entry.max_error = stored.optional_real();
    if (toolchain_of(row) == 0) return entry;
    std::shared_ptr<const Run>& run = other_toolchain_runs_[row.run];
    if (!run) run = std::make_shared<const Run>(run_at(connection_, run_of(row).row));
    entry.other_toolchain = run;
    entry.scale = scale_of(row);
    entry.timing = scaled(entry.timing, entry.scale);
    return entry;
  }

  std::vector<RankedConfig> all() const {
    std::vector<RankedConfig> entries;
    entries.reserve(size());
    for (std::size_t place = 0; place < size(); ++place) entries.push_back(at(place));
    return entries;
  }

 private:
  /// A configuration that another toolchain has timed as well.
  struct Overlap {
    int run = 0;  ///< The index of the other toolchain's run.
    int deciding_toolchain = 0;
    double deciding_time_us = 0;
    double time_us = 0;
  };

  const RelatedRun& run_of(const RankedRow& row) const { return runs_[static_cast<std::size_t>(row.run)]; }
  std::size_t toolchain_of(const RankedRow& row) const {
    return row.run == RankedRow::leading ? 0 : run_of(row).toolchain;
  }
  double scale_of(const RankedRow& row) const { return scales_[toolchain_of(row)].value_or(1); }

  void read_all_rows() {
    for (const Finalist& each : finalists_)
      rows_.push_back({hash_of_json(to_json(each.config)), each.timing.median_us});
    Query stored(
        connection_,
        fmt::format(
            "SELECT config, 0, 0, 0, 0, 0, 0, 0 FROM results INDEXED BY failures WHERE run = ?1 AND {} "
            "UNION ALL SELECT config, 1, rank, eligible, median_us, low_us, high_us, samples FROM finalists "
            "WHERE ?2 AND run = ?1 "
            "UNION ALL SELECT config, 2, position, 1, median_us, low_us, high_us, samples FROM results "
            "WHERE ?2 AND run = ?1 AND status = 'ok'",
            is_at_fault));
    int index = 0;
    for (const RelatedRun& run : runs_) {
      for (stored.with(run.row, run.comparable && run.published); stored.next();) {
        RankedRow row{hash_of_json(stored.text()), 0, index, static_cast<RankedRow::Kind>(stored.integer()),
                      stored.small_integer()};
        const Timing timing = stored.flag() ? read_timing(stored) : Timing{};
        if (timing.valid()) row.time_us = timing.median_us;
        rows_.push_back(row);
      }
      ++index;
    }
  }

  /// Keeps the first row of each configuration, if it has a time and does not lead the ranking. The rows must
  /// be sorted by configuration. Returns the overlaps among the other rows.
  std::deque<Overlap> keep_deciding_rows() {
    std::deque<Overlap> overlaps;
    std::deque<RankedRow> kept;
    std::optional<RankedRow> deciding;
    // Rows are removed as they are read, so that they are never in memory twice.
    for (; !rows_.empty(); rows_.pop_front()) {
      const RankedRow& row = rows_.front();
      if (!deciding || deciding->config_hash != row.config_hash) {
        deciding = row;
        if (row.time_us > 0 && row.run != RankedRow::leading) kept.push_back(row);
      } else if (deciding->time_us > 0 && row.time_us > 0 && toolchain_of(row) != 0) {
        overlaps.push_back(
            {row.run, static_cast<int>(toolchain_of(*deciding)), deciding->time_us, row.time_us});
      }
    }
    rows_ = std::move(kept);
    return overlaps;
  }

  /// Finds the factor of each other toolchain, latest first. It comes from the configurations that the
  /// toolchain shares with those whose factor is known.
  void find_scales(std::deque<Overlap> overlaps) {
    scales_.resize(runs_.size() + 1);
    scales_[0] = 1;
    std::ranges::sort(overlaps, {}, &Overlap::run);
    std::vector<std::size_t> latest_first;
    std::vector<std::vector<const Overlap*>> by_toolchain(scales_.size());
    for (const Overlap& overlap : overlaps) {
      const std::size_t toolchain = runs_[static_cast<std::size_t>(overlap.run)].toolchain;
      if (by_toolchain[toolchain].empty()) latest_first.push_back(toolchain);
      by_toolchain[toolchain].push_back(&overlap);
    }
    for (const std::size_t toolchain : latest_first) {
      std::vector<double> ratios;
      for (const Overlap* overlap : by_toolchain[toolchain]) {
        if (const std::optional<double> known =
                scales_[static_cast<std::size_t>(overlap->deciding_toolchain)])
          ratios.push_back(overlap->deciding_time_us * *known / overlap->time_us);
      }
      const Timing ratio = summarize(ratios);
      scales_[toolchain] = ratio.valid() ? ratio.median_us : 1;
    }
  }

  Connection& connection_;
  std::vector<RelatedRun> runs_;
  std::vector<Finalist> finalists_;
  std::deque<RankedRow> rows_;
  std::vector<std::optional<double>> scales_;                               ///< By toolchain.
  mutable std::map<int, std::shared_ptr<const Run>> other_toolchain_runs_;  ///< By index.
};

}  // namespace

bool ConfigSet::contains(const Config& config) const {
  return !json_hashes_.empty() && json_hashes_.contains(hash_of_json(to_json(config)));
}

std::vector<RankedConfig> Store::ranking(const std::string& run_id) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  return RankingReader(*connection_, run_id).all();
}

void Store::for_each_ranked(const std::string& run_id, double below_us,
                            const std::function<bool(const RankedConfig&)>& visit) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  if (const auto revision = connection_->revision(); revision != rankings_.revision) rankings_ = {revision};
  if (!rankings_.by_run_id.contains(run_id)) {
    const RankingReader reader(*connection_, run_id);
    if (reader.size() > max_cached_entries) {
      for (std::size_t place = 0; place < reader.size(); ++place) {
        if (reader.time_us_at(place) < below_us && !visit(reader.at(place))) break;
      }
      return;
    }
    if (rankings_.entries + reader.size() > max_cached_entries) rankings_ = {rankings_.revision};
    rankings_.by_run_id.emplace(run_id, reader.all());
    rankings_.entries += reader.size();
  }
  for (const RankedConfig& entry : rankings_.by_run_id.at(run_id)) {
    if (entry.timing.median_us < below_us && !visit(entry)) return;
  }
}

ConfigSet Store::failures(const std::string& run_id) const {
  const CheckedTransaction reading(*connection_, Connection::Mode::Read);
  Query passes(*connection_, "SELECT config FROM results WHERE run = ? AND status = 'ok'");
  Query faults(
      *connection_,
      fmt::format("SELECT config FROM results INDEXED BY failures WHERE run = ? AND {}", is_at_fault));
  std::vector<RelatedRun> oldest_first = related_runs_of(*connection_, run_id);
  std::ranges::reverse(oldest_first);
  std::unordered_set<std::size_t> failed;
  for (const RelatedRun& run : oldest_first) {
    for (passes.with(run.row); run.published && !failed.empty() && passes.next();)
      failed.erase(hash_of_json(passes.text()));
    for (faults.with(run.row); faults.next();) failed.insert(hash_of_json(faults.text()));
  }
  return ConfigSet(std::move(failed));
}

}  // namespace warptune
