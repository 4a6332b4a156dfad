// Candidates that go wrong are recorded, and the rest are timed.

#include "tests/e2e/cases/any_device.hpp"

namespace warptune::testing {
namespace {

class Candidates : public AnyDevice {
 protected:
  /// The sound candidate won, although every faulty one is faster.
  static void expect_correct_winner(const Json& outcome, int failed) {
    EXPECT_EQ(outcome["winner"]["config"]["FAULT"], "none");
    EXPECT_EQ(outcome["failed"], failed) << outcome["failures"];
    EXPECT_EQ(outcome["evaluated"], outcome["valid"]);
    for (const Json& finalist : outcome["finalists"]) EXPECT_EQ(finalist["config"]["FAULT"], "none");
  }
};
WARPTUNE_ON_SUITE_TARGET(Candidates);

TEST_P(Candidates, ThatCrashOrDoNotCompileAreRecordedAndTheRestAreTimed) {
  const Json outcome = tune(faulty({"trap", "wild_address", "syntax"}, {60, 20, 40}));
  expect_correct_winner(outcome, 9);
  EXPECT_EQ(outcome["winner"]["config"]["DELAY"], 20);
  EXPECT_TRUE(failed_as(result_for("FAULT=trap"), Status::Crashed, ""));
  EXPECT_TRUE(failed_as(result_for("FAULT=wild_address"), Status::Crashed, ""));
  EXPECT_TRUE(failed_as(result_for("FAULT=syntax"), Status::CompileFailed, "faulty.cu(6)"));
}

TEST_P(Candidates, ThatAreRefusedAtLaunchGetNoTime) {
  const Json outcome =
      tune(spec("faulty", R"({"parameters": {"BLOCK": {"values": [128, 512, 2048, 0]}}})"_json));
  expect_correct_winner(outcome, 3);
  EXPECT_TRUE(failed_as(result_for("BLOCK=512"), Status::CannotLaunch, ""));
  EXPECT_TRUE(failed_as(result_for("BLOCK=2048"), Status::CannotLaunch, "2048"));
  EXPECT_TRUE(failed_as(result_for("BLOCK=0"), Status::CannotLaunch, "zero"));
  EXPECT_EQ(result_for("BLOCK=2048").compile_ms, 0);
}

TEST_P(Candidates, ThatDoNotEndTimeOutWithoutATimeoutBeingSet) {
  expect_correct_winner(tune(faulty({"hang"})), 1);
  EXPECT_TRUE(failed_as(result_for("FAULT=hang"), Status::TimedOut, "--timeout"));
}

TEST_P(Candidates, WithAWrongElementAreWrongOutput) {
  expect_correct_winner(tune(faulty({"wrong", "nan"})), 2);
  EXPECT_TRUE(failed_as(result_for("FAULT=wrong"), Status::WrongOutput,
                        "1 of the 1000 elements of 'out' wrong: [77]"));
  EXPECT_TRUE(failed_as(result_for("FAULT=nan"), Status::WrongOutput, "[5]"));
}

TEST_P(Candidates, ThatWriteHalfTheOutputGainNothingFromEarlierContents) {
  for (const char* size : {"type=f32", "type=i32"}) {
    expect_correct_winner(tune(faulty({"half"}), {"--size", size, "--jobs", "1"}), 1);
    EXPECT_TRUE(failed_as(result_for("FAULT=half"), Status::WrongOutput, "500 of the 1000")) << size;
  }
}

TEST_P(Candidates, ThatWriteWhereTheyMustNotAreNamedAndSpoilNothingForLaterOnes) {
  const Json outcome = tune(faulty({"past_end", "before_start", "past_input", "into_input"}, {40, 20, 30}));
  expect_correct_winner(outcome, 12);
  EXPECT_THAT(outcome["finalists"], SizeIs(3));
  EXPECT_TRUE(failed_as(result_for("FAULT=past_end"), Status::WrongOutput, "past the end of 'out'"));
  EXPECT_TRUE(failed_as(result_for("FAULT=before_start"), Status::WrongOutput, "before the start of 'out'"));
  EXPECT_TRUE(failed_as(result_for("FAULT=past_input"), Status::WrongOutput, "past the end of 'in'"));
  EXPECT_TRUE(failed_as(result_for("FAULT=into_input"), Status::WrongOutput, "into the input 'in'"));
}

TEST_P(Candidates, ThatAreWrongOnlyAtOtherSizesOrOnLaterLaunchesFailInTheFinals) {
  expect_correct_winner(tune(faulty({"odd_sizes", "later"})), 2);
  EXPECT_TRUE(failed_as(result_for("FAULT=odd_sizes"), Status::WrongOutput, "at n="));
  EXPECT_TRUE(failed_as(result_for("FAULT=later"), Status::WrongOutput, "[0]"));
}

TEST_P(Candidates, WithTooManyTilesInOneDirectionAreExcludedWithTheReason) {
  const std::string file = spec("faulty", R"~({
    "parameters": {"BLOCK": {"values": [128, 1]}},
    "launches": [{"kernel": "faulty", "grid": [1, "ceil_div(n, BLOCK)"], "block": "BLOCK"}]})~"_json);
  expect_correct_winner(tune(file, {"--size", "65536"}), 1);
  EXPECT_TRUE(failed_as(result_for("BLOCK=1"), Status::CannotLaunch, "65535"));
}

TEST_P(Candidates, AFailingDefaultIsTheReasonIfNoOtherPasses) {
  const std::string file = spec("faulty", R"({"parameters": {"FAULT": ["wrong", "half"]}})"_json);
  EXPECT_TRUE(refused(run({"tune", file}), 2, {"default configuration", "wrong_output", "[77]"}));
  EXPECT_EQ(winner_count(), 0);
}

TEST_P(Candidates, AFailingDefaultStopsTheRunIfItIsTheReference) {
  const std::string file =
      spec("faulty", R"({"parameters": {"FAULT": ["later", "none"]}, "reference": "default"})"_json);
  EXPECT_TRUE(refused(run({"tune", file}), 2, {"default configuration", "wrong_output", "[0]"}));
  EXPECT_EQ(winner_count(), 0);
}

TEST_P(Candidates, AReferenceThatGivesNanStopsTheRunWithTheReason) {
  const std::string file =
      spec("faulty", R"({"parameters": {"FAULT": ["nan", "none"]}, "reference": "default"})"_json);
  EXPECT_TRUE(refused(run({"tune", file}), 2, {"reference", "NaN", "'out'", "index 5"}));
  EXPECT_THAT(results(), IsEmpty());
}

TEST_P(Candidates, AreNotCompiledForAProblemThatDoesNotFit) {
  folder.write("faulty_reference.cu", "#error it was compiled\n");
  // 3 arrays of 2^40 elements of 4 bytes, which a size of 32 bits would take for none, and a fifth
  // more for the awkward size.
  const std::string file = spec("faulty", R"({"arguments": [
    {"name": "out", "role": "output", "type": "f32", "count": "n * 2**30"},
    {"name": "in", "role": "input", "type": "f32", "count": "n * 2**30"},
    {"name": "count", "type": "i32", "value": "n"}]})"_json);
  EXPECT_TRUE(refused(run({"tune", file, "--size", "1024"}), 2, {"needs 14.4 TiB", "iB free"}));
}

TEST_P(Candidates, OfKernelsOfOneAndTwoMicrosecondsAreRankedOrFlagged) {
  const Json outcome = tune(faulty({}, {2, 1}), {"--size", "1"});
  const bool flagged = outcome["caveats"].dump().find("too_short") != std::string::npos;
  EXPECT_TRUE(flagged || (outcome["winner"]["config"]["DELAY"] == 1 && outcome["ties"] == 0)) << outcome;
}

TEST_P(Candidates, OfABuiltInKernelAreCorrectAtTinyAndOddSizes) {
  const Json all = json_of(
      {"tune", "transpose", "--size", "1x1", "--size", "2x16", "--size", "33x31", "--max-evals", "3"});
  ASSERT_THAT(all["results"], SizeIs(3));
  for (const Json& outcome : all["results"]) {
    EXPECT_EQ(outcome["evaluated"], 3) << outcome["problem"];
    EXPECT_EQ(outcome["failed"], 0) << outcome["failures"];
  }
}

}  // namespace
}  // namespace warptune::testing
