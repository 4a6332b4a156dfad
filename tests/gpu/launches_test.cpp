// Launches and host functions that only a GPU can run.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

class LaunchesOnGpu : public CommandFixture {
 protected:
  LaunchesOnGpu() : CommandFixture(Target::Gpu) {}

  /// Tunes kernels of launches.cu, which must write `expected` to `out`.
  Json tune_expecting(const std::vector<float>& expected, const Json& patch) const {
    folder.write("expected.bin",
                 {reinterpret_cast<const char*>(expected.data()), expected.size() * sizeof(float)});
    Json json = R"({"name": "k", "parameters": {"WAITS": [1]}, "arguments": [
      {"name": "out", "role": "output", "type": "f32", "count": 8, "expected": "expected.bin"},
      {"name": "counter", "role": "scratch", "type": "i32", "count": 1}]})"_json;
    json["source"] = source_dir() / "tests/e2e/kernels/launches.cu";
    json.merge_patch(patch);
    return tune(folder.write("k.json", json.dump()));
  }
};

class HopperLaunches : public LaunchesOnGpu {
  void SetUp() override {
    LaunchesOnGpu::SetUp();
    if (!IsSkipped() && json_of({"devices"})["devices"][0]["arch"] < "sm_90")
      GTEST_SKIP() << "the GPU is older than Hopper";
  }
};

TEST_F(HopperLaunches, AClusterSharesItsMemoryAndTheCarveoutIsAParameter) {
  const Json outcome = tune_expecting({1, 2, 3, 0, 5, 6, 7, 4}, R"({
    "parameters": {"SIZE": {"values": [4, 2], "macro": false}, "CARVEOUT": {"values": [25, 100], "macro": false}},
    "launches": [{"kernel": "from_neighbour", "grid": 8, "block": 1, "cluster": "SIZE", "carveout": "CARVEOUT", "arguments": ["out"]}]})"_json);
  EXPECT_EQ(outcome["failed"], 2);
  const Json launch = json_of({"best", "k"})["launches"][0];
  EXPECT_EQ(launch["cluster"], (Json{4, 1, 1}));
  EXPECT_EQ(launch["carveout"], outcome["winner"]["config"]["CARVEOUT"]);
}

TEST_F(HopperLaunches, ACooperativeGridFollowsOccupancy) {
  const Json outcome = tune_expecting(std::vector<float>(8, 1), R"({
    "parameters": {"THREADS": {"values": [128, 1024], "macro": false}},
    "launches": [{"memset": "counter"}, {"kernel": "after_grid_barrier", "grid": "occupancy", "block": "THREADS", "cooperative": true}]})"_json);
  EXPECT_EQ(outcome["failed"], 0) << outcome["failures"];
}

TEST_F(HopperLaunches, ADependentLaunchStartsEarlyAndMustWaitByItself) {
  tune_expecting(std::vector<float>(8, 1), R"({
    "parameters": {"WAITS": [1, 0], "EARLY": {"values": [false, true], "macro": false}},
    "launches": [{"memset": "counter"}, {"kernel": "produce", "grid": 1, "block": 1, "arguments": ["counter"]},
                 {"kernel": "consume", "grid": 1, "block": 8, "dependent": "EARLY"}]})"_json);
  EXPECT_EQ(result_for("WAITS=1,EARLY=true").status, Status::Ok);
  EXPECT_EQ(result_for("WAITS=0,EARLY=false").status, Status::Ok);
  EXPECT_EQ(result_for("WAITS=0,EARLY=true").status, Status::WrongOutput);
}

TEST_F(LaunchesOnGpu, ACubScanIsTimedAndWorkThatEscapesTheStreamIsCaught) {
  if (!has_nvcc()) GTEST_SKIP() << "no nvcc";
  Json json =
      R"({"name": "scan", "dimensions": {"n": 20000}, "parameters": {"MODE": {"values": [0, 1, 2, 3, 4], "macro": false}},
    "arguments": [{"name": "out", "role": "output", "type": "i32", "count": "n"},
      {"name": "in", "role": "input", "type": "i32", "count": "n", "fill": {"random": [0, 100]}},
      {"name": "workspace", "role": "scratch", "type": "u8", "count": "2**20"},
      {"name": "n", "type": "i32", "value": "n"}, {"name": "mode", "type": "i32", "value": "MODE"}],
    "launches": [{"function": "scan"}], "baselines": ["serially"], "reference": "serially"})"_json;
  json["source"] = source_dir() / "tests/e2e/kernels/functions.cu";
  const Json outcome = tune(folder.write("scan.json", json.dump()));
  EXPECT_EQ(outcome["winner"]["config"]["MODE"], 0);
  EXPECT_GT(outcome["baselines"][0]["speedup"], 2);
  EXPECT_THAT(result_for("MODE=1").message, HasSubstr("cannot be captured"));
  EXPECT_THAT(result_for("MODE=2").message, HasSubstr("cannot be captured"));
  EXPECT_NE(result_for("MODE=3").status, Status::Ok);
  EXPECT_EQ(result_for("MODE=4").status, Status::WrongOutput);
}

TEST_F(LaunchesOnGpu, TheApplicationExampleIsTunedAndLaunchedFromCpp) {
  if (!has_nvcc()) GTEST_SKIP() << "no nvcc";
  const std::string spec = source_dir() / "examples/kernels/rotate/spec.json";
  const Json outcome = tune(spec, {"--max-evals", "8"});
  EXPECT_EQ(outcome["failed"], 0) << outcome["failures"];
  const Exit launched = run_program({build_dir() / "bin/example_rotate", spec}, environment);
  EXPECT_EQ(launched.status, 0) << launched.err;
  EXPECT_THAT(launched.out, AllOf(HasSubstr("is right"), HasSubstr(R"("match":"exact")")));
}

}  // namespace
}  // namespace warptune::testing
