// Builds random histories in a user's and a shipped database, and checks after every step that lookup,
// `list`, the reports, the exported header and the SQL view name the same winners.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "db/base/words.hpp"
#include "db/formats/header/header_tables.hpp"
#include "db/lookup/catalog.hpp"
#include "db/lookup/inventory.hpp"
#include "db/store/config_json.hpp"
#include "reports/data/study_reader.hpp"
#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

class RandomHistory {
 public:
  explicit RandomHistory(unsigned seed) : random_(seed) {
    for (const char* source : {"// one", "// two", "// three"})
      versions_.push_back(stored_spec(scale_rules, source));
  }

  DatabasePaths paths() const { return {user_, dir_ / "shipped.db"}; }

  void take_step() {
    // Picking among three versions also undoes edits.
    if (one_in(4)) version_ = below(versions_.size());
    switch (below(10)) {
      case 0:
      case 1:
        return tune(dir_ / "shipped.db");
      case 2:
        return tune(dir_ / "node.db");
      case 3:
        return merge(dir_ / (one_in(3) ? "shipped.db" : "node.db"));
      case 4:
        return one_in(2) ? import_run() : prune();
      default:
        return tune(user_);
    }
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  RunRecord random_record() {
    std::vector<Result> results;
    for (const std::int64_t width : {32, 64, 128, 256}) {
      if (one_in(3)) continue;
      results.push_back(one_in(5) ? failed(tile(width))
                                  : timed(tile(width), 10 + static_cast<double>(below(9))));
      results.back().inconclusive = !results.back().timed() && one_in(3);
    }
    RunRecord record{sample_record(fmt::format("run{}", ++clock_), 0, {}, 0).run, results};
    record.run.started_ms = clock_ + (one_in(6) ? 0 : 100);  // Some machines' clocks are behind.
    record.run.fingerprint = versions_[version_].fingerprint;
    record.run.problem.dimensions[0].second = one_in(2) ? 1024 : 64;
    record.run.cache = one_in(6) ? CacheMode::Warm : CacheMode::Cold;
    record.run.caveats.unverified = one_in(8);
    std::erase_if(results, std::not_fn(&Result::timed));
    std::ranges::stable_sort(results, {}, time_of);
    for (const Result& result : std::span(results).first(std::min<std::size_t>(results.size(), 2)))
      record.finalists.push_back({result.config, result.timing});
    return record;
  }

  void tune(const std::filesystem::path& file) {
    const RunRecord record = random_record();
    warptune::Run begun = record.run;
    begun.finished = false;
    Store store(file, Store::Access::Write);
    store.begin_run(begun, versions_[version_]);
    store.add_results(begun.id, record.results);
    const bool interrupted = one_in(4);
    if (!interrupted) store.end_run(record.run, record.finalists);
  }

  void import_run() {
    RunRecord record = random_record();
    record.run.origin = Origin::Imported;
    record.run.fingerprint.clear();
    add(user_, {record});
  }

  void merge(const std::filesystem::path& source) const {
    Store(user_, Store::Access::Write).merge(open_for_reading({source}));
  }

  void prune() const { Store(user_, Store::Access::Write).prune(std::nullopt, false); }

  std::mt19937 random_;
  ScratchDir dir_;
  std::filesystem::path user_ = dir_ / "user.db";
  std::vector<StoredSpec> versions_;
  std::size_t version_ = 0;
  std::int64_t clock_ = 0;
};

std::string described_winner(const warptune::Run& run, const Config& config, double time_us, bool stale) {
  return fmt::format("{} {} {} us{}", run.id, to_text(config), time_us, stale ? " stale" : "");
}

/// Returns whether a configuration has failed at a size in any run of a version.
bool has_ever_failed(std::span<const Store> stores, const Config& config, const Problem& size,
                     const std::string& fingerprint) {
  bool found = false;
  for (const Store& store : stores) {
    for (const warptune::Run& run : store.runs()) {
      if (run.problem != size || run.fingerprint != fingerprint) continue;
      store.for_each_result(run.id,
                            [&](const Result& each) { found |= each.at_fault() && each.config == config; });
    }
  }
  return found;
}

/// The view sees one file, so it still shows a shipped winner that has failed for the user. `list` then names
/// the next finalist of the same run.
void expect_view_names(const InventoryEntry& entry, const Store& users, bool shipped) {
  const warptune::Run& run = entry.run();
  const std::string in_view =
      sql(entry.database, fmt::format("SELECT config FROM best_configs WHERE run_id = '{}'", run.id));
  if (in_view == to_json(entry.winner()->config) + "\n") return;
  const std::optional<Config> config = config_from_json(trimmed(in_view));
  EXPECT_TRUE(shipped && config && has_ever_failed({&users, 1}, *config, run.problem, run.fingerprint))
      << "the view has " << in_view << " for " << run.id;
}

/// Checks each winner that `list` names against the other readers, and counts the kinds of winner.
void expect_same_winners(const DatabasePaths& paths, std::map<std::string, int>& seen) {
  const std::vector<Store> stores = open_for_reading(paths);
  const std::vector<reports::Study> studies = reports::StudyReader(paths).studies({});
  std::vector<std::string> notes;
  const std::vector<HeaderTable> tables = header_tables(ExportSource(stores, {}), std::nullopt, notes);
  for (const InventoryEntry& entry : inventory(stores, "", "")) {
    const warptune::Run& run = entry.run();
    Catalog catalog(open_for_reading(paths));
    if (entry.winner() == nullptr) {
      for (const reports::Study& study : studies)
        EXPECT_FALSE(key_of(study.run) == key_of(run) && study.has_winner());
      ++seen["none"];
      continue;
    }
    const Finalist& winner = *entry.winner();
    const std::string listed = described_winner(run, winner.config, winner.timing.median_us, entry.stale);
    const bool shipped = entry.database == paths.shipped;
    ++seen[entry.stale ? "stale" : shipped ? "shipped" : std::string(name_of(run.origin))];

    const auto study = std::ranges::find(studies, reports::study_key(run), [](const reports::Study& each) {
      return reports::study_key(each.run);
    });
    ASSERT_TRUE(study != studies.end() && study->has_winner()) << listed;
    EXPECT_EQ(described_winner(study->run, study->candidates.config(*study->best),
                               study->time_us(*study->best), !study->stale.empty()),
              listed);

    expect_view_names(entry, stores.front(), shipped);

    // Lookup also skips another version's winner if it has failed in the current version.
    const std::string current = catalog.versions().current_fingerprint("scale");
    if (run.fingerprint == current || !has_ever_failed(stores, winner.config, run.problem, current)) {
      const Choice choice =
          catalog.choose({.kernel = "scale", .size = to_text(run.problem), .device = run.gpu});
      ASSERT_EQ(choice.match, Match::Exact) << listed;
      EXPECT_EQ(described_winner(choice.source->run, choice.config, choice.source->timing.median_us,
                                 !choice.stale_reason.empty()),
                listed);
    }

    if (entry.stale) continue;
    std::vector<std::string> in_header;
    for (const HeaderTable& table : tables) {
      for (const auto& each : table.entries) {
        if (key_of(each.run) != key_of(run)) continue;
        const Finalist& first = each.choices.front();
        in_header.push_back(described_winner(each.run, first.config, first.timing.median_us, false));
      }
    }
    EXPECT_THAT(in_header, ::testing::ElementsAre(listed));
  }
}

/// Checks that a version with a winner in the user's database gets one of its own if it asks by fingerprint.
void expect_own_winners(const DatabasePaths& paths, std::map<std::string, int>& seen) {
  const std::vector<Store> stores = open_for_reading({paths.user});
  if (stores.empty()) return;
  Catalog catalog(open_for_reading({paths.user}));
  for (const warptune::Run& run : stores[0].runs()) {
    const std::optional<CurrentWinner> own = stores[0].winner_for(run);
    if (!own || own->run.id != run.id || run.fingerprint.empty()) continue;
    const Choice choice = catalog.choose({.kernel = "scale",
                                          .fingerprint = run.fingerprint,
                                          .size = to_text(run.problem),
                                          .device = run.gpu,
                                          .cache = run.cache});
    ASSERT_EQ(choice.match, Match::Exact) << run.id;
    EXPECT_EQ(choice.source->run.id, run.id);
    EXPECT_EQ(choice.config, own->finalists.front().config);
    if (stores[0].current_winner(key_of(run), run.cache, run.objective)->run.id != run.id) ++seen["replaced"];
  }
}

TEST(EveryReader, NamesTheSameWinnerAfterEachStepOfARandomHistory) {
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < 25; ++seed) {
    RandomHistory history(seed);
    for (int step = 0; step < 16; ++step) {
      history.take_step();
      expect_same_winners(history.paths(), seen);
      if (step % 4 == 3) expect_own_winners(history.paths(), seen);
      ASSERT_FALSE(::testing::Test::HasFailure()) << "seed " << seed << ", step " << step;
    }
  }
  for (const char* kind : {"none", "stale", "shipped", "measured", "imported", "replaced"})
    EXPECT_GT(seen[kind], 0) << kind;
}

TEST(EveryReader, PrefersTheUsersWinnerButNamesAShippedOneWhereTheUserHasNone) {
  const ScratchDir dir;
  const DatabasePaths paths{dir / "user.db", dir / "shipped.db"};
  RunRecord failing = tuned("64x64", {failed(tile(64))});
  failing.finalists.clear();
  RunRecord shipped = tuned("64x64", {timed(tile(64), 1), timed(tile(256), 2)});
  shipped.finalists.push_back({tile(256), timing_of(2)});
  add(*paths.user, {tuned("1024x1024", {timed(tile(128), 9)}), failing}, {scale_spec()});
  add(*paths.shipped, {tuned("1024x1024", {timed(tile(64), 1)}), shipped}, {scale_spec()});
  const std::vector<InventoryEntry> entries = inventory(open_for_reading(paths), "", "");
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].database, paths.shipped);
  EXPECT_EQ(entries[0].winner()->config, tile(256)) << "the shipped winner has failed for this user";
  EXPECT_EQ(entries[1].database, paths.user);
  EXPECT_EQ(entries[1].winner()->config, tile(128));
}

}  // namespace
}  // namespace warptune::testing
