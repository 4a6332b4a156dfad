#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>

#include "db/store/store.hpp"
#include "db/text/output_file.hpp"

namespace warptune {
namespace {

/// A database has at most one winner per slot.
using WinnerSlot = std::tuple<TuningKey, CacheMode, Objective>;

WinnerSlot slot_of(const Run& run) { return {key_of(run), run.cache, run.objective}; }

/// The contents of the new database.
struct WinnersOnlyContents {
  std::set<WinnerSlot> slots;  ///< The slots that have a winner.
  std::set<std::pair<std::string, std::string>> versions;
  std::vector<RunRecord> records;
  std::vector<StoredSpec> specs;

  void add(RunRecord record, const Store& store) {
    const Run& run = records.emplace_back(std::move(record)).run;
    if (!versions.emplace(run.kernel, run.fingerprint).second) return;
    if (std::optional<StoredSpec> spec = store.spec(run.kernel, run.fingerprint))
      specs.push_back(std::move(*spec));
  }
};

std::map<std::string, RunRecord> blocking_records_by_id(const Store& store) {
  std::map<std::string, RunRecord> by_id;
  for (RunRecord& record : store.blocking_records()) std::swap(by_id[record.run.id], record);
  return by_id;
}

void add_winners_of(const Store& store, WinnersOnlyContents& contents) {
  const auto reading = store.lock_for_reading();
  std::map<TuningKey, KeySummary> summaries = store.key_summaries();
  std::map<std::string, RunRecord> blocking = blocking_records_by_id(store);
  for (Run& run : store.portfolio_runs()) blocking.try_emplace(run.id, RunRecord{run});
  for (CurrentWinner& winner : store.current_winners()) {
    Run& run = winner.run;
    std::vector<Result> failures = std::move(blocking[run.id].results);
    blocking.erase(run.id);
    if (run.origin == Origin::Replayed || !contents.slots.insert(slot_of(run)).second) continue;
    run.dropped += summaries[key_of(run)].candidates;
    contents.add({run, std::move(failures), store.finalists(run.id)}, store);
  }
  for (auto& [id, record] : blocking) contents.add(std::move(record), store);
}

/// Refuses to replace a file whose results or winners would be lost, as after a mistyped name.
void check_replaceable(const std::filesystem::path& file, const WinnersOnlyContents& contents) {
  const auto refusal = [&](const std::string& what) {
    return InputError(
        fmt::format("{} holds {}, which would be lost; name another file", file.string(), what));
  };
  const Store earlier(file, Store::Access::Read);
  const auto reading = earlier.lock_for_reading();
  std::map<std::string, RunRecord> blocking = blocking_records_by_id(earlier);
  for (const Run& run : earlier.runs()) {
    std::size_t failures_left = blocking[run.id].results.size();
    earlier.for_each_result(run.id, [&](const Result& /*result*/) {
      if (failures_left-- == 0) throw refusal("results");
    });
  }
  for (const auto& [run, finalists] : earlier.current_winners()) {
    if (contents.slots.contains(slot_of(run))) continue;
    throw refusal(fmt::format("a winner of {} {} on {}", run.kernel, to_text(run.problem), run.gpu.name));
  }
}

}  // namespace

std::size_t write_winners_only(std::span<const Store> stores, const std::filesystem::path& file) {
  std::error_code absent;
  WinnersOnlyContents contents;
  for (const Store& store : stores) {
    if (std::filesystem::equivalent(store.path(), file, absent))
      throw InputError(
          fmt::format("{} is the database that the winners come from; name another file", file.string()));
    add_winners_of(store, contents);
  }
  if (std::filesystem::is_regular_file(file, absent) && !is_stream(file)) check_replaceable(file, contents);
  // Every database that warptune creates gets its folder too. If that fails, OutputFile names the cause.
  if (file.has_filename()) std::filesystem::create_directories(file.parent_path(), absent);

  OutputFile output(file, OutputFile::Contents::Database);
  const std::string draft = output.draft_path();
  try {
    Store(draft, Store::Access::Write).add_records(contents.records, contents.specs);
  } catch (const StoreError& failure) {
    std::string reason = failure.what();
    if (const std::size_t at = reason.find(draft); at != std::string::npos)
      reason.replace(at, draft.size(), file);
    throw StoreError(failure.cause(), reason);
  }
  output.commit();
  return contents.slots.size();
}

}  // namespace warptune
