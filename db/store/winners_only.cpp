#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "db/base/hash.hpp"
#include "db/store/store.hpp"

namespace warptune {
namespace {

auto slot_of(const Run& run) {
  return std::tuple(run.gpu.name, run.gpu.arch, run.gpu.sm_count, run.kernel, run.problem, run.cache,
                    run.objective);
}

struct Extract {
  std::set<decltype(slot_of({}))> slots;  ///< Those that have a winner.
  std::set<std::pair<std::string, std::string>> codes;
  std::vector<RunRecord> records;
  std::vector<StoredSpec> specs;
};

void extract_from(const Store& store, Extract& extract) {
  const std::vector<KeySummary> key_summaries = store.key_summaries();
  std::set<std::string> standing;
  for (CurrentWinner& each : store.current_winners()) {
    Run& run = each.run;
    standing.insert(run.id);
    if (run.origin == Origin::Replayed || !extract.slots.insert(slot_of(run)).second) continue;
    if (extract.codes.emplace(run.kernel, run.fingerprint).second) {
      if (auto spec = store.spec(run.kernel, run.fingerprint)) extract.specs.push_back(std::move(*spec));
    }
    for (const KeySummary& summary : key_summaries) {
      if (key_of(summary.latest) == key_of(run)) run.dropped += summary.candidates;
    }
    extract.records.push_back({run, store.blocking_failures(run.id), store.finalists(run.id)});
  }
  for (const Run& run : store.runs()) {
    if (standing.contains(run.id)) continue;
    RunRecord record{run, store.blocking_failures(run.id), store.withdrawn_finalists(run.id)};
    if (!record.results.empty() || !record.finalists.empty()) extract.records.push_back(std::move(record));
  }
}

/// So that a slip of the name cannot cost anyone their results.
void check_replaceable(const std::filesystem::path& file, const Extract& extract) {
  const auto refusal = [&](const std::string& what) {
    return InputError(
        fmt::format("{} holds {}, which would be lost; name another file", file.string(), what));
  };
  const Store earlier(file, Store::Access::Read);
  for (const Run& run : earlier.runs()) {
    const std::vector<Result> warnings = earlier.blocking_failures(run.id);
    earlier.for_each_result(run.id, [&](const Result& result) {
      if (std::ranges::count(warnings, result) == 0) throw refusal("results");
    });
  }
  for (const auto& [run, finalists] : earlier.current_winners()) {
    if (extract.slots.contains(slot_of(run))) continue;
    throw refusal(fmt::format("a winner of {} {} on {}", run.kernel, to_text(run.problem), run.gpu.name));
  }
}

}  // namespace

std::size_t write_winners_only(std::span<const Store> stores, const std::filesystem::path& file) {
  if (!file.has_filename()) throw InputError(fmt::format("'{}' is not the name of a file", file.string()));
  Extract extract;
  for (const Store& store : stores) extract_from(store, extract);
  std::error_code error;
  if (std::filesystem::exists(file, error)) check_replaceable(file, extract);

  const std::string draft = fmt::format("{}.{}.tmp", file.string(), random_id().substr(0, 8));
  try {
    Store(draft, Store::Access::Write).add_records(extract.records, extract.specs);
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
  return extract.slots.size();
}

}  // namespace warptune
