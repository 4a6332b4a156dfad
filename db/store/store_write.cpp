#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "db/base/hash.hpp"
#include "db/store/spec_rows.hpp"
#include "db/store/store.hpp"
#include "db/store/winners.hpp"

namespace warptune {
namespace {

constexpr auto writing_mode = Connection::Mode::Write;

RunRowId require_run(Connection& connection, const std::string& run_id) {
  if (const std::optional<RunRowId> row = find_run(connection, run_id)) return *row;
  throw StoreError(StoreError::Cause::Missing,
                   fmt::format("the database {} no longer has the run {}; was it pruned or replaced?",
                               connection.file().string(), run_id));
}

std::int64_t next_position(Connection& connection, RunRowId run) {
  Query row(connection, "SELECT position + 1 FROM results WHERE run = ? ORDER BY position DESC LIMIT 1");
  return row.with(run).next() ? row.integer() : 0;
}

std::bitset<128> hash_bits(std::string_view text) {
  const std::string digits = hash_text(text);
  const auto half = [&](std::size_t at) {
    std::uint64_t bits = 0;
    std::from_chars(digits.data() + at, digits.data() + at + 16, bits, 16);
    return std::bitset<128>(bits);
  };
  return half(0) << 64 | half(16);
}

/// Writes a result at its configuration's position, or else at the end. Returns the configuration's JSON.
std::string place_result(Connection& connection, RunRowId run, ResultPositions& positions,
                         const Result& result) {
  std::string json = to_json(result.config);
  const std::int64_t position = positions.try_emplace(hash_bits(json), std::ssize(positions)).first->second;
  write_result(connection, run, position, json, result);
  return json;
}

bool has_timed_finalist(std::span<const Finalist> finalists) {
  return std::ranges::any_of(finalists, [](const Finalist& each) { return each.timing.valid(); });
}

/// Adds whole runs inside one transaction.
class RunInserter {
 public:
  explicit RunInserter(Connection& connection)
      : connection_(connection), writing_(connection, writing_mode) {}

  void add(const RunRecord& record) {
    const Run& run = record.run;
    const std::int64_t use = spec_use_of(run, has_timed_finalist(record.finalists));
    std::int64_t& used_ms = last_use_ms_.try_emplace({run.kernel, run.fingerprint}, use).first->second;
    used_ms = std::max(used_ms, use);

    const std::optional<RunRowId> known = find_run(connection_, run.id);
    if (known && !is_more_complete(record, *known)) {
      add_missing_profiles(run, *known);
      ++counts_.known_runs;
      return;
    }
    if (known) execute_with(connection_, "DELETE FROM results WHERE run = ?", *known);
    const std::optional<Run> replaced = known ? std::optional(run_at(connection_, *known)) : std::nullopt;
    const RunRowId row = write_run(connection_, run, known);
    if (replaced) add_missing_profiles(*replaced, row);
    ResultPositions positions;
    positions.reserve(record.results.size());
    for (const Result& result : record.results) place_result(connection_, row, positions, result);
    write_finalists(connection_, row, record.finalists);
    changed_keys_.insert(key_of(run));
    ++counts_.runs;
    counts_.results += positions.size();
  }

  /// Adds a spec, after the runs that use it. Specs with one fingerprint can differ in values and
  /// constraints. The one with the latest finals is kept, in whichever order they arrive.
  void add(const StoredSpec& spec) {
    write_spec_row(connection_, spec, last_use_ms_[{spec.kernel, spec.fingerprint}],
                   ReplaceSpec::IfUsedLater);
  }

  /// Adds the specs of the runs added so far, from the database that they came from.
  void add_specs_of(const Store& source) {
    for (const auto& [version, used_ms] : last_use_ms_) {
      if (const std::optional<StoredSpec> spec = source.spec(version.first, version.second)) add(*spec);
    }
    last_use_ms_.clear();
  }

  MergeCounts commit() {
    for (const TuningKey& key : changed_keys_) update_winners(connection_, key);
    writing_.commit();
    return counts_;
  }

 private:
  // Two copies of a run differ if the file was copied during the run, or was pruned since.
  bool is_more_complete(const RunRecord& record, RunRowId known) {
    const Run stored = run_at(connection_, known);
    const std::int64_t finalists = std::ssize(read_finalists(connection_, stored.id, "TRUE"));
    const std::int64_t results = count_results(connection_, known);
    return std::tuple(record.run.finished, record.run.portfolio.has_value(), std::ssize(record.finalists),
                      std::ssize(record.results), record.run.elapsed_s,
                      record.run.dropped) > std::tuple(stored.finished, stored.portfolio.has_value(),
                                                       finalists, results, stored.elapsed_s, stored.dropped);
  }

