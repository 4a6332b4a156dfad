// These tests run `warptune tune`, `check` and `devices`, and check their output and their handling of bad
// input.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::IsSupersetOf;

using Commands = CommandFixture;

TEST_F(Commands, TuneStoresAWinnerThatBestAndListFind) {
  const Json outcome = tune("transpose", {"--size", "33x31", "--max-evals", "3"});
  const Json best = json_of({"best", "transpose", "--size", "33x31"});
  EXPECT_EQ(best["match"], "exact");
  EXPECT_EQ(best["stale"], false);
  EXPECT_EQ(nlohmann::json(best["config"]), nlohmann::json(outcome["winner"]["config"]));
  EXPECT_DOUBLE_EQ(best["time_us"], outcome["winner"]["time_us"]);
  const Json listed = json_of({"list"})["results"];
  ASSERT_THAT(listed, SizeIs(1));
  EXPECT_EQ(listed[0]["candidates"], 3);
  EXPECT_EQ(listed[0]["origin"], "emulated");
}

TEST_F(Commands, TunePrintsItsTableToStdoutAndProgressToStderr) {
  const Exit exit = run({"tune", faulty({"wrong"}, {98, 48})});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("DELAY=48 (default BLOCK=128 FAULT=none)"));
  EXPECT_THAT(exit.out,
              ContainsRegex("faulty +n=1000,type=f32 +(49\\.9|50\\.[01]).* 2\\.00x +0 +4/4 +2 +emulated"));
  EXPECT_THAT(exit.out, HasSubstr("2 wrong_output"));
  EXPECT_THAT(exit.out, Not(HasSubstr("saved")));
  EXPECT_THAT(exit.err, AllOf(HasSubstr("4 tried, 4 saved"), Not(HasSubstr("\r")), Not(HasSubstr("\033"))));
}

TEST_F(Commands, JsonOutputHasTheDocumentedFields) {
  const std::string file = faulty({"syntax"});
  const Words failure{"status", "count", "message", "config"};
  const Json tuned = json_of({"tune", file});
  EXPECT_THAT(keys_of(tuned), IsSupersetOf({"results", "interrupted", "elapsed_s"}));
  const Json& outcome = tuned["results"].at(0);
  EXPECT_THAT(
      keys_of(outcome),
      IsSupersetOf({"gpu",      "kernel",    "size",         "run",       "origin",   "end",
                    "winner",   "gbps",      "ceiling_gbps", "copy_gbps", "gain",     "ties",
                    "caveats",  "valid",     "evaluated",    "reused",    "failed",   "failed_earlier",
                    "failures", "finalists", "elapsed_s",    "cache",     "objective"}));
  EXPECT_THAT(keys_of(outcome["winner"]), IsSupersetOf({"config", "time_us", "low_us", "high_us", "samples",
                                                        "energy_j", "tie", "default"}));
  EXPECT_THAT(keys_of(outcome["failures"].at(0)), IsSupersetOf(failure));

  const Json checked = json_of({"check", file});
  EXPECT_THAT(keys_of(checked), IsSupersetOf({"kernel", "size", "arch", "compiled", "failed", "spilling",
                                              "max_registers", "failures", "warnings"}));
  EXPECT_THAT(keys_of(checked["failures"].at(0)), IsSupersetOf(failure));
  EXPECT_THAT(keys_of(json_of({"devices"})["devices"].at(0)),
              IsSupersetOf({"device", "name", "arch", "sm_count", "memory_bytes", "l2_bytes", "shared_bytes",
                            "driver", "emulated"}));
}

TEST_F(Commands, MaxEvalsWhereAndBudgetLimitTheSearch) {
  const std::string file = faulty({}, "list(range(1, 100000))");
  const Json counted = tune(file, {"--max-evals", "7"});
  EXPECT_EQ(counted["end"], "max_evals");
  EXPECT_THAT(results(), SizeIs(7));
  const Json pinned = tune(file, {"--where", "DELAY=500"});
  EXPECT_EQ(pinned["valid"], 1);
  EXPECT_EQ(pinned["winner"]["config"]["DELAY"], 500);
  const Json timed = tune(file, {"--budget", "500ms"});
  EXPECT_EQ(timed["end"], "budget");
  EXPECT_TRUE(timed["winner"].is_object());
}

TEST_F(Commands, TheSeedDeterminesARandomSearch) {
  const std::string file = faulty({}, "list(range(1, 1000))");
  const auto tried_with = [&](const std::string& seed) {
    std::filesystem::remove(database);
    json_of({"tune", file, "--strategy", "random", "--seed", seed, "--max-evals", "6"});
    std::set<Config> configs;
    for (const Result& result : results()) configs.insert(result.config);
    return configs;
  };
  const std::set<Config> first = tried_with("1");
  EXPECT_EQ(tried_with("1"), first);
  EXPECT_NE(tried_with("2"), first);
}

