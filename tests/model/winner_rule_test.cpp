#include "db/model/winner_rule.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace warptune::testing {
namespace {

class WinnerRule : public ::testing::Test {
 protected:
  /// Adds a measured run, later than all before it, whose finalists have these times.
  RunOutcome& add(const std::vector<std::pair<std::string, double>>& times_us) {
    RunOutcome outcome{{.fingerprint = "v1", .started_ms = std::ssize(outcomes_)}};
    for (const auto& [config, us] : times_us)
      outcome.finalists.push_back({std::ssize(outcome.finalists), config, {us, us * 0.999, us * 1.001, 20}});
    return outcomes_.emplace_back(std::move(outcome));
  }

  /// Returns the winning configurations, one letter each.
  std::string winners() const {
    const WinnerDecision decision = decide_winners(outcomes_);
    std::string configs;
    for (const std::size_t run : decision.winning_runs) configs += decision.eligible[run].front()->config;
    return configs;
  }

  std::vector<RunOutcome> outcomes_;
};

TEST_F(WinnerRule, NeedsFinalsWithAValidTime) {
  EXPECT_EQ(winners(), "");
  add({});
  add({{"a", 0}, {"b", std::numeric_limits<double>::quiet_NaN()}});
  EXPECT_EQ(winners(), "");
  add({{"c", -1}, {"d", 7}});
  add({});
  EXPECT_EQ(winners(), "d");
}

TEST_F(WinnerRule, ALaterRunWinsUnlessItLeftOutAClearlyFasterWinner) {
  add({{"a", 100}});
  add({{"b", 101.5}});
  EXPECT_EQ(winners(), "b");
  add({{"c", 105}});
  EXPECT_EQ(winners(), "b");
  add({{"d", 150}, {"b", 160}});
  EXPECT_EQ(winners(), "d");
}

TEST_F(WinnerRule, GivesNoCreditForAFasterMachine) {
  add({{"a", 100}, {"z", 200}});
  add({{"b", 100}, {"z", 180}});
  EXPECT_EQ(winners(), "a");
}

TEST_F(WinnerRule, RanksOriginsWhateverTheirAgeAndTime) {
  const std::vector origins{Origin::Replayed, Origin::Emulated, Origin::Imported, Origin::Measured};
  for (std::size_t better = 1; better < origins.size(); ++better) {
    outcomes_.clear();
    add({{"a", 1}}).run.origin = origins[better - 1];
    add({{"b", 9}}).run.origin = origins[better];
    add({{"c", 1}}).run.origin = origins[better - 1];
    EXPECT_EQ(winners(), "b") << name_of(origins[better]);
  }
}

TEST_F(WinnerRule, PrefersAVerifiedRunOfTheSameVersion) {
  add({{"a", 1}}).run.caveats.unverified = true;
  add({{"b", 9}});
  add({{"c", 1}}).run.caveats.unverified = true;
  EXPECT_EQ(winners(), "b");
}

TEST_F(WinnerRule, FollowsTheLatestVersionAndFindsAnOldVersionsWinnerAgain) {
  add({{"a", 10}});
  add({{"b", 20}}).run.fingerprint = "v2";
  EXPECT_EQ(winners(), "b");
  add({{"c", 30}});
  EXPECT_EQ(winners(), "a");
}

TEST_F(WinnerRule, HasOneWinnerPerCacheModeAndObjective) {
  add({{"a", 10}});
  add({{"b", 20}}).run.objective = Objective::Energy;
  add({{"c", 5}}).run.cache = CacheMode::Warm;
  EXPECT_EQ(winners(), "abc");
}

TEST_F(WinnerRule, OnlyALaterFailureOfTheSameVersionWithdrawsAFinalist) {
  add({}).failures = {"a"};
  add({{"a", 10}, {"b", 11}, {"c", 12}});
  add({}).failures = {"a"};
  outcomes_.back().run.fingerprint = "v2";
  EXPECT_EQ(winners(), "a");
  add({}).failures = {"a"};
  outcomes_.back().run.cache = CacheMode::Warm;
  EXPECT_EQ(winners(), "b");
  outcomes_[1].finalists[1].eligible = false;
  EXPECT_EQ(winners(), "c");
}

TEST_F(WinnerRule, RequiresTheOldestRunFirst) {
  add({});
  add({}).run.started_ms = -1;
  EXPECT_THROW(winners(), std::logic_error);
}

TEST(WinnerOrder, IsObjectiveThenFreshnessThenDatabaseThenOriginThenCacheMode) {
  const std::vector preferred_first{winner_precedence({}, {}),
                                    winner_precedence({.cache = CacheMode::Warm}, {}),
                                    winner_precedence({.origin = Origin::Imported}, {}),
                                    winner_precedence({}, {.layer = 1}),
                                    winner_precedence({}, {.stale = true}),
                                    winner_precedence({}, {.wanted_objective = Objective::Energy}),
                                    winner_precedence({.origin = Origin::Replayed}, {})};
  for (std::size_t i = 1; i < preferred_first.size(); ++i)
    EXPECT_LT(preferred_first[i - 1], preferred_first[i]) << i;
}

}  // namespace
}  // namespace warptune::testing
