#include <gmock/gmock.h>

#include <algorithm>

#include "tests/store/samples.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

std::vector<Store> readers(const ScratchDir& dir, const std::vector<std::string>& names) {
  std::vector<Store> stores;
  stores.reserve(names.size());
  for (const std::string& name : names) stores.emplace_back(dir / name, Store::Access::Read);
  return stores;
}

std::string everything_in(const std::filesystem::path& file) {
  return sql(
      file,
      "SELECT uid, finished, position, config, status FROM runs JOIN results ON run = id ORDER BY 1, 3;"
      "SELECT uid, rank, config, eligible FROM runs JOIN finalists ON run = id ORDER BY 1, 2;"
      "SELECT * FROM specs ORDER BY 1, 2; SELECT * FROM best_configs ORDER BY run_id");
}

TEST(Merge, GivesTheSameInAnyOrderAndChangesNoByteWhenRepeated) {
  const ScratchDir dir;
  const RunRecord whole = sample_record("deep", 1, {timed(tile(1), 10), timed(tile(2), 11)}, 2);
  RunRecord copied_early = sample_record("deep", 1, {timed(tile(1), 10)}, 0);
  copied_early.run.finished = false;
  add(dir / "a", {whole}, {{"scale", "v1", "z: narrow ranges", "[]"}});
  add(dir / "b", {copied_early, sample_record("short", 2, {timed(tile(3), 20)})},
      {{"scale", "v1", "a: wide ranges", "[]"}});
  add(dir / "c", {sample_record("caught", 3, {failed(tile(1))}, 0)}, {opaque_spec("m: no finals")});

  std::vector<std::string> order{"a", "b", "c"};
  std::string first;
  do {
    const std::filesystem::path file = dir / (order[0] + order[1] + order[2]);
    Store store(file, Store::Access::Write);
    for (const std::string& name : order) store.merge(readers(dir, {name}));
    if (first.empty()) first = everything_in(file);
    EXPECT_EQ(everything_in(file), first);
    EXPECT_EQ(store.current_winners().at(0).finalists.at(0).config, tile(2));
    EXPECT_EQ(store.runs().at(0), whole.run);
    EXPECT_EQ(store.spec("scale", "v1")->rules, "a: wide ranges");

    const std::string before = contents_of(file);
    EXPECT_EQ(store.merge(readers(dir, {"a", "b", "c", file.filename()})).runs, 0);
    EXPECT_TRUE(contents_of(file) == before);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Merge, ADamagedSourceUndoesTheOthers) {
  const ScratchDir dir;
  add(dir / "good", {sample_record("a", 1, {timed(tile(1), 10)})}, {opaque_spec()});
  add(dir / "bad", {sample_record("b", 2, {timed(tile(1), 10)})});
  sql(dir / "bad", "UPDATE results SET config = '{'");
  Store store(dir / "all", Store::Access::Write);
  EXPECT_THAT([&] { store.merge(readers(dir, {"good", "bad"})); },
              ::testing::ThrowsMessage<StoreError>(::testing::HasSubstr("bad is damaged")));
  EXPECT_TRUE(store.runs().empty());
}

class Prune : public ::testing::Test {
 protected:
  Prune() {
    RunRecord old_code = sample_record("old code", 1, {timed(tile(1), 10), timed(tile(2), 11)});
    old_code.run.fingerprint = "v0";
    add(file_,
        {old_code, sample_record("won", 2, {timed(tile(1), 10), timed(tile(2), 11), timed(tile(3), 12)}, 2),
         sample_record("caught", 3, {failed(tile(1))}, 0),
         sample_record("recent", 9, {timed(tile(4), 13)}, 0)},
        {{"scale", "v0", "{}", "[]"}, {"scale", "v1", "{}", "[]"}});
  }

  std::string runs_left() const { return sql(file_, "SELECT uid FROM runs ORDER BY started_ms"); }

  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "a.db";
};

TEST_F(Prune, DropsReplacedCodeWithItsSpec) {
  const PruneCounts pruned = Store(file_, Store::Access::Write).prune(std::nullopt, false);
  EXPECT_EQ(std::pair(pruned.runs, pruned.results), std::pair(1L, 2L));
  EXPECT_EQ(runs_left(), "won\ncaught\nrecent\n");
  EXPECT_EQ(sql(file_, "SELECT fingerprint FROM specs"), "v1\n");
}

TEST_F(Prune, ByAgeKeepsTheWinnerAndRevivesNoFailure) {
  const std::string winners = sql(file_, "SELECT * FROM best_configs");
  const PruneCounts counted = Store(file_, Store::Access::Read).prune(5, true);
  const PruneCounts pruned = Store(file_, Store::Access::Write).prune(5, false);
  EXPECT_EQ(std::pair(pruned.runs, pruned.results), std::pair(1L, 5L));
  EXPECT_EQ(std::pair(counted.runs, counted.results), std::pair(1L, 5L));
  EXPECT_EQ(runs_left(), "won\ncaught\nrecent\n");
  EXPECT_EQ(sql(file_, "SELECT * FROM best_configs"), winners);

  Store copy(dir_ / "copy", Store::Access::Write);
  copy.merge(readers(dir_, {"a.db"}));
  EXPECT_EQ(sql(dir_ / "copy", "SELECT * FROM best_configs"), winners);
}

TEST_F(Prune, AFileOfWinnersAnswersTheSameAndReplacesNoResults) {
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(write_winners_only(readers(dir_, {"a.db"}), dir_ / "ship"), 1);
  EXPECT_EQ(sql(dir_ / "ship", "SELECT * FROM best_configs"), sql(file_, "SELECT * FROM best_configs"));
  EXPECT_EQ(sql(dir_ / "ship", "SELECT status FROM results; SELECT fingerprint FROM specs"),
            "wrong_output\nv1\n");
  EXPECT_THROW(write_winners_only(readers(dir_, {"a.db"}), file_), InputError);
  EXPECT_THROW(write_winners_only(readers(dir_, {"a.db"}), dir_ / "folder/"), InputError);
  EXPECT_THROW(write_winners_only(readers(dir_, {"a.db"}), dir_.write("notes", "dear diary")), StoreError);
  EXPECT_EQ(runs_left(), "old code\nwon\ncaught\nrecent\n");
}

TEST_F(Prune, KeepsWhereAWinnerFailsAndCountsWhatItDropped) {
  RunRecord elsewhere =
      sample_record("elsewhere", 4, {timed(tile(5), 9), failed(tile(2)), failed(tile(6))}, 0);
  elsewhere.run.problem = parse_problem("rows=33,cols=31,type=f32");
  add(file_, {elsewhere});
  for (int time = 0; time < 2; ++time) write_winners_only(readers(dir_, {"a.db"}), dir_ / "ship");
  Store(file_, Store::Access::Write).prune(5, false);
  for (const std::filesystem::path& file : {file_, dir_ / "ship"}) {
    EXPECT_TRUE(holds_exactly(Store(file, Store::Access::Read).failures("elsewhere"), {tile(2)}));
    EXPECT_EQ(sql(file, "SELECT dropped FROM runs WHERE uid = 'won'"), file == file_ ? "3\n" : "4\n");
  }
}

TEST_F(Prune, AWithdrawnWinnerStaysSoWhenAnOlderCopyIsMergedIn) {
  // The run that it won no longer stands.
  const RunRecord first = sample_record("first", 1, {timed(tile(1), 10)});
  add(dir_ / "node", {first}, {opaque_spec()});
  add(dir_ / "all", {first, sample_record("second", 2, {timed(tile(2), 20), failed(tile(1))})},
      {opaque_spec()});
  for (int time = 0; time < 2; ++time) {
    write_winners_only(readers(dir_, {"all"}), dir_ / "ship");
    Store(dir_ / "all", Store::Access::Write).prune(5, false);
  }
  for (const char* name : {"all", "ship"}) {
    Store store(dir_ / name, Store::Access::Write);
    store.merge(readers(dir_, {"node"}));
    EXPECT_EQ(store.current_winners().at(0).finalists.at(0).config, tile(2)) << name;
  }
}

TEST_F(Prune, AFileOfWinnersDoesNotReplaceOneWithOtherWinners) {
  RunRecord other = sample_record("other", 1, {timed(tile(1), 10)});
  other.run.gpu = small_gpu();
  add(dir_ / "pruned", {other});
  Store(dir_ / "pruned", Store::Access::Write).prune(5, false);
  const std::string before = contents_of(dir_ / "pruned");
  EXPECT_THAT([&] { write_winners_only(readers(dir_, {"a.db"}), dir_ / "pruned"); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("on Acme Small")));
  EXPECT_TRUE(contents_of(dir_ / "pruned") == before);
}

TEST_F(Prune, AFileOfWinnersDoesNotReplaceADatabaseOfFailures) {
  add(dir_ / "failures.db", {sample_record("lost", 1, {failed(tile(7))}, 0)});
  EXPECT_THROW(write_winners_only(readers(dir_, {"a.db"}), dir_ / "failures.db"), InputError);
}

TEST_F(Prune, AFileOfWinnersFollowsLinksKeepsModesAndNeverReplacesItsSource) {
  namespace fs = std::filesystem;
  fs::create_symlink("deployed", dir_ / "link");
  write_winners_only(readers(dir_, {"a.db"}), dir_ / "link");
  fs::permissions(dir_ / "deployed", fs::perms::owner_read | fs::perms::owner_write);
  add(file_, {sample_record("faster", 10, {timed(tile(8), 1)})});
  write_winners_only(readers(dir_, {"a.db"}), dir_ / "link");
  EXPECT_TRUE(fs::is_symlink(dir_ / "link"));
  EXPECT_EQ(fs::status(dir_ / "deployed").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(sql(dir_ / "deployed", "SELECT run_id FROM best_configs"), "faster\n");
  EXPECT_THROW(write_winners_only(readers(dir_, {"deployed"}), dir_ / "link"), InputError);
  EXPECT_EQ(write_winners_only(readers(dir_, {"a.db"}), dir_ / "new folder/ship"), 1);
}

TEST_F(Prune, KeepsUndatedImports) {
  RunRecord undated = sample_record("undated", 0, {timed(tile(1), 9), timed(tile(2), 10)});
  undated.run.kernel = "other";
  add(file_, {undated});
  Store(file_, Store::Access::Write).prune(5, false);
  EXPECT_EQ(results_of(Store(file_, Store::Access::Read), "undated"), undated.results);
  EXPECT_EQ(sql(file_, "SELECT tuned_at IS NULL FROM best_configs WHERE kernel = 'other'"), "1\n");
}

}  // namespace
}  // namespace warptune::testing
