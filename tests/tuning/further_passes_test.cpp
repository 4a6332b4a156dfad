#include "tuner/tuning/further_passes.hpp"

#include <gmock/gmock.h>

#include "db/base/transformed.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;

std::vector<std::size_t> tasks_that_fit(std::vector<FurtherPass> passes, double left_s) {
  return transformed(passes_that_fit(std::move(passes), left_s),
                     [](const FurtherPass& pass) { return pass.task; });
}

TEST(FurtherPasses, ExpectMoreFromATaskThatHasTriedFewCandidates) {
  TaskOutcome few{.end = SearchEnd::Budget, .valid = 1e6, .evaluated = 8}, many = few, ended = few;
  many.reused = 500;
  ended.end = SearchEnd::Converged;
  EXPECT_GT(likely_gain(few, {}), 4 * likely_gain(many, {}));
  EXPECT_GT(likely_gain(many, {}), 0);
  EXPECT_EQ(likely_gain(ended, {}), 0);
  TaskOutcome improving = many;
  improving.still_improving = true;
  EXPECT_GT(likely_gain(improving, {}), likely_gain(many, {}));
}

TEST(FurtherPasses, LeaveTheSearchAtLeastHalfOfTheirTime) {
  EXPECT_DOUBLE_EQ(min_pass_s({.fixed_s = 1.6}), 3.2);
  EXPECT_DOUBLE_EQ(min_pass_s({.fixed_s = 0.01}), 0.35);
}

TEST(FurtherPasses, GoByGainPerSecondAndSkipWhatDoesNotFitOrCannotGain) {
  const std::vector<FurtherPass> passes{{0, 0.02, 0.5}, {1, 0.15, 3}, {2, 0.1, 0.5}, {3, 0, 0.5}};
  EXPECT_THAT(tasks_that_fit(passes, 10), ElementsAre(2, 1, 0));
  EXPECT_THAT(tasks_that_fit(passes, 3), ElementsAre(2, 0));
  EXPECT_THAT(tasks_that_fit(passes, 0.4), ElementsAre());
}

TEST(FurtherPasses, ShareTheSpareTimeByGain) {
  const std::vector<FurtherPass> passes{{0, 0.03, 1}, {1, 0.01, 2}};
  EXPECT_DOUBLE_EQ(time_for_first(passes, 11), 7);
  EXPECT_DOUBLE_EQ(time_for_first(passes, 2), 1);
  EXPECT_DOUBLE_EQ(time_for_first(std::span(passes).last(1), 4), 4);
}

}  // namespace
}  // namespace warptune
