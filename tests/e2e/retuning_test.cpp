// Tuning again after the user has changed their mind about a spec or a flag.

#include <sqlite3.h>

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"
#include "tuner/process/clock.hpp"

namespace warptune::testing {
namespace {

class Retuning : public CommandFixture {
 protected:
  Json served(const std::string& file, const char* parameter = "DELAY") const {
    return json_of({"best", file, "--accept", "exact"})["config"][parameter];
  }
};

TEST_F(Retuning, TooShortATimeoutCostsNoStoredWinner) {
  const std::string file = faulty({}, {200, 100, 150});
  tune(file);
  EXPECT_EQ(tune(file, {"--timeout", "0.001ms"})["winner"]["config"]["DELAY"], 100);
  for (const Result& result : results()) EXPECT_EQ(result.status, Status::Ok);
  EXPECT_EQ(served(file), 100);
}

TEST_F(Retuning, TooShortATimeoutWithdrawsNoWinnerThatItMeetsInTheSearch) {
  const std::string file = spec("faulty", {{"parameters", {{"DELAY", {{"values", {200, 100, 150}}}}}},
                                           {"dimensions", {{"n", 400000}}}});
  tune(file);
  EXPECT_EQ(
      tune(file, {"--fresh", "--where", "DELAY=100", "--timeout", "0.001ms"})["winner"]["config"]["DELAY"],
      100);
  EXPECT_EQ(served(file), 100);
  run({"tune", file, "--cache", "warm", "--where", "DELAY=100", "--timeout", "0.001ms"});
  EXPECT_EQ(served(file), 100);
}

TEST_F(Retuning, ChangedChecksHoldAtEverySizeWheneverItIsTuned) {
  Json patch{{"parameters", {{"FAULT", {"none", "odd_sizes"}}}}};
  for (const char* size : {"1000", "2000"})
    EXPECT_EQ(tune(spec("faulty", patch), {"--size", size})["failed"], 1);
  patch["check_sizes"] = Json::array();
  for (const char* size : {"1000", "2000"})
    EXPECT_EQ(tune(spec("faulty", patch), {"--size", size})["winner"]["config"]["FAULT"], "odd_sizes")
        << size;
}

TEST_F(Retuning, TheOldLeaderGoesFirstAfterAParameterIsAddedOrRemoved) {
  const Json delays{{"values", "list(range(200, 100, -1))"}};
  const Json plain{{"parameters", {{"DELAY", delays}}}};
  const Json wider{{"parameters", {{"DELAY", delays}, {"UNROLL", {1, 2}}}}};
  for (const auto& [before, after] : {std::pair(plain, wider), {wider, plain}}) {
    std::filesystem::remove(database);
    tune(spec("faulty", before));
    EXPECT_EQ(json_of({"tune", spec("faulty", after), "--max-evals", "2"})["results"][0]["evaluated"], 2);
    // The other of the two is the default, and either may be compiled first.
    const std::vector<Result> all = results();
    EXPECT_THAT((std::vector{*all.end()[-1].config.find("DELAY"), *all.end()[-2].config.find("DELAY")}),
                ::testing::Contains(Value(std::int64_t{101})));
  }
}

TEST_F(Retuning, TwoDriverChangesInARowKeepTheOldResultsInTheirPlace) {
  const std::string file = spec("faulty", Json::parse(R"~({
    "parameters": {"DELAY": {"values": "[400] + list(range(100, 130))"}, "BLOCK": {"values": [128, 256]}},
    "constraints": ["(BLOCK == 256) == (DELAY in [107, 112] or DELAY == 120)"]})~"));
  tune(file);
  environment["WARPTUNE_CPU_SLEEP_FACTOR"] = "1.1";
  for (const char* driver : {"2.0", "3.0"}) {
    environment["WARPTUNE_CPU_DRIVER"] = driver;
    EXPECT_EQ(tune(file)["evaluated"], 8) << driver;
    EXPECT_EQ(json_of({"best", file, "--where", "BLOCK=256"})["config"]["DELAY"], 107) << driver;
  }
  const Json old = json_of({"best", file, "--where", "DELAY=120"});
  EXPECT_EQ(old["source"]["driver"], "1.0");
  EXPECT_NEAR(old["time_us"], 122, 1);
}

TEST_F(Retuning, FailuresBesideAFailingDefaultAreNotRemembered) {
  const std::string file = spec("faulty", {{"parameters", {{"FAULT", {"hang", "trap"}}}}});
  EXPECT_TRUE(refused(run({"tune", file, "--timeout", "500ms"}), 2, {"default", "timed_out"}));
  EXPECT_THAT(results(), AllOf(SizeIs(2), ::testing::Each(::testing::Field(&Result::inconclusive, true))));
}

TEST_F(Retuning, RememberedFailuresAreCountedAndRetriedWhenTheChecksChange) {
  const std::string file = faulty({"odd_sizes"});
  EXPECT_EQ(tune(file)["failed"], 1);
  EXPECT_EQ(tune(file)["failed_earlier"], 1);
  EXPECT_THAT(run({"tune", file}).out, HasSubstr("1 failed in earlier runs"));

  const Json again = tune(spec("faulty", {{"parameters", {{"FAULT", {"none", "odd_sizes"}}}},
                                          {"constraints", Words{"FAULT == 'none' or n % 2 == 0"}}}));
  EXPECT_EQ(again["evaluated"], 1);
  EXPECT_EQ(served(file, "FAULT"), "odd_sizes");
}

TEST_F(Retuning, AnotherDefaultAsTheReferenceJudgesEverythingAgain) {
  const auto with_default = [&](const char* fault) {
    const Json values{{"values", {"none", "wrong"}}, {"default", fault}};
    return spec("faulty", {{"parameters", {{"FAULT", values}}}, {"reference", "default"}});
  };
  EXPECT_EQ(tune(with_default("wrong"))["winner"]["config"]["FAULT"], "wrong");
  EXPECT_EQ(tune(with_default("none"))["winner"]["config"]["FAULT"], "none");
  EXPECT_EQ(served(with_default("none"), "FAULT"), "none");
}

TEST_F(Retuning, AValueThatIsTakenOutStopsWinningUntilItIsPutBack) {
  tune(faulty({}, {100, 50, 10}));
  EXPECT_EQ(tune(faulty({}, {100, 50}))["winner"]["config"]["DELAY"], 50);
  EXPECT_EQ(served("faulty"), 50);
  EXPECT_EQ(tune(faulty({}, {100, 50, 10}))["evaluated"], 0);
  EXPECT_EQ(served("faulty"), 10);
}

TEST_F(Retuning, AnEditThatIsUndoneBringsItsWinnerBack) {
  const std::string file = faulty({}, {100, 50, 10});
  const std::string source = contents_of(folder / "faulty.cu");
  tune(file);
  folder.write("faulty.cu", source + "struct Added;\n");
  tune(file, {"--max-evals", "1"});
  folder.write("faulty.cu", source);
  tune(file, {"--where", "DELAY=50"});
  EXPECT_EQ(served(file), 10);
}

TEST_F(Retuning, TwoKernelsOfOneNameAreRefused) {
  const std::string other =
      folder.write("other.json", contents_of(spec("faulty", {{"options", "-lineinfo"}})));
  EXPECT_TRUE(refused(run({"tune", faulty(), other}), 2, {"faulty.json", "other.json", "\"name\""}));
}

TEST_F(Retuning, CtrlCEndsAWaitForALockedDatabase) {
  const std::string file = faulty();
  tune(file);
  sqlite3* other = nullptr;
  sqlite3_open(database.c_str(), &other);
  ASSERT_EQ(sqlite3_exec(other, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr), SQLITE_OK);
  Running tuner = start({"tune", file});
  ASSERT_TRUE(eventually([&] { return !children_of(tuner.pid(), "warptune-cpu").empty(); }));
  pause_s(1);
  const double start_s = steady_s();
  kill(tuner.pid(), SIGINT);
  EXPECT_EQ(tuner.wait().status, 130);
  EXPECT_LT(steady_s() - start_s, 10) << "the wait itself lasts a minute";
  sqlite3_close(other);
}

}  // namespace
}  // namespace warptune::testing
