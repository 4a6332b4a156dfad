// The real command under mpirun, on loopback, with the CPU device.

#include <algorithm>
#include <csignal>
#include <set>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

class UnderMpi : public CommandFixture {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(WARPTUNE_MPIRUN)) GTEST_SKIP() << "needs a build with MPI, and mpirun";
    environment.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                        {"OMPI_MCA_pml", "ob1"},
                        {"OMPI_MCA_btl", "self,tcp"},
                        {"OMPI_MCA_btl_tcp_if_include", "lo"},
                        {"OMPI_MCA_oob_tcp_if_include", "lo"},
                        {"WARPTUNE_CPU_DEVICES", "A,A,A,A"}});
    // Open MPI does not free all that it allocates.
    environment["LSAN_OPTIONS"] = "detect_leaks=0";
  }

  Running launch(int ranks, const std::string& file, const Words& flags = {}) const {
    Words command{WARPTUNE_MPIRUN,
                  "--oversubscribe",
                  "--bind-to",
                  "none",
                  "-n",
                  std::to_string(ranks),
                  build_dir() / "bin/warptune",
                  "tune",
                  file,
                  "--strategy",
                  "exhaustive",
                  "--json"};
    command.insert(command.end(), flags.begin(), flags.end());
    return Running(command, environment);
  }

  Exit run_script_on(int ranks, const std::string& script) const {
    return run_program({WARPTUNE_MPIRUN, "--oversubscribe", "--bind-to", "none", "-n", std::to_string(ranks),
                        "sh", "-c", script},
                       environment);
  }

  /// Parsing also shows that only one rank printed.
  Json tune_on(int ranks, const std::string& file, const Words& flags = {}) const {
    const Exit exit = launch(ranks, file, flags).wait();
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out)["results"];
  }

  void expect_each_once(std::size_t count) const {
    std::set<Config> configs;
    for (const Result& result : results()) configs.insert(result.config);
    EXPECT_EQ(configs.size(), count);
    EXPECT_THAT(results(), SizeIs(count));
  }

  /// As a batch system does at the time limit.
  void expect_resumption_after(int signal_number) {
    const std::string file = faulty({}, "list(range(1, 100000))");
    Running job = launch(3, file);
    ASSERT_TRUE(eventually([&] { return results().size() >= 10; }));
    const std::vector<pid_t> ranks = children_of(job.pid(), "warptune");
    ASSERT_THAT(ranks, SizeIs(3));
    for (const pid_t rank : ranks) kill(rank, signal_number);
    EXPECT_NE(job.wait().status, 0);

    const std::size_t kept = results().size();
    EXPECT_EQ(tune_on(2, file, {"--max-evals", "8"}).at(0)["reused"], kept);
    expect_each_once(kept + 8);
    EXPECT_EQ(winner_count(), 1);
  }
};

TEST_F(UnderMpi, IdenticalGpusShareASearchThatOutlivesCrashes) {
  // A correct candidate and two that crash, 8 times over: more crashes than any one rank gets.
  const std::string file = spec(
      "faulty",
      {{"parameters",
        {{"FAULT", {"none", "trap", "wild_address"}}, {"BLOCK", {{"values", "list(range(32, 288, 32))"}}}}}});
  const Json outcomes = tune_on(4, file);
  ASSERT_THAT(outcomes, SizeIs(1));
  EXPECT_EQ(outcomes[0]["failed"], 16);
  EXPECT_EQ(outcomes[0]["winner"]["config"]["FAULT"], "none");
  expect_each_once(24);
}

TEST_F(UnderMpi, EachModelGetsItsOwnSearch) {
  environment["WARPTUNE_CPU_DEVICES"] = "A,B";
  const Json outcomes = tune_on(3, faulty({"wrong"}, {40, 20}));
  ASSERT_THAT(outcomes, SizeIs(2));
  EXPECT_NE(outcomes[0]["gpu"], outcomes[1]["gpu"]);
  for (const Json& outcome : outcomes) {
    EXPECT_EQ(outcome["evaluated"], 4);
    EXPECT_EQ(outcome["winner"]["config"]["FAULT"], "none");
  }
  EXPECT_EQ(winner_count(), 2);
}

TEST_F(UnderMpi, RanksWhoseGpusFailAreLeftOut) {
  environment["WARPTUNE_CPU_DEVICES"] = "A!100,A,A!100,Old:20";
  const Exit exit = launch(4, faulty({}, "list(range(130, 30, -1))")).wait();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("rank 0 is left out: the CPU device fell off the bus"),
                              HasSubstr("rank 2 is left out: the CPU device fell off the bus"),
                              HasSubstr("rank 3 is left out: NVRTC")));
  EXPECT_EQ(Json::parse(exit.out)["results"].at(0)["winner"]["config"]["DELAY"], 31);
  expect_each_once(100);
}

