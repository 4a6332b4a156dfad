#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/lookup/scale.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using Json = nlohmann::json;

/// Later releases may add fields, but must keep these.
void expect_fields(const Json& actual, const Json& promised) {
  const Json flat = promised.flatten();
  for (const auto& [path, value] : flat.items()) {
    const Json::json_pointer place(path);
    ASSERT_TRUE(actual.contains(place)) << path;
    EXPECT_EQ(actual.at(place), promised.at(place)) << path;
  }
}

class DatabaseCommands : public ::testing::Test {
 protected:
  DatabaseCommands() {
    RunRecord record = tuned(
        "1024x1024", {{tile(128, 4), Status::Ok, {8, 7, 9, 20}}, timed(tile(64), 11), failed(tile(32))});
    record.run.id = "a";
    record.run.bytes = 8e6;
    record.run.caveats.throttled = true;
    add(file_, {record}, {scale_spec()});
  }

  Exit command(std::vector<std::string> words) const {
    return run_warptune(std::move(words),
                        {{"WARPTUNE_DB", file_}, {"WARPTUNE_WORKER", ""}, {"CUDA_VISIBLE_DEVICES", "-1"}});
  }

  Json json(std::vector<std::string> words) const {
    words.emplace_back("--json");
    const Exit exit = command(std::move(words));
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "a.db";
};

TEST_F(DatabaseCommands, BestKeepsItsJsonFields) {
  const Json best = json({"best", "scale", "--size", "2048x1024"});
  expect_fields(best, Json::parse(R"({
    "kernel": "scale", "gpu": "Acme Big 80GB", "size": "rows=2048,cols=1024,type=f32", "match": "nearest_size",
    "stale": false, "stale_reason": null, "toolchain_change": null, "config": {"TILE": 128, "VEC": 4},
    "time_us": 8, "low_us": 7, "high_us": 9, "gbps": 1000, "energy_j": null, "macros": {"REAL": "float"},
    "launches": [{"kernel": "scale", "grid": [4096, 1, 1], "block": [128, 1, 1], "shared_bytes": 12800, "repeat": 1}],
    "arrays": [{"name": "out", "type": "f32", "count": 2097152, "alignment": 16}],
    "source": {"gpu": "Acme Big 80GB", "size": "rows=1024,cols=1024,type=f32", "origin": "measured", "run_id": "a",
               "driver": "580.1", "compiler": "13.0", "cache": "cold", "objective": "time", "caveats": ["throttled"]}
  })"));
  EXPECT_EQ(best["fingerprint"], scale_spec().fingerprint);
  EXPECT_EQ(best["source"]["database"], file_);
  expect_fields(json({"best", "transpose"}),
                {{"match", "default"}, {"time_us", nullptr}, {"source", nullptr}});
}

TEST_F(DatabaseCommands, BestPrintsTextAndDefines) {
  EXPECT_THAT(command({"best", "scale"}).out,
              ::testing::AllOf(HasSubstr("TILE=128 VEC=4"), HasSubstr("throttled")));
  const Exit defines =
      command({"best", "scale", "--arch", "sm_80", "--where", "VEC=1", "--format", "defines"});
  EXPECT_EQ(defines.out, "-DTILE=64 -DVEC=1 -DREAL=float -DREAL_float=1\n");
  EXPECT_THAT(defines.err, HasSubstr("similar_gpu"));
}

TEST_F(DatabaseCommands, BestOfASpecFileNoticesAnEdit) {
  const std::string spec = dir_.write("my kernel/spec.json", scale_rules);
  dir_.write("my kernel/scale.cu", scale_source);
  expect_fields(json({"best", spec}), {{"match", "exact"}, {"stale", false}});
  dir_.write("my kernel/scale.cu", std::string(scale_source) + "\n__device__ int added;");
  expect_fields(json({"best", dir_ / "my kernel"}),
                {{"stale", true}, {"stale_reason", "the source changed"}});
}

TEST_F(DatabaseCommands, BestHasDifferentExitStatusesForNoAnswerAndBadInput) {
  EXPECT_EQ(command({"best", "scale", "--size", "64x64", "--accept", "exact"}).status, 3);
  for (const auto& [option, value] : std::map<std::string, std::string>{{"--size", "0x4"},
                                                                        {"--where", "TILE=3"},
                                                                        {"--accept", "near"},
                                                                        {"--arch", "hopper"},
                                                                        {"--format", "xml"},
                                                                        {"--cache", "hot"},
                                                                        {"--db", dir_ / "none"}}) {
    const Exit exit = command({"best", "scale", option, value});
    EXPECT_EQ(exit.status, 2) << option;
    EXPECT_EQ(exit.out, "");
  }
  EXPECT_EQ(command({"best", "scael"}).status, 2);
  add(file_, {tuned("", {timed(tile(64), 1)}, small_gpu())});
  EXPECT_THAT(command({"best", "scale"}).err, HasSubstr("Acme Big 80GB, Acme Small"));
  EXPECT_EQ(json({"best", "scale", "--gpu", "small"})["config"]["TILE"], 64);
}

TEST_F(DatabaseCommands, BestAsksAboutTheChosenWorkersDevice) {
  const Exit exit = run_warptune({"best", "scale", "--db", file_, "--json"},
                                 {{"WARPTUNE_WORKER", build_dir() / "bin/warptune-cpu-worker"}});
  ASSERT_EQ(exit.status, 0) << exit.err;
  const Json best = Json::parse(exit.out);
  EXPECT_EQ(best["match"], "similar_gpu");
  EXPECT_THAT(best["toolchain_change"].get<std::string>(), HasSubstr("the driver changed from 580.1"));
}

TEST_F(DatabaseCommands, WithoutHomeTheyAnswerAndCreateNothing) {
  const Environment homeless{{"HOME", ""}, {"XDG_DATA_HOME", ""}, {"WARPTUNE_DB", ""}};
  EXPECT_EQ(run_warptune({"best", "transpose", "--gpu", "sm_80"}, homeless).status, 0);
  const Environment fresh{{"HOME", dir_ / "home"}, {"XDG_DATA_HOME", ""}, {"WARPTUNE_DB", ""}};
  EXPECT_EQ(run_warptune({"best", "transpose", "--gpu", "sm_80"}, fresh).status, 0);
  EXPECT_EQ(run_warptune({"list"}, fresh).status, 0);
  EXPECT_EQ(run_warptune({"prune"}, fresh).status, 0);
  EXPECT_FALSE(std::filesystem::exists(dir_ / "home"));
}

TEST_F(DatabaseCommands, TheShippedResultsAnswerForTheirGpusAndForAMachineWithoutOne) {
  const Environment fresh{{"XDG_DATA_HOME", dir_ / "data"},
                          {"WARPTUNE_DB", ""},
                          {"WARPTUNE_WORKER", ""},
                          {"CUDA_VISIBLE_DEVICES", "-1"}};
  for (const char* gpu : {"H100", "H200"}) {
    EXPECT_EQ(Json::parse(run_warptune({"best", "transpose", "--gpu", gpu, "--json"}, fresh).out)["match"],
              "exact");
  }
  EXPECT_EQ(Json::parse(run_warptune({"best", "transpose", "--json"}, fresh).out)["match"], "similar_gpu");
}

TEST_F(DatabaseCommands, ListKeepsItsJsonFieldsAndFilters) {
  RunRecord interrupted = tuned("64x64", {timed(tile(64), 1)}, small_gpu());
  interrupted.finalists.clear();
  interrupted.run.finished = false;
  add(file_, {interrupted});
  expect_fields(json({"list"}), Json::parse(R"({"results": [
    {"gpu": "Acme Big 80GB", "kernel": "scale", "size": "rows=1024,cols=1024,type=f32", "candidates": 3, "failed": 1,
     "runs": 1, "origin": "measured", "shipped": false, "config": {"TILE": 128, "VEC": 4}, "time_us": 8,
     "gbps": 1000, "stale": false, "caveats": ["throttled"], "cache": "cold", "objective": "time",
     "energy_j": null},
    {"gpu": "Acme Small", "candidates": 1, "config": null, "time_us": null}]})"));
  EXPECT_EQ(json({"list", "--gpu", "big"})["results"].size(), 1);
  EXPECT_EQ(json({"list", "transpose"})["results"], Json::array());
  EXPECT_EQ(command({"list", "scael"}).status, 2);
  EXPECT_THAT(command({"list"}).out, HasSubstr("unfinished"));
}

