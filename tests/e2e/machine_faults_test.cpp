// A fault of the machine changes no answer and is not remembered, and a run ends well whatever it meets.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

class MachineFaults : public CommandFixture {
 protected:
  /// Returns a spec whose fastest candidate, BIG=1, needs 64 MB of scratch memory and a compile of its own.
  std::string hungry() const {
    return spec("faulty", R"~({"parameters": {"BIG": [0, 1]}, "defines": {"BIG_COPY": "BIG"},
      "arguments": [
        {"name": "out", "role": "output", "type": "f32", "count": "n"},
        {"name": "in", "role": "input", "type": "f32", "count": "n"},
        {"name": "count", "type": "i32", "value": "n"},
        {"name": "microseconds", "type": "u32", "value": "10 if BIG else 40"},
        {"name": "scratch", "role": "scratch", "type": "u8", "count": "64000000 if BIG else 1"}],
      "launches": [{"kernel": "faulty", "grid": "ceil_div(n, BLOCK)", "block": "BLOCK",
                    "arguments": ["out", "in", "count", "microseconds"]}]})~"_json);
  }

  /// Tunes on a sick machine, in the ways that reach the stored winner, and checks that no answer changes.
  void expect_same_answers_after(const std::function<void()>& make_sick, const Words& flags = {}) {
    const std::string file = hungry();
    ASSERT_EQ(tune(file)["winner"]["config"]["BIG"], 1);
    const auto answers = [&] {
      return std::pair(json_of({"best", file}), json_of({"best", "faulty", "--size", "999"}));
    };
    const auto before = answers();
    const Environment healthy = environment;
    for (const Words& mode : {Words{}, Words{"--fresh"}, Words{"--cache", "warm"}}) {
      make_sick();
      Words command{"tune", file};
      command.insert(command.end(), mode.begin(), mode.end());
      command.insert(command.end(), flags.begin(), flags.end());
      const Exit exit = run(command);
      EXPECT_THAT(exit.out + exit.err,
                  ::testing::AnyOf(HasSubstr("no winner was changed"), HasSubstr("not held against")));
      environment = healthy;
      EXPECT_EQ(answers(), before) << exit.err;
    }
    const Json healed = tune(file);
    EXPECT_EQ(healed["winner"]["config"]["BIG"], 1);
    EXPECT_EQ(healed["failed_earlier"], 0);
  }

  /// Leaves in the compile cache only what the reference and the slow candidate need.
  void forget_the_winners_code() {
    std::filesystem::remove_all(use_own_cache());
    tune(hungry(), {"--where", "BIG=0", "--fresh", "--db", folder / "other.db"});
  }
};

TEST_F(MachineFaults, LowMemoryChangesNoAnswer) {
  expect_same_answers_after([&] { environment["WARPTUNE_CPU_MEMORY"] = "32000000"; });
}

TEST_F(MachineFaults, AShortCompileTimeoutChangesNoAnswer) {
  expect_same_answers_after([&] { forget_the_winners_code(); }, {"--compile-timeout", "1ms"});
}

TEST_F(MachineFaults, ACandidateThatMetLowMemoryIsTriedAgain) {
  environment["WARPTUNE_CPU_MEMORY"] = "32000000";
  const Json first = tune(hungry());
  EXPECT_EQ(first["winner"]["config"]["BIG"], 0);
  EXPECT_EQ(first["failures"].at(0)["inconclusive"], true);
  environment["WARPTUNE_CPU_MEMORY"] = "";
  EXPECT_EQ(tune(hungry())["winner"]["config"]["BIG"], 1);
}

TEST_F(MachineFaults, ATimeoutOnASharedGpuIsNotRemembered) {
  environment["WARPTUNE_CPU_CONTENDED"] = "1";
  tune(faulty({"hang"}));
  EXPECT_TRUE(failed_as(result_for("FAULT=hang"), Status::TimedOut, ""));
  EXPECT_TRUE(result_for("FAULT=hang").inconclusive);
}

