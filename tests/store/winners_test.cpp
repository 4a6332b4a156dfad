#include <gmock/gmock.h>

#include <limits>

#include "tests/store/samples.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

class Winners : public ::testing::Test {
 protected:
  /// Stores a record as the tuner does.
  void tune(const RunRecord& record) {
    store_.begin_run(record.run, {});
    store_.add_results(record.run.id, record.results);
    store_.end_run(record.run, record.finalists);
  }

  /// The one standing winner, which the public view must agree with.
  Config winner() {
    const std::vector<CurrentWinner> current_winners = store_.current_winners();
    EXPECT_LE(current_winners.size(), 1);
    Config config = current_winners.empty() ? Config{} : current_winners[0].finalists[0].config;
    EXPECT_EQ(sql(dir_ / "a.db", "SELECT config FROM best_configs"),
              config.empty() ? "" : to_json(config) + "\n");
    return config;
  }

  ScratchDir dir_;
  Store store_{dir_ / "a.db", Store::Access::Write};
};

TEST_F(Winners, OnlyFinalsPublishAWinner) {
  tune(sample_record("a", 1, {timed(tile(1), 10)}, 0));
  EXPECT_EQ(winner(), Config{});
  tune(sample_record("b", 2, {timed(tile(2), 20)}));
  tune(sample_record("c", 3, {timed(tile(3), 1)}, 0));
  EXPECT_EQ(winner(), tile(2));
}

TEST_F(Winners, AShortRunCannotDisplaceABetterWinnerThatItDidNotTime) {
  tune(sample_record("deep", 1, {timed(tile(1), 10)}));
  tune(sample_record("short", 2, {timed(tile(2), 15)}));
  EXPECT_EQ(winner(), tile(1));
  tune(sample_record("met", 3, {timed(tile(3), 15), timed(tile(1), 16)}, 2));
  EXPECT_EQ(winner(), tile(3));
}

TEST_F(Winners, AFasterMachineDoesNotMakeABetterWinner) {
  tune(sample_record("deep", 1, {timed(tile(1), 100), timed(tile(9), 200)}, 2));
  tune(sample_record("pinned, on a faster card", 2, {timed(tile(2), 100), timed(tile(9), 188)}, 2));
  EXPECT_EQ(winner(), tile(1));
  tune(sample_record("as good, on that card", 3, {timed(tile(3), 94), timed(tile(9), 188)}, 2));
  EXPECT_EQ(winner(), tile(3));
}

TEST_F(Winners, TheRankingScalesTimesUnderEarlierDrivers) {
  tune(sample_record("first", 1,
                     {timed(tile(1), 10), timed(tile(2), 11), timed(tile(3), 12), timed(tile(4), 13)}));
  RunRecord second = sample_record("second", 2, {timed(tile(1), 20), timed(tile(2), 22), timed(tile(3), 24)});
  second.run.driver = "590";
  tune(second);
  RunRecord third = sample_record("third", 3, {timed(tile(1), 30), timed(tile(2), 33)});
  third.run.driver = "600";
  tune(third);
  const std::vector<RankedConfig> ranking = store_.ranking("third");
  ASSERT_EQ(ranking.size(), 4);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(ranking[i].config, tile(i + 1));
    EXPECT_NEAR(ranking[i].timing.median_us, 30 + 3 * i, 1e-6);
  }
  EXPECT_EQ(ranking[1].other_toolchain, nullptr);
  EXPECT_EQ(ranking[2].other_toolchain->id, "second");
  EXPECT_EQ(ranking[3].other_toolchain->id, "first");
}

TEST_F(Winners, TimesOfOtherCodeDoNotCompeteButThoseOfAnotherDriverDo) {
  tune(sample_record("a", 1, {timed(tile(1), 10)}));
  RunRecord later = sample_record("b", 2, {timed(tile(2), 20)});
  later.run.fingerprint = "v2";
  tune(later);
  EXPECT_EQ(winner(), tile(2));
  later = sample_record("c", 3, {timed(tile(3), 30)});
  later.run.fingerprint = "v2";
  later.run.driver = "590.1";
  tune(later);
  EXPECT_EQ(winner(), tile(2));
  tune(sample_record("first code again", 4, {timed(tile(4), 40)}));
  EXPECT_EQ(winner(), tile(1));
}

TEST_F(Winners, AnOlderVersionKeepsItsOwnWinnerUnderTheSameRule) {
  const RunRecord first = sample_record("a", 1, {timed(tile(1), 10), timed(tile(2), 11)}, 2);
  tune(first);
  tune(sample_record("short", 2, {timed(tile(3), 30), failed(tile(1))}));
  RunRecord edited = sample_record("edited", 3, {timed(tile(4), 5)});
  edited.run.fingerprint = "v2";
  tune(edited);
  EXPECT_EQ(store_.winner_for(edited.run).value().finalists.at(0).config, winner());
  EXPECT_EQ(store_.winner_for(first.run).value().finalists, std::vector{first.finalists[1]});
  EXPECT_EQ(store_.current_winner(key_of(first.run), CacheMode::Cold, Objective::Time).value().run.id,
            "edited");
  EXPECT_FALSE(store_.current_winner(key_of(first.run), CacheMode::Cold, Objective::Energy));
  const auto only_first = [](const warptune::Run& run) { return run.id == "a"; };
  EXPECT_EQ(store_.winner_among(first.run, only_first).value().finalists, first.finalists);
  edited.run.cache = CacheMode::Warm;
  EXPECT_FALSE(store_.winner_for(edited.run));
}

