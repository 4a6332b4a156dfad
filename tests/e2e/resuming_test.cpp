// Stopping a run, going on with it, and tuning again after something changed.

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"
#include "tuner/process/clock.hpp"

namespace warptune::testing {
namespace {

class Resuming : public CommandFixture {
 protected:
  /// Starts tuning, and stops it with a signal once a result is stored.
  void expect_clean_stop(const std::string& file, int signal_number) {
    // With one compiler the default comes first, before a candidate that never ends.
    Running tuner =
        start({"tune", file, "--strategy", "exhaustive", "--timeout", "10m", "--jobs", "1", "--json"});
    ASSERT_TRUE(eventually([&] { return !results().empty(); }));
    pause_s(0.3);
    const double start_s = steady_s();
    // A terminal signals the whole foreground group.
    kill(-tuner.pid(), signal_number);
    const Exit exit = tuner.wait();
    EXPECT_LT(steady_s() - start_s, 2);
    ASSERT_EQ(exit.status, 130) << exit.err;
    const Json summary = Json::parse(exit.out);
    EXPECT_EQ(summary["interrupted"], true);
    EXPECT_EQ(summary["results"].at(0)["evaluated"], results().size());
    for (const Result& result : results()) EXPECT_EQ(result.status, Status::Ok) << result.message;
    EXPECT_EQ(winner_count(), 0);
  }

  std::size_t distinct_results() const {
    std::set<Config> configs;
    for (const Result& result : results()) configs.insert(result.config);
    return configs.size();
  }

