// The fields that say how far a result can be trusted.
#include <gmock/gmock.h>

#include "tests/store/samples.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;

Result inconclusive(Config config) {
  return {.config = std::move(config), .status = Status::CannotLaunch, .inconclusive = true};
}

class Trust : public ::testing::Test {
 protected:
  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "a.db";
  Store store_{file_, Store::Access::Write};
};

TEST_F(Trust, WhatIsKnownOfFinalistsSurvivesMergingAndPruning) {
  RunRecord record = sample_record(
      "a", 1, {timed(tile(1), 10), timed(tile(2), 11), timed(tile(3), 12), inconclusive(tile(4))}, 3);
  record.finalists[0].kernel_time_us = 7.5;
  record.finalists[0].max_error = 0;
  record.finalists[0].checked_sizes = {parse_problem("rows=33,type=f32"), parse_problem("rows=1,type=f32")};
  record.finalists[1].checked_sizes.emplace();
  add(file_, {record}, {opaque_spec()});
  Store(dir_ / "merged", Store::Access::Write).merge({&store_, 1});
  EXPECT_EQ(results_of(Store(dir_ / "merged", Store::Access::Read), "a"), record.results);
  write_winners_only({&store_, 1}, dir_ / "winners");
  store_.prune(5, false);

  for (const std::filesystem::path& file : {file_, dir_ / "merged", dir_ / "winners"}) {
    const Store store(file, Store::Access::Read);
    EXPECT_EQ(store.current_winners().at(0).finalists, record.finalists);
    Store::WinnerRow winner;
    store.for_each_winner([&](Store::WinnerRow&& row) { winner = std::move(row); });
    EXPECT_EQ(winner.kernel_time_us, 7.5);
    EXPECT_EQ(winner.max_error, 0);
    EXPECT_EQ(winner.checked_sizes, record.finalists[0].checked_sizes);
    EXPECT_EQ(sql(file, "SELECT kernel_time_us, max_error, checked_sizes FROM best_configs"),
              "7.5|0.0|[\"rows=33,type=f32\",\"rows=1,type=f32\"]\n");
  }
}

TEST_F(Trust, AnInconclusiveFailureIsCountedButHidesAndWithdrawsNothing) {
  add(file_, {sample_record("a", 1, {timed(tile(1), 10), timed(tile(2), 11), failed(tile(3))})});
  const std::vector results{inconclusive(tile(1)), inconclusive(tile(2)), inconclusive(tile(3))};
  RunRecord other_size = sample_record("other size", 3, results, 0);
  other_size.run.problem.dimensions[0].second = 33;
  add(file_, {sample_record("b", 2, results, 0), other_size});

  EXPECT_EQ(results_of(store_, "b"), results);
  EXPECT_EQ(store_.key_summaries().at(key_of(other_size.run)).failed, 3);
  EXPECT_EQ(store_.current_winners().at(0).finalists.at(0).config, tile(1));
  EXPECT_EQ(store_.ranking("a").size(), 2);
  EXPECT_TRUE(holds_exactly(store_.failures("a"), {tile(3)}));
  EXPECT_EQ(store_.failures("other size").size(), 0);
  EXPECT_TRUE(store_.blocking_records().empty());
  EXPECT_TRUE(store_.failing_runs().empty());
}

TEST_F(Trust, AnInconclusiveFailureReplacesNothingConclusiveInItsOwnRun) {
  store_.begin_run(sample_record("a", 1, {}, 0).run, {});
  store_.add_results("a", std::vector{timed(tile(1), 10), failed(tile(2)), inconclusive(tile(3))});
  store_.add_results("a", std::vector{inconclusive(tile(1)), inconclusive(tile(2)), timed(tile(3), 12)});
  EXPECT_THAT(results_of(store_, "a"), ElementsAre(timed(tile(1), 10), failed(tile(2)), timed(tile(3), 12)));
}

TEST_F(Trust, ARunThatNeverEndsKeepsItsCaveats) {
  store_.begin_run(sample_record("a", 1, {}, 0).run, {});
  store_.add_results("a", std::vector{timed(tile(1), 10)}, {.throttled = true});
  store_.add_results("a", {}, {.contended = true});
  store_.add_results("a", std::vector{timed(tile(2), 10)});
  EXPECT_THAT(names_of(store_.runs().at(0).caveats), ElementsAre("throttled", "contended"));
}

}  // namespace
}  // namespace warptune::testing