TEST_F(DatabaseCommands, ListsTheSamplesOfARangeOnlyAsJson) {
  RunRecord sample = tuned("77x77", {timed(tile(64), 1)}, small_gpu());
  sample.run.sampled = true;
  add(file_, {sample});
  EXPECT_EQ(json({"list"})["results"].size(), 2);
  EXPECT_THAT(command({"list"}).out, ::testing::Not(HasSubstr("rows=77")));
  EXPECT_THAT(command({"list", "--gpu", "small"}).out, HasSubstr("rows=77"));
}

TEST_F(DatabaseCommands, MergeAndPruneKeepTheirJsonFields) {
  const std::string all = dir_ / "all.db";
  EXPECT_EQ(command({"merge", file_, dir_ / "none", "--db", all}).status, 2);
  EXPECT_FALSE(std::filesystem::exists(all));
  expect_fields(json({"merge", file_, file_, "--db", all}),
                {{"database", all}, {"added_runs", 1}, {"added_results", 3}, {"known_runs", 1}});

  const std::string ship = dir_ / "ship.db";
  expect_fields(json({"prune", "--winners-only", ship}), {{"file", ship}, {"winners", 1}});
  EXPECT_EQ(json({"best", "scale", "--db", ship})["match"], "exact");
  for (const char* age : {"90", "d", "-1d", "trued"})
    EXPECT_EQ(command({"prune", "--older-than", age}).status, 2) << age;
  expect_fields(json({"prune", "--older-than", "90d", "--dry-run"}),
                {{"removed_results", 3}, {"dry_run", true}});
  expect_fields(json({"prune", "--older-than", "90d"}), {{"removed_results", 3}, {"removed_runs", 0}});
  expect_fields(json({"prune", "--older-than", "90d"}), {{"removed_results", 0}});
  EXPECT_EQ(json({"best", "scale"})["match"], "exact");
}

}  // namespace
}  // namespace warptune::testing
