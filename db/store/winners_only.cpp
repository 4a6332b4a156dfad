#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include <map>
#include "db/base/hash.hpp"
#include "db/store/store.hpp"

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
};

void add_winners_of(const Store& store, WinnersOnlyContents& contents) {
  std::map<TuningKey, KeySummary> summaries = store.key_summaries();
  std::set<std::string> winning_runs;
  for (CurrentWinner& each : store.current_winners()) {
    Run& run = each.run;
    winning_runs.insert(run.id);
    if (run.origin == Origin::Replayed || !contents.slots.insert(slot_of(run)).second) continue;
    if (contents.versions.emplace(run.kernel, run.fingerprint).second) {
      if (auto spec = store.spec(run.kernel, run.fingerprint)) contents.specs.push_back(std::move(*spec));
    }
    run.dropped += summaries[key_of(run)].candidates;
    contents.records.push_back({run, store.blocking_failures(run.id), store.finalists(run.id)});
  }
  for (const Run& run : store.runs()) {
    if (winning_runs.contains(run.id)) continue;
    RunRecord record{run, store.blocking_failures(run.id), store.withdrawn_finalists(run.id)};
    if (!record.results.empty() || !record.finalists.empty()) contents.records.push_back(std::move(record));
  }
}

/// Refuses to replace a file whose results or winners would be lost, as after a mistyped name.
void check_replaceable(const std::filesystem::path& file, const WinnersOnlyContents& contents) {
  const auto refusal = [&](const std::string& what) {
    return InputError(
        fmt::format("{} holds {}, which would be lost; name another file", file.string(), what));
  };
  const Store earlier(file, Store::Access::Read);
  for (const Run& run : earlier.runs()) {
    const std::vector<Result> kept_failures = earlier.blocking_failures(run.id);
    earlier.for_each_result(run.id, [&](const Result& result) {
      if (std::ranges::count(kept_failures, result) == 0) throw refusal("results");
    });
  }
  for (const auto& [run, finalists] : earlier.current_winners()) {
    if (contents.slots.contains(slot_of(run))) continue;
    throw refusal(fmt::format("a winner of {} {} on {}", run.kernel, to_text(run.problem), run.gpu.name));
  }
}

}  // namespace

std::size_t write_winners_only(std::span<const Store> stores, const std::filesystem::path& file) {
  if (!file.has_filename()) throw InputError(fmt::format("'{}' is not the name of a file", file.string()));
  WinnersOnlyContents contents;
  for (const Store& store : stores) add_winners_of(store, contents);
  std::error_code error;
  if (std::filesystem::exists(file, error)) check_replaceable(file, contents);

  const std::string draft = fmt::format("{}.{}.tmp", file.string(), random_id().substr(0, 8));
  try {
    Store(draft, Store::Access::Write).add_records(contents.records, contents.specs);
    std::filesystem::rename(draft, file, error);
    if (error)
      throw StoreError(StoreError::Cause::Io, fmt::format("cannot write {}: {}", draft, error.message()));
  } catch (const std::exception& failure) {
    std::filesystem::remove(draft, error);
    std::string reason = failure.what();
    if (const std::size_t at = reason.find(draft); at != std::string::npos)
      reason.replace(at, draft.size(), file);
    throw StoreError(StoreError::Cause::Io, reason);
  }
  return contents.slots.size();
}

}  // namespace warptune
