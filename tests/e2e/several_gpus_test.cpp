// `tune --device all`, and GPUs that fail while they work.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

class SeveralGpus : public CommandFixture {
 protected:
  Exit tune_all(const std::string& devices, const std::string& file, Words flags = {}) {
    environment["WARPTUNE_CPU_DEVICES"] = devices;
    flags.insert(flags.begin(), {"tune", file, "--device", "all", "--strategy", "exhaustive", "--json"});
    return run(flags);
  }

  /// Once the first worker has started, the driver lists that device no more.
  void unlist_after_start(int device) {
    const std::string started = folder / "started";
    environment["STARTED"] = started;
    wrap_helper("WARPTUNE_WORKER", "bin/warptune-cpu-worker",
                "mkdir \"$STARTED\" 2>/dev/null || export WARPTUNE_CPU_UNLISTED=" + std::to_string(device));
  }
};

TEST_F(SeveralGpus, IdenticalDevicesShareASearchAndOtherModelsGetTheirOwn) {
  environment["WARPTUNE_CPU_DEVICES"] = "CPU device A,CPU device B:80,CPU device A";
  EXPECT_THAT(json_of({"devices"})["devices"], SizeIs(3));
  const std::string file = faulty({"trap"}, "list(range(50, 30, -1))");
  const Json all = json_of({"tune", file, "--device", "all", "--strategy", "exhaustive"})["results"];
  ASSERT_THAT(all, SizeIs(2));
  EXPECT_EQ(all[0]["gpu"], "CPU device A");
  EXPECT_EQ(all[1]["gpu"], "CPU device B");
  for (const Json& outcome : all) {
    EXPECT_EQ(outcome["failed"], 20);
    EXPECT_EQ(outcome["winner"]["config"]["DELAY"], 31);
  }
  EXPECT_THAT(results(), SizeIs(80));
  const Json same_model = tune(file, {"--device", "2"});
  EXPECT_EQ(same_model["gpu"], "CPU device A");
  EXPECT_EQ(same_model["reused"], 40);
}

TEST_F(SeveralGpus, AnUnusableDeviceIsNamedAndTheOthersAreTuned) {
  environment["WARPTUNE_CPU_DEVICES"] = "A,Old:20";
  const Exit exit = run({"tune", faulty(), "--device", "all", "--json"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("device 1 is left out"), HasSubstr("sm_20")));
  EXPECT_THAT(Json::parse(exit.out)["results"], SizeIs(1));
  EXPECT_EQ(winner_count(), 1);
}

TEST_F(SeveralGpus, ThatAreAllUnusableFailWithTheirCause) {
  EXPECT_TRUE(refused(tune_all("A:20,B:20", faulty()), 1, {"device 0 is left out", "sm_20"}));
}

TEST_F(SeveralGpus, OneThatFailsAtAnyMomentHandsItsWorkToAnIdenticalOne) {
  const std::string file = faulty({}, "list(range(70, 30, -1))");
  for (int launches = 1; launches < 400; launches += 1 + launches / 2) {
    SCOPED_TRACE(launches);
    std::filesystem::remove(database);
    const Exit exit = tune_all("A!" + std::to_string(launches) + ",A", file);
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, HasSubstr("device 0 is left out: the CPU device fell off the bus"));
    const Json outcome = Json::parse(exit.out)["results"].at(0);
    EXPECT_EQ(outcome["evaluated"], 40);
    EXPECT_EQ(outcome["failed"], 0);
    EXPECT_EQ(outcome["winner"]["config"]["DELAY"], 31);
    EXPECT_THAT(results(), SizeIs(40));
  }
}

TEST_F(SeveralGpus, TheFailureOfTheLastOneEndsTheRunAndKeepsItsResults) {
  const Exit exit = tune_all("A!200,A!200", faulty({}, "list(range(1, 400))"));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("is left out"), HasSubstr("warptune: the CPU device fell off the bus")));
  EXPECT_THAT(results(), Not(IsEmpty()));
  EXPECT_EQ(winner_count(), 0);
}

TEST_F(SeveralGpus, AModelThatFailsLeavesTheOthersTheirSummary) {
  const Exit exit = tune_all("A!200,B", faulty({}, "list(range(90, 30, -1))"));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("A has stopped: the CPU device fell off the bus"), HasSubstr("B, faulty")));
  const Json outcomes = Json::parse(exit.out)["results"];
  ASSERT_THAT(outcomes, SizeIs(1));
  EXPECT_EQ(outcomes[0]["gpu"], "B");
  EXPECT_EQ(outcomes[0]["winner"]["config"]["DELAY"], 31);
}

TEST_F(SeveralGpus, AFaultOfTheSpecIsNotTakenForOneOfAGpu) {
  const std::string file =
      spec("faulty", {{"parameters", {{"FAULT", {"trap", "none"}}}}, {"reference", "default"}});
  EXPECT_TRUE(refused(tune_all("A,A", file), 2, {"default"}));
}

TEST_F(SeveralGpus, ANewWorkerNeverTakesAnotherCardForOneThatDroppedOut) {
  environment["WARPTUNE_CPU_DEVICES"] = "A,B";
  unlist_after_start(0);
  EXPECT_TRUE(refused(run({"tune", faulty({"trap"})}), 1, {"no longer lists A"}));
  EXPECT_EQ(winner_count(), 0);
}

TEST_F(SeveralGpus, ANewWorkerFindsItsCardUnderAnotherNumber) {
  environment["WARPTUNE_CPU_DEVICES"] = "A,B,C!0";
  unlist_after_start(0);
  const Json outcome = tune(faulty({"trap"}), {"--device", "1"});
  EXPECT_EQ(outcome["gpu"], "B");
  EXPECT_EQ(outcome["winner"]["config"]["FAULT"], "none");
}

}  // namespace
}  // namespace warptune::testing