  /// Profiles are added after a run has ended, so each copy of it may have some that the others lack.
  void add_missing_profiles(const Run& copy, RunRowId row) {
    if (copy.profiles.empty()) return;
    Run stored = run_at(connection_, row);
    for (const Profile& profile : copy.profiles) {
      if (std::ranges::count(stored.profiles, profile.config, &Profile::config) == 0)
        stored.profiles.push_back(profile);
    }
    write_run(connection_, stored, row);
  }

  Connection& connection_;
  CheckedTransaction writing_;
  MergeCounts counts_;
  std::map<std::pair<std::string, std::string>, std::int64_t> last_use_ms_;
  std::set<TuningKey> changed_keys_;
};

}  // namespace

void Store::begin_run(const Run& run, const StoredSpec& spec) {
  CheckedTransaction writing(*connection_, writing_mode);
  write_run(*connection_, run, find_run(*connection_, run.id));
  if (!spec.rules.empty()) write_spec_row(*connection_, spec, spec_use_of(run, false), ReplaceSpec::Never);
  writing.commit();
  open_runs_[run.id].spec = spec;
}

void Store::add_results(const std::string& run_id, std::span<const Result> results, const Caveats& caveats) {
  if (results.empty() && caveats == Caveats{}) return;
  CheckedTransaction writing(*connection_, writing_mode);
  const RunRowId run = require_run(*connection_, run_id);

  // The positions are cached again only after the commit, so a failed write leaves no wrong ones.
  ResultPositions positions = std::exchange(open_runs_[run_id].positions, {});
  if (std::ssize(positions) != next_position(*connection_, run)) {
    positions.clear();
    Query rows(*connection_, "SELECT config, position FROM results WHERE run = ?");
    for (rows.with(run); rows.next();) {
      const std::bitset<128> hash = hash_bits(rows.text());
      positions.emplace(hash, rows.integer());
    }
  }
  bool finalist_failed = false;
  for (const Result& result : results) {
    const std::string json = place_result(*connection_, run, positions, result);
    if (result.at_fault() && is_eligible_finalist(*connection_, run_id, json)) finalist_failed = true;
  }
  Run stored = run_at(*connection_, run);
  if (const Caveats all = stored.caveats | caveats; all != stored.caveats) {
    stored.caveats = all;
    write_run(*connection_, stored, run);
  }
  if (finalist_failed) update_winners(*connection_, key_of(stored));
  writing.commit();
  open_runs_[run_id].positions = std::move(positions);
}

void Store::end_run(const Run& run, std::span<const Finalist> finalists) {
  CheckedTransaction writing(*connection_, writing_mode);
  const RunRowId row = write_run(*connection_, run, require_run(*connection_, run.id));
  if (!finalists.empty()) {
    write_finalists(*connection_, row, finalists);
    update_winners(*connection_, key_of(run));
  }
  if (const StoredSpec& spec = open_runs_[run.id].spec; !spec.rules.empty() && has_timed_finalist(finalists))
    write_spec_row(*connection_, spec, spec_use_of(run, true), ReplaceSpec::Always);
  writing.commit();
  open_runs_.erase(run.id);
}

void Store::set_portfolio(const std::string& run_id, const Portfolio& portfolio) {
  CheckedTransaction writing(*connection_, writing_mode);
  const RunRowId row = require_run(*connection_, run_id);
  Run run = run_at(*connection_, row);
  run.portfolio = portfolio;
  write_run(*connection_, run, row);
  writing.commit();
}

void Store::add_profiles(const std::string& run_id, std::span<const Profile> profiles) {
  CheckedTransaction writing(*connection_, writing_mode);
  const RunRowId row = require_run(*connection_, run_id);
  Run run = run_at(*connection_, row);
  for (const Profile& profile : profiles) {
    std::erase_if(run.profiles, [&](const Profile& each) { return each.config == profile.config; });
    run.profiles.push_back(profile);
  }
  write_run(*connection_, run, row);
  writing.commit();
}

std::size_t Store::add_records(std::span<const RunRecord> records, std::span<const StoredSpec> specs) {
  RunInserter inserter(*connection_);
  for (const RunRecord& record : records) inserter.add(record);
  for (const StoredSpec& spec : specs) inserter.add(spec);
  return inserter.commit().runs;
}

MergeCounts Store::merge(std::span<const Store> sources) {
  RunInserter inserter(*connection_);
  for (const Store& source : sources) {
    // Reading the destination itself would wait for the lock that is held here.
    std::error_code ignored;
    if (std::filesystem::equivalent(source.path(), path(), ignored)) continue;
    const CheckedTransaction snapshot(*source.connection_, Connection::Mode::Read);
    for (const Run& run : source.runs()) inserter.add(source.record(run));
    inserter.add_specs_of(source);
  }
  return inserter.commit();
}

}  // namespace warptune
