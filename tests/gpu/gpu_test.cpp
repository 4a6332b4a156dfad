// What only a GPU can show. The cases in tests/e2e/cases run here too.

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"
#include "tuner/process/clock.hpp"

namespace warptune::testing {
namespace {

class OnAGpu : public CommandFixture {
 protected:
  OnAGpu() : CommandFixture(Target::Gpu) {}
};

TEST_F(OnAGpu, ResultsAreMeasuredAndStatedAgainstTheCopyBandwidth) {
  const Json outcome = tune("transpose", {"--size", "4096x4096", "--max-evals", "8"});
  EXPECT_EQ(outcome["origin"], "measured");
  EXPECT_EQ(outcome["failed"], 0) << outcome["failures"];
  const double share = outcome["gbps"].get<double>() / outcome["copy_gbps"].get<double>();
  EXPECT_GT(share, 0.2);
  EXPECT_LT(share, 1.5);
  EXPECT_GT(results().at(0).occupancy, 0);
  EXPECT_EQ(json_of({"best", "transpose", "--size", "4096x4096"})["match"], "exact");
}

TEST_F(OnAGpu, TimesFollowTheWork) {
  const Json outcome = tune(faulty({}, {2000, 1000}));
  EXPECT_EQ(outcome["winner"]["config"]["DELAY"], 1000);
  EXPECT_NEAR(outcome["gain"], 2, 0.1);
}

TEST_F(OnAGpu, HalfPrecisionAndCooperativeGroupsRun) {
  const Json outcome = tune(spec("libraries"));
  EXPECT_THAT(outcome["finalists"], SizeIs(2)) << outcome["failures"];
}

TEST_F(OnAGpu, SizesPast65535TilesAnd31BitsAreCorrect) {
  if (json_of({"devices"})["devices"][0]["memory_bytes"] < 10e9) GTEST_SKIP() << "needs 10 GB of GPU memory";
  for (const char* size : {"46400x46400,type=u8", "4200000x33", "33x4200000"}) {
    const Json outcome = tune("transpose", {"--size", size, "--max-evals", "4"});
    EXPECT_TRUE(outcome["winner"].is_object()) << size;
    for (const Json& failure : outcome["failures"]) EXPECT_EQ(failure["status"], "cannot_launch") << failure;
  }
}

TEST_F(OnAGpu, CtrlCEndsTheRunWithinTwoSecondsAndKeepsItsResults) {
  Running tuner = start({"tune", faulty({}, "list(range(1, 100000))"), "--json"});
  ASSERT_TRUE(eventually([&] { return !results().empty(); }));
  const double start_s = steady_s();
  kill(-tuner.pid(), SIGINT);
  const Exit exit = tuner.wait();
  EXPECT_LT(steady_s() - start_s, 2);
  ASSERT_EQ(exit.status, 130) << exit.err;
  EXPECT_EQ(Json::parse(exit.out)["results"].at(0)["evaluated"], results().size());
}

}  // namespace
}  // namespace warptune::testing