TEST_F(MachineFaults, ReusedTimesKeepTheirCaveatsUntilTheyAreMeasuredAgain) {
  const std::string file = faulty({}, {40, 20});
  environment["WARPTUNE_CPU_CONTENDED"] = "1";
  tune(file);
  environment["WARPTUNE_CPU_CONTENDED"] = "0";
  for (int i = 0; i < 2; ++i) EXPECT_THAT(tune(file)["caveats"], ElementsAre("contended"));
  EXPECT_THAT(tune(file, {"--fresh"})["caveats"], IsEmpty());
  EXPECT_THAT(tune(file)["caveats"], IsEmpty());
}

TEST_F(MachineFaults, TheTimesOfAKilledRunKeepTheirCaveatsToo) {
  const std::string file = faulty({}, "list(range(1, 100000))");
  environment["WARPTUNE_CPU_THROTTLED"] = "1";
  Running tuner = start({"tune", file});
  ASSERT_TRUE(eventually([&] { return !results().empty(); }));
  kill(tuner.pid(), SIGKILL);
  tuner.wait();
  environment["WARPTUNE_CPU_THROTTLED"] = "0";
  EXPECT_THAT(tune(file, {"--max-evals", "1"})["caveats"], ElementsAre("throttled"));
}

using RunEnds = CommandFixture;

// Without the budget's limit, each of these would wait for the ten minutes.
TEST_F(RunEnds, WithinItsBudgetAlthoughACandidateHangs) {
  tune(faulty({"hang"}), {"--max-evals", "1", "--db", folder / "warm-up.db"});
  const Json cancelled = tune(faulty({"hang"}), {"--budget", "2s", "--timeout", "10m"});
  EXPECT_EQ(cancelled["winner"]["config"]["FAULT"], "none");
  EXPECT_LT(cancelled["elapsed_s"], 60);

  const Json cut_short = tune(faulty({"hang"}), {"--budget", "16s", "--timeout", "10m"});
  EXPECT_EQ(cut_short["end"], "exhausted");
  EXPECT_TRUE(failed_as(result_for("FAULT=hang"), Status::TimedOut, "the budget allows no more"));
}

TEST_F(RunEnds, WithoutChargingTheWaitForAnotherTunerToItsBudget) {
  const std::string file = faulty({}, "list(range(1, 100000))");
  environment["WARPTUNE_CPU_UUID"] = "one";
  tune(file, {"--max-evals", "1", "--db", folder / "warm-up.db"});
  Running tuner = start({"tune", file, "--budget", "4s", "--json"});
  ASSERT_TRUE(eventually([&] { return !results().empty(); }));
  const int lock = open((folder / "warptune-one-0.lock").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(flock(lock, LOCK_EX), 0);
  pause_s(5);
  const std::size_t before = results().size();
  close(lock);
  const Exit exit = tuner.wait();
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_GT(results().size(), before + 1);
}

TEST_F(RunEnds, AfterTuningEveryKernelAndSizeThatCanBe) {
  const std::string broken = folder.write(
      "broken.json",
      contents_of(spec("faulty", {{"name", "broken"}, {"parameters", {{"FAULT", Words{"syntax"}}}}})));
  const Exit exit = run(
      {"tune", folder / "absent.json", broken, faulty(), "--size", "1000000000", "--size", "1000", "--json"});
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("absent.json"), HasSubstr("warptune: broken n=1000,"),
                              HasSubstr("warptune: faulty n=1000000000,")));
  const Json printed = Json::parse(exit.out);
  EXPECT_THAT(printed["errors"], SizeIs(4));
  ASSERT_THAT(printed["results"], SizeIs(1));
  EXPECT_EQ(json_of({"best", "faulty", "--size", "1000"})["match"], "exact");
}

TEST_F(RunEnds, WithAWinnerAlthoughTheDefaultFails) {
  for (const char* fault : {"wrong", "syntax", "trap", "odd_sizes"}) {
    const Exit exit =
        run({"tune", spec("faulty", {{"parameters", {{"FAULT", {fault, "none"}}}}}), "--fresh"});
    EXPECT_EQ(exit.status, 0) << exit.err;
    EXPECT_THAT(exit.out, AllOf(HasSubstr("FAULT=none"), HasSubstr(std::string("FAULT=") + fault)));
  }
}

}  // namespace
}  // namespace warptune::testing