  const Json endless_delays = "list(range(1, 100000))";
  const Json twenty_delays = "list(range(200, 0, -10))";
};

TEST_F(Resuming, CtrlCDuringTheSearchKeepsWhatWasMeasured) {
  expect_clean_stop(faulty({}, endless_delays), SIGINT);
  const std::size_t kept = results().size();
  EXPECT_EQ(tune(faulty({}, endless_delays), {"--max-evals", "5"})["reused"], kept);
  EXPECT_EQ(distinct_results(), kept + 5);
}

TEST_F(Resuming, CtrlCDoesNotWaitForARunningKernel) { expect_clean_stop(faulty({"hang"}), SIGINT); }

TEST_F(Resuming, CtrlCDoesNotWaitForACompile) { expect_clean_stop(faulty({"endless_compile"}), SIGINT); }

TEST_F(Resuming, SigtermIsTakenLikeCtrlC) { expect_clean_stop(faulty({}, endless_delays), SIGTERM); }

TEST_F(Resuming, AfterSigkillWhatWasReportedAsSavedIsSkipped) {
  const std::string file = faulty({}, endless_delays);
  Running tuner = start({"tune", file, "--strategy", "exhaustive"});
  ASSERT_TRUE(eventually([&] { return last_saved_count(tuner.err_so_far()) > 0; }));
  kill(tuner.pid(), SIGKILL);
  const std::size_t reported = last_saved_count(tuner.wait().err);
  const std::size_t kept = results().size();
  EXPECT_GE(kept, reported);
  EXPECT_EQ(tune(file, {"--max-evals", "5"})["reused"], kept);
  EXPECT_THAT(results(), SizeIs(kept + 5));
  EXPECT_EQ(distinct_results(), kept + 5);
}

TEST_F(Resuming, AddingAValueCompilesAndTimesOnlyTheNewCandidates) {
  const std::filesystem::path cache = use_own_cache();
  tune(faulty({"wrong"}, {40, 20}));
  const std::size_t compiled = entries_in(cache).size();
  const Json wider = tune(faulty({"wrong", "half"}, {40, 20}));
  EXPECT_EQ(wider["evaluated"], 2);
  EXPECT_EQ(wider["reused"], 4);
  EXPECT_THAT(entries_in(cache), SizeIs(compiled + 1));
}

TEST_F(Resuming, AShortOrPinnedRunCannotDisplaceABetterWinner) {
  const std::string file = faulty({}, twenty_delays);
  tune(file);
  for (const Words& flags : {Words{"--fresh", "--max-evals", "2"}, Words{"--fresh", "--budget", "1ms"},
                             Words{"--fresh", "--where", "DELAY=100"}}) {
    tune(file, flags);
    EXPECT_EQ(json_of({"best", file})["config"]["DELAY"], 10) << flags.back();
  }
  EXPECT_EQ(json_of({"best", file, "--where", "DELAY=100"})["config"]["DELAY"], 100);
}

TEST_F(Resuming, ABetterCandidateDoesDisplaceTheWinner) {
  tune(faulty({}, {200, 100}));
  EXPECT_EQ(tune(faulty({}, {200, 100, 98}))["winner"]["config"]["DELAY"], 98);
}

TEST_F(Resuming, AChangedSourceHeaderOrOptionMakesResultsStale) {
  const auto expect_retuned = [&](const std::string& file, const std::string& reason) {
    EXPECT_EQ(json_of({"best", file})["stale"], true) << reason;
    EXPECT_THAT(run({"best", file}).out, HasSubstr(reason));
    EXPECT_EQ(tune(file)["reused"], 0) << reason;
    EXPECT_EQ(json_of({"best", file})["stale"], false) << reason;
  };
  tune(faulty());
  folder.write("faulty.cu", contents_of(folder / "faulty.cu") + "struct Added;\n");
  expect_retuned(faulty(), "source changed");
  folder.write("delay.cuh", contents_of(folder / "delay.cuh") + "struct Added;\n");
  expect_retuned(faulty(), "header changed");
  expect_retuned(spec("faulty", {{"options", Words{"--use_fast_math"}}}), "option");
}

TEST_F(Resuming, AfterADriverChangeOnlyTheTopFewAreTimedAgain) {
  const std::string file = faulty({}, twenty_delays);
  tune(file);
  environment["WARPTUNE_CPU_DRIVER"] = "2.0";
  EXPECT_THAT(run({"best", file}).out, AllOf(HasSubstr("driver"), HasSubstr("2.0")));
  const Json retuned = tune(file);
  EXPECT_GT(retuned["evaluated"], 0);
  EXPECT_LT(retuned["evaluated"], 10);
  EXPECT_EQ(retuned["winner"]["config"]["DELAY"], 10);
  EXPECT_THAT(run({"best", file}).out, Not(HasSubstr("driver")));
  EXPECT_EQ(tune(file)["evaluated"], 0);
}

TEST_F(Resuming, AfterADriverChangeThatReordersTheTopFewEverythingIsTimedAgain) {
  // The shorter the delay, the more threads.
  const std::string file = spec("faulty", Json::parse(R"~({
    "parameters": {"DELAY": {"values": "list(range(10, 201, 10))"}},
    "launches": [{"kernel": "faulty", "grid": "208 - DELAY", "block": 128}]})~"));
  EXPECT_EQ(tune(file)["winner"]["config"]["DELAY"], 10);
  environment["WARPTUNE_CPU_DRIVER"] = "2.0";
  environment["WARPTUNE_CPU_SLEEP_FACTOR"] = "0";
  const Json retuned = tune(file);
  EXPECT_EQ(retuned["evaluated"], 20);
  EXPECT_EQ(retuned["winner"]["config"]["DELAY"], 200);
}

TEST_F(Resuming, ADriverChangeDoesNotEndAnUnfinishedSearch) {
  const std::string file = faulty({}, twenty_delays);
  tune(file, {"--max-evals", "3"});
  environment["WARPTUNE_CPU_DRIVER"] = "2.0";
  tune(file);
  EXPECT_EQ(distinct_results(), 20);
}

TEST_F(Resuming, ALongerTimeoutGivesACandidateThatTimedOutAnotherChance) {
  tune(faulty());
  const std::string file = faulty({"endless_compile"});
  tune(file, {"--compile-timeout", "100ms"});
  tune(file, {"--compile-timeout", "200ms"});
  EXPECT_THAT(result_for("FAULT=endless_compile").message, HasSubstr("0.2 s"));
}

TEST_F(Resuming, FirstInstallFitsTheMemoryResumesAndThenHasNothingToDo) {
  environment["WARPTUNE_CPU_MEMORY"] = "1600000";
  const Words install{"tune", "--budget", "2s"};
  Running first = start(install);
  ASSERT_TRUE(eventually([&] { return winner_count() >= 2 || has_ended(first.pid()); }));
  kill(first.pid(), SIGINT);
  const Exit stopped = first.wait();
  ASSERT_EQ(stopped.status, 130) << stopped.err;
  const std::size_t done = winner_count();

  const Json resumed = json_of(install)["results"];
  std::set<std::string> kernels;
  std::size_t skipped = 0;
  for (const Json& outcome : resumed) {
    kernels.insert(outcome["kernel"].get<std::string>());
    skipped += outcome["end"] == "already_tuned" ? 1 : 0;
    EXPECT_TRUE(outcome["winner"].is_object()) << outcome;
  }
  EXPECT_EQ(skipped, done);
  EXPECT_THAT(kernels, ElementsAre("copy", "diffusion", "gather", "record_load", "transpose"));

  const std::string stored = contents_of(database);
  const Json again = json_of(install)["results"];
  EXPECT_EQ(again.size(), resumed.size());
  for (const Json& outcome : again) EXPECT_EQ(outcome["end"], "already_tuned");
  EXPECT_TRUE(contents_of(database) == stored);
}

}  // namespace
}  // namespace warptune::testing
