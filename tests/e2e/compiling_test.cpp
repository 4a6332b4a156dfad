// What the compiler finds before anything runs, and compilers that misbehave.

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

using Compiling = CommandFixture;

TEST_F(Compiling, FindsHalfPrecisionCooperativeGroupsAndTheStandardLibrary) {
  const Json checked = json_of({"check", spec("libraries"), "--arch", "sm_80", "--jobs", "1"});
  EXPECT_EQ(checked["compiled"], 2) << checked["failures"];
  EXPECT_EQ(checked["arch"], "sm_80");
}

TEST_F(Compiling, ManyEqualErrorsPrintOneMessageWithTheUsersFileAndLine) {
  const Exit exit = run({"check", faulty({"syntax"}, "list(range(500))")});
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.out, AllOf(HasSubstr("500 compiled, 500 failed"), HasSubstr("500 compile_failed")));
  const std::string all = exit.out + exit.err;
  ASSERT_THAT(all, HasSubstr("faulty.cu(6)"));
  EXPECT_EQ(all.find("faulty.cu(6)"), all.rfind("faulty.cu(6)"));
}

TEST_F(Compiling, AnErrorInAHeaderPointsAtTheHeader) {
  folder.write("delay.cuh", "\n\nint broken = ;\n");
  const Exit checked = run({"check", faulty()});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, HasSubstr("delay.cuh(3)"));
  EXPECT_TRUE(refused(run({"tune", faulty()}), 2, {"default configuration", "delay.cuh(3)"}));
}

TEST_F(Compiling, AWrongArgumentCountOrSizeOrKernelNameIsCaughtBeforeLaunch) {
  const auto tuned_with = [&](const char* kernel, const Words& arguments) {
    const Json launch{{"kernel", kernel}, {"grid", 8}, {"block", 128}, {"arguments", arguments}};
    return run({"tune", spec("faulty", {{"launches", Json::array({launch})}})});
  };
  EXPECT_TRUE(refused(tuned_with("faulty", {"out", "in", "count"}), 2, {"takes 4 arguments", "passes 3"}));
  EXPECT_TRUE(
      refused(tuned_with("faulty", {"out", "in", "in", "count"}), 2, {"argument 3", "4 bytes", "'in'"}));
  EXPECT_TRUE(refused(tuned_with("faultey", {"out", "in", "count", "count"}), 2, {"faultey"}));
}

TEST_F(Compiling, OptionsMayDependOnParameters) {
  const Json outcome = tune(spec("faulty", Json::parse(R"~({
    "parameters": {"OPTION": {"values": ["", "-DFAULT_wrong=1", "--no-such-option"], "macro": false}},
    "options": ["{OPTION}"]})~")));
  ASSERT_THAT(outcome["failures"], SizeIs(2));
  EXPECT_EQ(outcome["winner"]["config"]["OPTION"], "");
  EXPECT_THAT(outcome["failures"].dump(), AllOf(HasSubstr("wrong_output"), HasSubstr("compile_failed")));
}

TEST_F(Compiling, EqualMachineCodeIsTimedOnce) {
  environment["WARPTUNE_CPU_NOISE"] = "0.05";
  tune(spec("faulty", R"({"parameters": {"UNUSED": [1, 2], "DELAY": {"values": [40, 41]}}})"_json));
  EXPECT_EQ(result_for("UNUSED=1,DELAY=40").timing, result_for("UNUSED=2,DELAY=40").timing);
  EXPECT_NE(result_for("UNUSED=1,DELAY=40").timing, result_for("UNUSED=1,DELAY=41").timing);
}

TEST_F(Compiling, ACompileThatNeverEndsFailsItsCandidateAlone) {
  // With everything else in the cache, only that compile meets the short limit.
  tune(faulty());
  const Json outcome = tune(faulty({"endless_compile"}), {"--fresh", "--compile-timeout", "500ms"});
  EXPECT_EQ(outcome["failed"], 1);
  EXPECT_TRUE(failed_as(result_for("FAULT=endless_compile"), Status::CompileFailed, "--compile-timeout"));
}

TEST_F(Compiling, ACompilerThatDiesFailsItsCandidateAlone) {
  tune(faulty());
  wrap_helper("WARPTUNE_COMPILER", "libexec/warptune/warptune-compiler", "ulimit -S -t 1");
  const Json outcome = tune(faulty({"endless_compile"}), {"--fresh"});
  EXPECT_EQ(outcome["failed"], 1);
  EXPECT_TRUE(failed_as(result_for("FAULT=endless_compile"), Status::CompileFailed, "the compiler died"));
}

TEST_F(Compiling, AGoodCompileThatGetsNoProcessorDoesNotTimeOut) {
  const std::filesystem::path cache = use_own_cache();
  const std::string file = spec("faulty", {{"parameters", {{"UNUSED", {{"values", "list(range(8))"}}}}}});
  Running check = start({"check", file, "--jobs", "1", "--compile-timeout", "2s"});
  ASSERT_TRUE(eventually([&] { return !entries_in(cache).empty(); }));
  const std::vector<pid_t> compilers = children_of(check.pid(), "warptune-comp");
  ASSERT_THAT(compilers, SizeIs(1));
  kill(compilers[0], SIGSTOP);
  pause_s(2.5);
  kill(compilers[0], SIGCONT);
  EXPECT_THAT(check.wait().out, HasSubstr("8 compiled, 0 failed"));
}

}  // namespace
}  // namespace warptune::testing
