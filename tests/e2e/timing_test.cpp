// Winners, ties and caveats, on the CPU device's virtual clock: `faulty` takes 2.024 µs plus its DELAY.

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

using Timings = CommandFixture;

TEST_F(Timings, TheWinnerHasItsTimeIntervalRateAndGain) {
  for (const char* cache : {"cold", "warm"}) {
    const Json outcome = tune(faulty({}, {198, 99, 98, 300}), {"--cache", cache});
    const Json& winner = outcome["winner"];
    EXPECT_EQ(outcome["reused"], 0) << cache;
    EXPECT_EQ(winner["config"]["DELAY"], 98);
    EXPECT_NEAR(winner["time_us"], 100.024, 0.2);
    EXPECT_LT(winner["low_us"], winner["time_us"]);
    EXPECT_GT(winner["high_us"], winner["time_us"]);
    EXPECT_NEAR(outcome["gbps"], 0.08, 0.001);
    EXPECT_NEAR(outcome["gain"], 2, 0.01);
    EXPECT_EQ(outcome["ties"], 0);
    EXPECT_THAT(outcome["caveats"], IsEmpty());
  }
}

TEST_F(Timings, ClearlySlowCandidatesAreAbandonedEarly) {
  environment["WARPTUNE_CPU_NOISE"] = "0.05";
  tune(faulty({}, {40, 120}), {"--jobs", "1"});
  EXPECT_LE(result_for("DELAY=120").timing.samples, 3);
  EXPECT_GE(result_for("DELAY=40").timing.samples, 10);
}

TEST_F(Timings, EqualCandidatesTieAndTuningAgainKeepsTheWinner) {
  environment["WARPTUNE_CPU_NOISE"] = "0.02";
  // Each launches 1024 threads.
  const std::string file =
      spec("faulty", R"({"parameters": {"BLOCK": {"values": [128, 32, 64, 256]}}})"_json);
  const Json first = tune(file);
  EXPECT_EQ(first["ties"], 3);
  for (const char* seed : {"2", "3", "4", "5"}) {
    environment["WARPTUNE_CPU_SEED"] = seed;
    EXPECT_EQ(tune(file, {"--fresh"})["winner"]["config"], first["winner"]["config"]) << seed;
  }
}

TEST_F(Timings, AKernelAsShortAsAnEmptyOneIsFlagged) {
  EXPECT_THAT(tune(faulty({}, {0}), {"--size", "1"})["caveats"].dump(), HasSubstr("too_short"));
}

TEST_F(Timings, ThatAreNoTimesNeverWin) {
  for (const char* reading : {"0", "-5", "nan", "inf"}) {
    environment["WARPTUNE_CPU_TIMER"] = reading;
    const Exit exit = run({"tune", faulty({}, {40, 20})});
    EXPECT_NE(exit.status, 0) << reading;
    EXPECT_THAT(exit.err, HasSubstr("timer")) << reading;
  }
  EXPECT_EQ(winner_count(), 0);
  EXPECT_EQ(run({"report", "-o", folder / "report.html"}).status, 0);
  // The fault was the machine's, so it is not held against the candidates.
  environment["WARPTUNE_CPU_TIMER"] = "";
  EXPECT_EQ(tune(faulty({}, {40, 20}))["winner"]["config"]["DELAY"], 20);
}

TEST_F(Timings, OnAThrottledOrSharedGpuEndAndAreFlagged) {
  environment["WARPTUNE_CPU_THROTTLED"] = "1";
  EXPECT_THAT(tune(faulty())["caveats"], ElementsAre("throttled"));
  environment["WARPTUNE_CPU_THROTTLED"] = "0";
  environment["WARPTUNE_CPU_CONTENDED"] = "1";
  environment["WARPTUNE_CPU_NOISE"] = "0.9";
  EXPECT_THAT(tune(faulty({}, {40, 41}), {"--fresh"})["caveats"].dump(), HasSubstr("contended"));
  EXPECT_THAT(run({"best", "faulty"}).out, HasSubstr("contended"));
}

TEST_F(Timings, ASecondTunerWaitsWhileTheFirstUsesTheGpu) {
  environment["WARPTUNE_CPU_UUID"] = "one";
  tune(faulty({"wrong"}), {"--db", folder / "warm-up.db"});
  Running first = start({"tune", faulty({"hang"}), "--timeout", "10m", "--jobs", "1"});
  ASSERT_TRUE(eventually([&] { return !results().empty(); }));
  pause_s(0.5);
  Running second = start({"tune", faulty({"wrong"}), "--db", folder / "second.db"});
  EXPECT_TRUE(
      eventually([&] { return second.err_so_far().find("waiting for another tuner") != std::string::npos; }));
  EXPECT_FALSE(has_ended(second.pid()));
  kill(first.pid(), SIGKILL);
  EXPECT_EQ(second.wait().status, 0);
}