TEST_F(Commands, BadInputGetsOneMessageAndChangesNoFile) {
  const std::string file = faulty();
  tune(file);
  const std::string stored = contents_of(database);
  const std::vector<std::pair<Words, Words>> cases{
      {{"tune", "transpos"}, {"transpos", "did you mean 'transpose'"}},
      {{"tune", folder / "absent.json"}, {"absent.json"}},
      {{"tune", folder.write("broken.json", "{\"name\": \"x\",\n  \"source\" }")}, {"broken.json:2"}},
      {{"tune", file, "--budgte", "1s"}, {"--budgte"}},
      {{"tune", file, "--budget", "soon"}, {"--budget", "soon"}},
      {{"tune", file, "--max-evals", "-1"}, {"--max-evals"}},
      {{"tune", file, "--jobs", "0"}, {"--jobs"}},
      {{"tune", file, "--size", "m=3"}, {"'m'"}},
      {{"tune", file, "--size", "3x4"}, {"3x4"}},
      {{"tune", file, "--size", "0"}, {"n"}},
      {{"tune", file, "--size", "type=f33"}, {"f33"}},
      {{"tune", file, "--size", "99999999999999999999"}, {"99999999999999999999"}},
      {{"tune", file, "--size", "3000000000"}, {"3000000000"}},
      {{"tune", file, "--where", "DELAYS=1"}, {"DELAYS", "did you mean 'DELAY'"}},
      {{"tune", file, "--where", "DELAY=41"}, {"DELAY", "41"}},
      {{"tune", file, "--strategy", "randon"}, {"did you mean 'random'"}},
      {{"tune", file, "--cache", "hot"}, {"--cache", "hot"}},
      {{"tune", file, "--device", "1"}, {"no device 1"}},
      {{"tune", file, "--device", "every"}, {"--device", "every"}},
      {{"tune", file, "--db", folder.write("notes.txt", std::string(200, 'x'))}, {"notes.txt"}},
      {{"check", file, "--arch", "hopper"}, {"hopper"}},
      {{"check"}, {"KERNEL"}}};
  for (const auto& [arguments, words] : cases)
    EXPECT_TRUE(refused(run(arguments), 2, words)) << arguments.back();
  EXPECT_TRUE(contents_of(database) == stored);
  EXPECT_EQ(contents_of(folder / "notes.txt"), std::string(200, 'x'));
}

TEST_F(Commands, TheErrorNamesAnUnwritableDatabase) {
  const std::string path = folder.write("file", "") / "results.db";
  EXPECT_TRUE(refused(run({"tune", faulty(), "--db", path}), 1, {"file"}));
}

TEST_F(Commands, WithoutAGpuTuneAndDevicesSayWhatToDoAndCheckStillWorks) {
  environment["WARPTUNE_WORKER"] = "";
  environment["CUDA_VISIBLE_DEVICES"] = "-1";
  EXPECT_TRUE(refused(run({"devices"}), 1, {"NVIDIA driver"}));
  EXPECT_TRUE(refused(run({"tune", "transpose"}), 1, {"NVIDIA driver"}));
  EXPECT_THAT(results(), IsEmpty());
  EXPECT_EQ(json_of({"check", faulty()})["compiled"], 1);
}

TEST_F(Commands, AnArchitectureThatNvrtcLacksIsRefusedWithVersionsAndAdvice) {
  environment["WARPTUNE_CPU_DEVICES"] = "Old CPU device:30";
  EXPECT_TRUE(refused(run({"tune", faulty()}), 1, {"NVRTC 1", "sm_30", "sm_75", "older"}));
  EXPECT_TRUE(refused(run({"check", faulty(), "--arch", "sm_990"}), 1, {"NVRTC 1", "sm_990", "newer"}));
}

TEST_F(Commands, TheErrorNamesAMissingCompilerOrWorker) {
  for (const char* variable : {"WARPTUNE_NVRTC", "WARPTUNE_COMPILER", "WARPTUNE_WORKER"}) {
    Environment broken = environment;
    broken[variable] = folder / "absent";
    EXPECT_TRUE(refused(run_warptune({"tune", faulty()}, broken), 1, {"absent"})) << variable;
  }
}

TEST_F(Commands, UnverifiedResultsAreMarkedAndNotReusedByAVerifyingRun) {
  const std::string file = faulty({"wrong"});
  const Json unverified = tune(file, {"--no-verify"});
  EXPECT_EQ(unverified["winner"]["config"]["FAULT"], "wrong");
  EXPECT_THAT(unverified["caveats"].dump(), HasSubstr("unverified"));
  EXPECT_THAT(run({"list"}).out, HasSubstr("unverified"));
  EXPECT_THAT(run({"best", file}).out, HasSubstr("unverified"));

  EXPECT_EQ(tune(file)["evaluated"], 2);
  const Exit best = run({"best", file});
  EXPECT_THAT(best.out, AllOf(HasSubstr("FAULT=none"), Not(HasSubstr("unverified"))));
  EXPECT_THAT(run({"tune", spec("faulty", {{"reference", "none"}})}).out, HasSubstr("unverified"));
}

TEST_F(Commands, AVerifyingRunReplacesAWrongUnverifiedWinner) {
  tune(faulty());
  tune(faulty({"wrong"}), {"--no-verify"});
  // The wrong candidate's output was never checked, so a verifying run must not trust its result.
  EXPECT_EQ(tune(faulty({"wrong"}))["winner"]["config"]["FAULT"], "none");
  EXPECT_EQ(json_of({"best", "faulty"})["config"]["FAULT"], "none");
}

TEST_F(Commands, PathsMayHaveSpacesAndNonAsciiCharacters) {
  const std::filesystem::path other = folder / "mes noyaux é 核";
  std::filesystem::copy(source_dir() / "tests/e2e/kernels", other, std::filesystem::copy_options::recursive);
  EXPECT_EQ(tune(other / "faulty.json", {"--db", other / "new folder/my results.db"})["failed"], 0);
  EXPECT_TRUE(std::filesystem::exists(other / "new folder/my results.db"));
}

TEST_F(Commands, TuneAcceptsAT1File) {
  const Json outcome = tune(source_dir() / "examples/kernels/t1_axpy/axpy.json", {"--max-evals", "2"});
  EXPECT_EQ(outcome["evaluated"], 2);
  EXPECT_EQ(outcome["failed"], 0) << outcome["failures"];
}

}  // namespace
}  // namespace warptune::testing