TEST_F(Winners, AShortRunCannotDisplaceOneThatUsesLessEnergy) {
  for (const auto& [width, energy_j] : {std::pair(1, 2.0), {2, 1.0}, {3, 1.5}}) {
    RunRecord record = sample_record(std::to_string(width), width, {timed(tile(width), 10 + width)});
    record.run.objective = Objective::Energy;
    record.finalists[0].energy_j = energy_j;
    tune(record);
  }
  EXPECT_EQ(winner(), tile(2));
}

TEST_F(Winners, TheFastestImportWinsUntilAnythingIsMeasured) {
  for (const int i : {1, 2, 3}) {
    RunRecord record = sample_record(std::to_string(i), 10 + i, {timed(tile(i), i == 2 ? 10 : 10.01)});
    record.run.origin = Origin::Imported;
    tune(record);
  }
  EXPECT_EQ(winner(), tile(2));
  tune(sample_record("measured", 1, {timed(tile(9), 50)}));
  EXPECT_EQ(winner(), tile(9));
}

TEST_F(Winners, AnUnverifiedRunNeitherDisplacesAVerifiedOneNorLendsItTimes) {
  for (const int i : {1, 2, 3}) {
    RunRecord record = sample_record(std::to_string(i), i, {timed(tile(i), i == 2 ? 50 : 1)});
    record.run.caveats.unverified = i != 2;
    tune(record);
  }
  EXPECT_EQ(winner(), tile(2));
  EXPECT_EQ(store_.ranking("2").size(), 1);
}

TEST_F(Winners, AReplayStaysOutOfThePublicView) {
  RunRecord record = sample_record("a", 1, {timed(tile(1), 10)});
  record.run.origin = Origin::Replayed;
  tune(record);
  EXPECT_EQ(sql(dir_ / "a.db", "SELECT count(*) FROM best_configs"), "0\n");
}

TEST_F(Winners, ATimeThatIsNotPositiveAndFiniteNeverWins) {
  using Limits = std::numeric_limits<double>;
  tune(sample_record("a", 1,
                     {timed(tile(1), 0), timed(tile(2), -1), timed(tile(3), Limits::quiet_NaN()),
                      timed(tile(4), Limits::infinity()), timed(tile(5), 7)},
                     5));
  EXPECT_EQ(winner(), tile(5));
  EXPECT_EQ(store_.ranking("a").size(), 1);
  EXPECT_EQ(results_of(store_, "a").size(), 5);
}

TEST_F(Winners, ALaterFailureWithdrawsAWinnerAtOnce) {
  tune(sample_record("a", 1, {timed(tile(1), 10), timed(tile(2), 11), timed(tile(3), 12)}, 2));
  store_.begin_run(sample_record("b", 2, {}, 0).run, {});
  store_.add_results("b", std::vector{failed(tile(1)), failed(tile(3))});
  EXPECT_EQ(winner(), tile(2));
  EXPECT_EQ(store_.ranking("a").size(), 1);
  EXPECT_TRUE(holds_exactly(store_.failures("a"), {tile(1), tile(3)}));
  store_.add_results("b", std::vector{failed(tile(2))});
  EXPECT_EQ(winner(), Config{});
}

TEST_F(Winners, AFailureElsewhereOrEarlierWithdrawsNothing) {
  tune(sample_record("earlier", 1, {failed(tile(1))}, 0));
  tune(sample_record("a", 2, {timed(tile(1), 10)}));
  std::vector<RunRecord> others(3, sample_record("", 3, {failed(tile(1))}, 0));
  others[0].run.fingerprint = "v2";
  others[1].run.gpu = small_gpu();
  others[2].run.problem.dimensions[0].second = 33;
  for (RunRecord& other : others) {
    other.run.id = std::to_string(&other - others.data());
    tune(other);
  }
  EXPECT_EQ(winner(), tile(1));
  EXPECT_EQ(store_.failures("a").size(), 0);
}

TEST_F(Winners, TheRankingHasTheFinalsAndThenTheLatestTimesOfResumedRuns) {
  tune(sample_record("interrupted", 1, {timed(tile(3), 12), timed(tile(4), 5)}, 0));
  tune(sample_record("a", 2, {timed(tile(1), 10), timed(tile(2), 13), timed(tile(4), 14)}, 2));
  std::vector<Config> order;
  for (const Finalist& each : store_.ranking("a")) order.push_back(each.config);
  EXPECT_THAT(order, ::testing::ElementsAre(tile(1), tile(2), tile(3), tile(4)));
}

TEST_F(Winners, VisitingARankingOfAnyLengthGivesItsEntriesBelowTheLimitAndSeesLaterWrites) {
  for (const int count : {10, 9000}) {
    std::vector<Result> results;
    results.reserve(count);
    for (int i = 0; i < count; ++i) results.push_back(timed(tile(i), i == 0 ? 1 : 2 + count - i));
    const std::string id = std::to_string(count);
    tune(sample_record(id, count, results));
    const auto visited = [&](double below_us, std::size_t most) {
      std::vector<Config> configs;
      store_.for_each_ranked(id, below_us, [&](const RankedConfig& entry) {
        configs.push_back(entry.config);
        return configs.size() < most;
      });
      return configs;
    };
    EXPECT_THAT(visited(5, 10), ::testing::ElementsAre(tile(0), tile(count - 1), tile(count - 2)));
    store_.add_results(id, std::vector{failed(tile(count - 1))});
    EXPECT_THAT(visited(1e9, 2), ::testing::ElementsAre(tile(0), tile(count - 2)));
    Store(dir_ / "a.db", Store::Access::Write).add_results(id, std::vector{failed(tile(count - 2))});
    EXPECT_THAT(visited(1e9, 2), ::testing::ElementsAre(tile(0), tile(count - 3)));
  }
}

}  // namespace
}  // namespace warptune::testing