TEST_F(Timings, TheEnergyObjectivePrefersTheLeanerCandidateAndStoresBoth) {
  environment["WARPTUNE_CPU_WATTS"] = "100";
  // A delay draws a tenth of the power. The default works for 21.48 µs, the other for 2.024.
  const std::string file = spec("faulty", Json::parse(R"~({
    "parameters": {"DELAY": {"values": [1000, 1080]}},
    "launches": [{"kernel": "faulty", "grid": "160 if DELAY == 1000 else 8", "block": 128}]})~"));
  const Json lean = tune(file, {"--objective", "energy"})["winner"];
  EXPECT_EQ(lean["config"]["DELAY"], 1080);
  EXPECT_NEAR(lean["energy_j"], 100 * (2.024 + 108) / 1e6, 1e-5);
  EXPECT_NEAR(lean["time_us"], 1082, 3);
  EXPECT_EQ(tune(file)["winner"]["config"]["DELAY"], 1000);
  EXPECT_EQ(json_of({"best", file, "--objective", "energy"})["config"]["DELAY"], 1080);
}

TEST_F(Timings, TheEnergyOfEachOfAFewFinalistsIsMeasured) {
  environment["WARPTUNE_CPU_WATTS"] = "100";
  const Json outcome = tune(faulty({}, {1000, 1020, 1040, 1060, 1080, 1100}), {"--objective", "energy"});
  EXPECT_EQ(outcome["objective"], "energy");
  ASSERT_THAT(outcome["finalists"], SizeIs(6));
  const Json listed = json_of({"list"})["results"].at(0);
  EXPECT_EQ(listed["objective"], "energy");
  EXPECT_EQ(listed["energy_j"], outcome["winner"]["energy_j"]);
}

TEST_F(Timings, TheEnergyObjectiveSaysWhenThereIsNoCounter) {
  EXPECT_TRUE(refused(run({"tune", faulty(), "--objective", "energy"}), 1, {"no energy counter"}));
}

TEST_F(Timings, TheKernelsOwnTimeLeavesOutTheCostOfTimingIt) {
  environment["WARPTUNE_CPU_OVERHEAD"] = "2.4";
  const Json outcome = tune(faulty({}, {2, 1}));
  EXPECT_NEAR(outcome["winner"]["time_us"], 5.424, 0.02);
  EXPECT_NEAR(outcome["winner"]["kernel_time_us"], 3.024, 0.02);
  EXPECT_THAT(outcome["caveats"], IsEmpty());
}

TEST_F(Timings, UnderCudaLaunchBlockingAreFlagged) {
  environment["CUDA_LAUNCH_BLOCKING"] = "0";
  EXPECT_THAT(tune(faulty())["caveats"], IsEmpty());
  environment["CUDA_LAUNCH_BLOCKING"] = "1";
  EXPECT_THAT(tune(faulty())["caveats"], ElementsAre("launch_blocking"));
}

TEST_F(Timings, TheEnergyWinnerIsVerifiedAfterItsEnergyWasMeasured) {
  environment["WARPTUNE_CPU_WATTS"] = "100";
  // The race has too few runs of these long jobs to show the fault.
  folder.write("faulty.cu", contents_of(folder / "faulty.cu") + R"(
    __global__ void tiring(float* out) {
      if (TIRES && ++launches > 150) out[0] += 1;
    })");
  const Json outcome = tune(spec("faulty", R"~({"parameters": {"TIRES": [0, 1], "DELAY": {"values": [10000]}},
    "launches": [{"kernel": "faulty", "grid": "8 if TIRES else 16", "block": 128},
                 {"kernel": "tiring", "grid": 1, "block": 1, "arguments": ["out"]}]})~"_json),
                            {"--objective", "energy"});
  EXPECT_EQ(outcome["winner"]["config"]["TIRES"], 0);
  EXPECT_TRUE(failed_as(result_for("TIRES=1"), Status::WrongOutput, "[0]"));
}

TEST_F(Timings, EnergyIsMeasuredOnRefilledArraysAndLeavesTheRefillOut) {
  environment["WARPTUNE_CPU_WATTS"] = "100";
  // It sleeps for 20 µs per unit that it finds in its array, at a tenth of the power.
  const Json outcome = tune(spec("features", R"~({"reference": "default", "check_sizes": [], "arguments": [
      {"name": "sum", "role": "inout", "type": "i32", "count": "n", "fill": {"constant": 500}},
      {"name": "count", "type": "i32", "value": "n"}, {"name": "amount", "type": "i32", "value": 100}],
    "launches": [{"kernel": "accumulate", "grid": "blocks", "block": "BLOCK"}]})~"_json),
                            {"--objective", "energy"});
  EXPECT_NEAR(outcome["winner"]["energy_j"], 100 * (1.032 + 1000) / 1e6, 1e-4);
}

}  // namespace
}  // namespace warptune::testing
