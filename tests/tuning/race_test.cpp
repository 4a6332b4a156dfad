#include "tuner/finals/race.hpp"

#include <gtest/gtest.h>

#include <random>

namespace warptune {
namespace {

/// Races entrants of known speed under noise, on a clock that their samples move.
class SimulatedRace {
 public:
  SimulatedRace(std::vector<double> true_us, double noise, unsigned seed)
      : true_us_(std::move(true_us)), random_(seed), factor_(0, noise) {
    for (std::size_t i = 0; i < true_us_.size(); ++i)
      entrants.push_back({{{"id", std::int64_t(i)}}, true_us_[i]});
  }

  RaceResult run() {
    const Sampler sample = [&](const std::vector<std::size_t>& indices, int rounds) {
      std::vector<std::vector<double>> times_us(indices.size());
      const double slowdown = spent_s > 0 ? slowdown_after_first_batch : 1;
      for (std::size_t i = 0; i < indices.size(); ++i) {
        for (int round = 0; round < rounds && true_us_[indices[i]] > 0; ++round) {
          times_us[i].push_back(true_us_[indices[i]] * factor_(random_) * (slowdown + drift_per_s * spent_s));
          spent_s += (times_us[i].back() + 45) / 1e6;
        }
      }
      return times_us;
    };
    return race(entrants, sample, {0.06, 0.4}, [&] { return spent_s; });
  }

  std::int64_t winner() { return std::get<std::int64_t>(*run().finalists.at(0).config.find("id")); }

  std::vector<Entrant> entrants;
  double spent_s = 0;
  double drift_per_s = 0;
  double slowdown_after_first_batch = 1;

 private:
  std::vector<double> true_us_;
  std::mt19937 random_;
  std::lognormal_distribution<double> factor_;
};

TEST(Racing, FindsALeadSmallerThanTheNoise) {
  std::vector<double> true_us(40, 6.12);
  true_us[23] = 6;
  int found = 0;
  for (unsigned seed = 0; seed < 50; ++seed) {
    SimulatedRace simulated(true_us, 0.04, seed);
    found += simulated.winner() == 23 ? 1 : 0;
    EXPECT_LT(simulated.spent_s, 0.45);
  }
  EXPECT_GE(found, 48);
}

TEST(Racing, LuckDoesNotReplaceTheIncumbent) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SimulatedRace simulated(std::vector<double>(24, 50), 0.05, seed);
    simulated.entrants[7].incumbent = true;
    EXPECT_EQ(simulated.winner(), 7) << seed;
  }
}

TEST(Racing, ARealGainReplacesTheIncumbent) {
  SimulatedRace simulated({51, 50}, 0.01, 1);
  simulated.entrants[0].incumbent = true;
  EXPECT_EQ(simulated.winner(), 1);
}

TEST(Racing, EqualsTieAndTheSlowDoNot) {
  const RaceResult result = SimulatedRace({50, 50, 50, 60}, 0.02, 3).run();
  ASSERT_EQ(result.finalists.size(), 4);
  EXPECT_FALSE(result.finalists[0].tie);
  EXPECT_TRUE(result.finalists[1].tie && result.finalists[2].tie);
  EXPECT_FALSE(result.finalists[3].tie);
  EXPECT_FALSE(result.unstable);
}

TEST(Racing, ANonLeaderCanWinWithoutShorteningTheRace) {
  SimulatedRace simulated({100, 100.3, 50}, 0.02, 1);
  simulated.entrants[2].is_leader = false;
  const RaceResult result = simulated.run();
  EXPECT_EQ(result.finalists[0].config, simulated.entrants[2].config);
  EXPECT_GT(result.finalists[1].timing.samples, 50);
}

TEST(Racing, OneThatFailsIsLeftOut) {
  EXPECT_EQ(SimulatedRace({0, 20, 10}, 0.01, 1).run().finalists.size(), 2);
  EXPECT_TRUE(SimulatedRace({0}, 0.01, 1).run().finalists.empty());
}

TEST(Racing, DriftIsFlagged) {
  SimulatedRace simulated({500, 900}, 0.001, 1);
  simulated.drift_per_s = 20;
  EXPECT_TRUE(simulated.run().unstable);
}

TEST(Racing, DriftDoesNotFavourThoseThatDroppedOut) {
  SimulatedRace simulated({50, 50, 60}, 0.004, 1);
  simulated.slowdown_after_first_batch = 1.5;
  simulated.drift_per_s = 2;
  const RaceResult result = simulated.run();
  ASSERT_TRUE(result.unstable);
  const Finalist& dropped = result.finalists.back();
  EXPECT_EQ(dropped.config, simulated.entrants[2].config);
  EXPECT_LT(dropped.timing.samples, result.finalists[0].timing.samples);
  EXPECT_NEAR(dropped.timing.median_us / result.finalists[0].timing.median_us, 1.2, 0.02);
  EXPECT_FALSE(dropped.tie);
}

}  // namespace
}  // namespace warptune
