// Tunes ranges of sizes and recorded calls, with a kernel whose best block size follows from n.
#include <fmt/core.h>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/store/samples.hpp"

namespace warptune::testing {
namespace {

class ManySizes : public CommandFixture {
 protected:
  /// Blocks of 32 are best up to n = 200, and blocks of 256 above. Blocks of 64 are 5% behind at every size.
  static constexpr auto usual_delay =
      "420 if BLOCK == 64 else 400 if BLOCK == (32 if n <= 200 else 256) else 800";

  std::string kernel(Json patch = Json::object(), const std::string& delay = usual_delay) const {
    patch["parameters"]["BLOCK"]["values"] = {128, 32, 64, 256};
    patch["arguments"] =
        Json::parse(contents_of(source_dir() / "tests/e2e/kernels/faulty.json"))["arguments"];
    patch["arguments"][3]["value"] = delay;
    return spec("faulty", patch);
  }

  Json tune_range(const Words& flags = {}) const {
    Words arguments{"tune", kernel(), "--strategy", "exhaustive", "--size", "n=1..4096"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return json_of(arguments).at("results");
  }

  Json best(int n, const Words& flags = {}) const {
    Words arguments{"best", "faulty", "--size", std::to_string(n)};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return json_of(arguments);
  }

  std::string answer(int n, const Words& flags = {}) const {
    const Json found = best(n, flags);
    return fmt::format("{} {}", found["match"].get<std::string>(), found["config"]["BLOCK"].get<int>());
  }
};

TEST_F(ManySizes, ARangeGetsARuleThatLookupFollows) {
  const Json results = tune_range();
  const Json& portfolio = results.back()["portfolio"];
  ASSERT_EQ(portfolio["rule"].size(), 2) << portfolio;
  EXPECT_EQ(portfolio["samples"].size(), results.size());
  EXPECT_LT(portfolio["worst_loss"], 0.01);
  // The sizes were spent on finding the boundary.
  EXPECT_EQ(answer(180), "nearest_size 32");
  EXPECT_EQ(answer(220), "nearest_size 256");
  EXPECT_EQ(best(777)["range"], "n=1..4096,type=f32");
  EXPECT_EQ(best(777)["distance"], 0);
  EXPECT_EQ(best(777)["caveats"], Json::array());
  EXPECT_EQ(best(16384)["distance"], 2);
  EXPECT_EQ(best(16384)["range"], nullptr);
  EXPECT_TRUE(refused(run({"best", "faulty", "--size", "16384", "--max-distance", "1.5"}), 3,
                      {"within a distance of 1.5"}));
}

TEST_F(ManySizes, ARangeStartsFromTheWinnersOfSizesThatWereTunedAlone) {
  // No search is likely to find RARE=77 in three tries.
  Json patch;
  for (int value = 0; value < 100; ++value) patch["parameters"]["RARE"]["values"].push_back(value);
  patch["parameters"]["RARE"]["macro"] = false;
  const std::string file = kernel(patch, "400 if RARE == 77 and BLOCK == 32 else 800");
  json_of({"tune", file, "--strategy", "exhaustive", "--size", "100"});
  const Json results =
      json_of({"tune", file, "--strategy", "random", "--max-evals", "3", "--size", "n=1..4096"})["results"];
  const Json& rule = results.back()["portfolio"]["rule"];
  ASSERT_EQ(rule.size(), 1) << rule;
  EXPECT_EQ(rule[0]["config"]["RARE"], 77);
}

TEST_F(ManySizes, ALongBudgetEndsWithASurveyOfTheLeadersAlone) {
  const Json results = tune_range({"--budget", "10m"});
  const auto is_surveyed = [](const Json& result) { return result["evaluated"] == 3; };
  EXPECT_GT(std::ranges::count_if(results, is_surveyed), 20);
  EXPECT_EQ(results.back()["portfolio"]["samples"].size(), results.size());
  EXPECT_EQ(answer(180), "nearest_size 32");
  EXPECT_EQ(answer(220), "nearest_size 256");
}

TEST_F(ManySizes, ASurveyFindsTheSizesThatARuleWouldServeBadly) {
  const std::string file =
      kernel(Json::object(), "400 if BLOCK == (32 if n <= 200 or n % 16 == 8 else 256) else 800");
  json_of({"tune", file, "--strategy", "exhaustive", "--size", "n=1..4096", "--budget", "10m"});
  for (const int n : {344, 712, 3000}) EXPECT_EQ(answer(n), "nearest_size 32") << n;
  for (const int n : {345, 700, 3008}) EXPECT_EQ(answer(n), "nearest_size 256") << n;
}

TEST_F(ManySizes, ASpecsOwnRangeIsSampledWhereItSaysAndAnotherGpuChecksThatRuleFirst) {
  const std::string own =
      kernel({{"sizes", {"n=1..1000000", "300"}}, {"search", {{"sample_when", "16 <= n <= 2048"}}}});
  const auto portfolio_of = [&] {
    const Json printed = json_of({"tune", own, "--strategy", "exhaustive"});
    for (const Json& result : printed["results"]) {
      if (!result["portfolio"].is_null()) return result["portfolio"];
    }
    return Json();
  };
  const Json first = portfolio_of();
  ASSERT_EQ(first["rule"].size(), 2) << first;
  for (const Json& sample : first["samples"]) {
    const int n = std::stoi(sample["size"].get<std::string>().substr(2));
    EXPECT_TRUE(n >= 16 && n <= 2048) << n;
  }
  EXPECT_EQ(answer(900'000), "nearest_size 256");

  environment["WARPTUNE_CPU_DEVICES"] = "Other";
  const Json second = portfolio_of();
  EXPECT_EQ(second["rule"], first["rule"]);
  EXPECT_NE(second["samples"], first["samples"]);
  // The single size can be tuned with pins, although the range cannot.
  EXPECT_EQ(tune(own, {"--where", "BLOCK=64"})["size"], "n=300,type=f32");
}

TEST_F(ManySizes, AShortBudgetLeavesOutASpecsRangeAndStillTakesOverAnotherGpusWinner) {
  const std::string own = kernel({{"sizes", {"n=1..1000000", "300"}}});
  tune(own, {"--size", "300"});
  environment["WARPTUNE_CPU_DEVICES"] = "Other";
  const Exit exit = run({"tune", own, "--budget", "0.001s", "--json"});
  EXPECT_THAT(exit.err, HasSubstr("the ranges of sizes are left out; they need a budget of 3 s"));
  const Json results = Json::parse(exit.out)["results"];
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0]["winner"]["config"]["BLOCK"], 256);
}

TEST_F(ManySizes, ExplainTimesAConfigurationThatIsMissingAndSaysOnceThatThereAreNoCounters) {
  const Exit tuning =
      run({"tune", kernel(), "--size", "100", "--size", "300", "--where", "BLOCK=128", "--counters"});
  EXPECT_EQ(tuning.status, 0);
  EXPECT_EQ(tuning.err.find("no hardware counters"), tuning.err.rfind("no hardware counters"));
  EXPECT_THAT(tuning.err, HasSubstr("no hardware counters, because this device has none"));
  EXPECT_EQ(run({"explain", "faulty", "--size", "100", "--config", "BLOCK=64", "--stored"}).status, 2);
  const Exit exit =
      run({"explain", "faulty", "--size", "100", "--config", "BLOCK=64", "--config", "default"});
  EXPECT_THAT(exit.out, AllOf(HasSubstr("emulated"), HasSubstr("The default takes 9"),
                              HasSubstr("longer than 'BLOCK=64'")))
      << exit.err;
}

TEST_F(ManySizes, TheRuleSurvivesBackupsAndPruningAndYieldsToASizeTunedByItself) {
  tune(kernel(), {"--size", "1"});
  tune_range({"--configs", "1"});
  tune(kernel(), {"--size", "4096"});
  const auto expect_answers = [&](const std::string& file) {
    EXPECT_EQ(answer(1, {"--db", file}), "exact 32") << file;
    EXPECT_EQ(answer(64, {"--db", file}), "nearest_size 64") << file;
    EXPECT_EQ(answer(64, {"--db", file, "--accept", "exact"}), "exact 32") << file;
    EXPECT_EQ(answer(4095, {"--db", file}), "nearest_size 64") << file;
    EXPECT_EQ(answer(4095, {"--db", file, "--where", "BLOCK=256"}), "nearest_size 256") << file;
    EXPECT_EQ(answer(4096, {"--db", file}), "exact 256") << file;
  };
  expect_answers(database);
  ASSERT_EQ(run({"export", "-o", folder / "backup.json"}).status, 0);
  ASSERT_EQ(run({"import", folder / "backup.json", "--db", folder / "restored.db"}).status, 0);
  expect_answers(folder / "restored.db");
  ASSERT_EQ(run({"merge", database, "--db", folder / "merged.db"}).status, 0);
  expect_answers(folder / "merged.db");
  ASSERT_EQ(run({"prune", "--winners-only", folder / "small.db"}).status, 0);
  expect_answers(folder / "small.db");
  sql(database, "UPDATE runs SET started_ms = started_ms - 1000000000");
  ASSERT_EQ(run({"prune", "--older-than", "1d"}).status, 0);
  expect_answers(database);
}

TEST_F(ManySizes, ALaterTuningOfTheRangeReplacesItsRule) {
  tune_range({"--configs", "1"});
  const Exit again = run({"tune", kernel({{"sizes", {"1..4096"}}}), "--strategy", "exhaustive"});
  EXPECT_THAT(again.out, AllOf(HasSubstr("faulty n=1..4096,type=f32: 2 configurations\n  if n <= "),
                               HasSubstr("else: BLOCK=256\n  in every case: DELAY=40 FAULT=none\n"),
                               HasSubstr("held out, the rule loses")));
  EXPECT_EQ(answer(50), "nearest_size 32");
}

TEST_F(ManySizes, AConfigurationThatIsWrongAtOneSizeServesNoOther) {
  const std::string file = kernel({{"check_sizes", Json::array()}});
  std::string text = contents_of(file);
  const std::string grid = "ceil_div(n, BLOCK)";
  text.replace(text.find(grid), grid.size(), "min(ceil_div(n, BLOCK), 15 if BLOCK == 256 else 999)");
  folder.write("faulty.json", text);
  json_of({"tune", file, "--strategy", "exhaustive", "--size", "1..4096"});
  EXPECT_EQ(answer(3900), "nearest_size 64");
  EXPECT_EQ(answer(1001), "nearest_size 64");
}

TEST_F(ManySizes, BadRangesAreRefusedWithTheirCause) {
  const auto tuning = [&](Words flags) {
    flags.insert(flags.begin(), {"tune", kernel({{"constraints", {"n < 5000"}}}), "--size"});
    return run(flags);
  };
  EXPECT_TRUE(refused(tuning({"n=9..3"}), 2, {"must start with its smaller end"}));
  EXPECT_TRUE(refused(tuning({"n=9.."}), 2, {"both ends"}));
  EXPECT_TRUE(refused(tuning({"n=1...9"}), 2, {"two dots"}));
  EXPECT_TRUE(refused(tuning({"n=0..9"}), 2, {"from 1"}));
  EXPECT_TRUE(refused(tuning({"n=1..8k"}), 2, {"ambiguous"}));
  EXPECT_TRUE(refused(tuning({"n=1..9", "--where", "BLOCK=32"}), 2, {"--where"}));
  EXPECT_TRUE(refused(tuning({"n=6000..9000"}), 2, {"no size of the range", "n < 5000"}));
  EXPECT_TRUE(refused(run({"best", kernel(), "--size", "1..9"}), 2, {"give one size"}));
}

TEST_F(ManySizes, RecordedCallsAreTunedWithoutTypingASize) {
  const std::string file = kernel(), calls = folder / "calls.jsonl";
  tune(file, {"--size", "100"});
  environment["WARPTUNE_RECORD"] = calls;
  for (const int n : {300, 300, 300, 100}) best(n);
  environment["WARPTUNE_RECORD"] = "";

  const Json tuned = json_of({"tune", "--workload", calls, "--strategy", "exhaustive"});
  ASSERT_EQ(tuned["results"].size(), 2);
  EXPECT_EQ(tuned["results"][0]["size"], "n=300,type=f32");
  EXPECT_EQ(tuned["workload"]["calls"], 4);
  EXPECT_NEAR(tuned["workload"]["gain"].get<double>(), (3 * 800 + 400) / (4 * 400.0), 0.05);
  EXPECT_EQ(answer(300), "exact 256");

  const Exit brief = run({"tune", file, "--workload", calls, "--budget", "3s"});
  EXPECT_THAT(brief.err, HasSubstr("room for 1 of the 2 recorded sizes, which take about 75% of the time"));
  EXPECT_THAT(brief.out, HasSubstr("The 3 recorded calls"));
  const std::string renamed = Json{{"kernel", "old"}, {"size", "n=5"}, {"spec", file}, {"calls", 1}}.dump();
  EXPECT_TRUE(
      refused(run({"tune", "--workload", folder.write("old.jsonl", renamed)}), 2, {"'old'", "'faulty'"}));
  EXPECT_TRUE(refused(run({"tune", "copy", "--workload", calls}), 2, {"has no calls of copy"}));
  EXPECT_TRUE(refused(run({"tune", "--workload", calls, "--size", "5"}), 2, {"either"}));
  EXPECT_TRUE(refused(run({"tune", "--workload", file}), 2, {"faulty.json: line", "WARPTUNE_RECORD"}));
}

}  // namespace
}  // namespace warptune::testing