TEST_F(UnderMpi, ASlowerCardOfTheSameModelDoesNotHideTheOptimum) {
  wrap_helper(
      "WARPTUNE_WORKER", "bin/warptune-cpu-worker",
      "[ $OMPI_COMM_WORLD_RANK = 0 ] || export WARPTUNE_CPU_SLEEP_FACTOR=1.1 WARPTUNE_CPU_DRIVER=2.0");
  // The second candidate goes to the second rank.
  const Exit exit = launch(2, faulty({}, "[4000, 1000] + list(range(1050, 1070))")).wait();
  EXPECT_EQ(Json::parse(exit.out)["results"].at(0)["winner"]["config"]["DELAY"], 1000);
  EXPECT_NEAR(result_for("DELAY=1000").timing.median_us, 1002, 5);
  EXPECT_THAT(exit.err, HasSubstr("rank 1 has driver 2.0"));
}

TEST_F(UnderMpi, AFasterCardOfTheSameModelDoesNotCrowdOutTheOptimum) {
  wrap_helper("WARPTUNE_WORKER", "bin/warptune-cpu-worker",
              "[ $OMPI_COMM_WORLD_RANK = 0 ] || export WARPTUNE_CPU_SLEEP_FACTOR=0.8");
  // The third candidate goes to the first rank.
  const Exit exit = launch(2, faulty({}, "[4000, 1100, 1000] + list(range(1050, 1090))")).wait();
  EXPECT_EQ(Json::parse(exit.out)["results"].at(0)["winner"]["config"]["DELAY"], 1000);
  EXPECT_THAT(exit.err, HasSubstr("rank 1 takes 0.80 times as long as rank 0"));
  expect_each_once(43);
}

TEST_F(UnderMpi, TerminatingAnyRankInterruptsTheJob) {
  Running job = launch(2, faulty({}, "list(range(1, 100000))"));
  ASSERT_TRUE(eventually([&] { return results().size() >= 10; }));
  for (const pid_t rank : children_of(job.pid(), "warptune")) {
    const std::string variables = contents_of("/proc/" + std::to_string(rank) + "/environ");
    if (variables.find("OMPI_COMM_WORLD_RANK=1") != std::string::npos) kill(rank, SIGTERM);
  }
  const Exit exit = job.wait();
  EXPECT_EQ(exit.status, 130);
  EXPECT_THAT(exit.err, HasSubstr("another rank was interrupted"));
  EXPECT_EQ(Json::parse(exit.out)["interrupted"], true);
}

TEST_F(UnderMpi, AJobThatWasTerminatedResumes) { expect_resumption_after(SIGTERM); }

TEST_F(UnderMpi, AJobThatWasKilledResumes) { expect_resumption_after(SIGKILL); }

TEST_F(UnderMpi, BadInputEndsEveryRankWithOneMessage) {
  const Exit exit = launch(3, "no_such_kernel").wait();
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, HasSubstr("no_such_kernel"));
  EXPECT_EQ(exit.err.find("warptune:"), exit.err.rfind("warptune:")) << exit.err;
}

TEST_F(UnderMpi, ALauncherThatMpiDoesNotKnowIsNamed) {
  environment["PMI_SIZE"] = "2";
  environment["OMPI_MCA_ess_singleton_isolated"] = "1";
  EXPECT_TRUE(refused(run({"tune", faulty()}), 1, {"2 ranks", "WARPTUNE_MPI=off"}));
}

TEST_F(UnderMpi, ASecondTuneInOneScriptIsRefusedWithAdvice) {
  const std::string command = (build_dir() / "bin/warptune").string() + " tune " + faulty();
  const Exit exit = run_script_on(2, command + " && " + command + " --fresh");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("its own mpirun"), Not(HasSubstr("MPI_Init"))));
  EXPECT_EQ(winner_count(), 1);
  EXPECT_EQ(run_script_on(2, command + " && WARPTUNE_MPI=off " + command).status, 0);
}

TEST_F(UnderMpi, ARankThatFreezesInTheMiddleOfAMessageHoldsUpNoOther) {
  const Exit exit = run_script_on(3, "exec " + (build_dir() / "bin/warptune-frozen-rank").string());
  EXPECT_EQ(exit.out, "rank 2: 4000000 bytes\nrank 2: 5 bytes\nrank 1: 0 bytes, silent\n") << exit.err;
}

class WithoutMpi : public CommandFixture {};

TEST_F(WithoutMpi, ThePlainCommandDoesNotLoadIt) {
  environment["LD_DEBUG"] = "files";
  environment["SLURM_NTASKS"] = "4";
  const Exit exit = run({"tune", faulty()});
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("libc.so"), Not(HasSubstr("libmpi"))));
}

TEST_F(WithoutMpi, RanksCanBeToldToWorkAlone) {
  environment["SLURM_STEP_NUM_TASKS"] = "4";
  environment["WARPTUNE_MPI"] = "off";
  EXPECT_EQ(tune(faulty())["evaluated"], 1);
  environment["WARPTUNE_MPI"] = "no";
  EXPECT_TRUE(refused(run({"tune", faulty()}), 2, {"WARPTUNE_MPI"}));
}

}  // namespace
}  // namespace warptune::testing
