// Wrong kernels that a careless check would let pass, and right ones that it would reject.

#include "tests/e2e/cases/any_device.hpp"

namespace warptune::testing {
namespace {

class Verification : public AnyDevice {
 protected:
  /// Returns the spec `numeric` for one of its kernels. `out` is a patch for the first argument.
  std::string numeric(const char* kernel, const std::vector<int>& modes, double factor = 1,
                      const Json& out = Json::object()) const {
    Json json = Json::parse(contents_of(source_dir() / "tests/e2e/kernels/numeric.json"));
    json["launches"][0]["kernel"] = kernel;
    json["parameters"]["MODE"] = modes;
    json["arguments"][0].merge_patch(out);
    json["arguments"][3]["value"] = factor;
    return folder.write("numeric.json", json.dump());
  }

  std::string rows_of(const Json& dimensions, const Words& constraints, const std::vector<int>& modes) const {
    Json patch = R"~({"check_sizes": null, "arguments": [
      {"name": "out", "role": "output", "type": "f32", "count": "n * cols"},
      {"name": "in", "role": "input", "type": "f32", "count": "n * cols"},
      {"name": "row_count", "type": "i32", "value": "n"}, {"name": "col_count", "type": "i32", "value": "cols"}],
      "launches": [{"kernel": "rows_of", "grid": "ceil_div(n, 4)", "block": 32}]})~"_json;
    patch["dimensions"] = dimensions;
    patch["constraints"] = constraints;
    patch["parameters"]["MODE"] = modes;
    return spec("numeric", patch);
  }

  static void expect_winner(const Json& outcome, int mode, int failed) {
    EXPECT_EQ(outcome["winner"]["config"]["MODE"], mode);
    EXPECT_EQ(outcome["failed"], failed) << outcome["failures"];
    EXPECT_THAT(outcome["caveats"].dump(), Not(HasSubstr("would_pass")));
  }

  const Json in_place{{"role", "inout"}, {"fill", {{"random", {1, 2}}}}};
};
WARPTUNE_ON_SUITE_TARGET(Verification);

TEST_P(Verification, TheDefaultToleranceFollowsTheScaleOfTheOutputs) {
  for (const double factor : {1e-20, 1e-6, 1.0, 1e12}) {
    SCOPED_TRACE(factor);
    expect_winner(tune(numeric("scale", {0, 1, 2}, factor)), 0, 2);
  }
  expect_winner(tune(numeric("scale_bf16", {0, 1}, 1e-4, {{"type", "bf16"}})), 0, 1);
}

TEST_P(Verification, ATotalToleranceBoundsTheSumOfTheErrors) {
  const std::string file =
      folder.write("sum.json", R"~({"name": "sum", "source": "k.cu", "parameters": {"MODE": [0, 1, 2]},
      "source_text": "__global__ void k(float* out) { out[threadIdx.x] = 1 + MODE / 256.0f; }",
      "arguments": [{"name": "out", "role": "output", "type": "f32", "count": 256, "tolerance": {"total": 1.5}}],
      "launches": [{"kernel": "k", "grid": 1, "block": 256}]})~");
  const Exit exit = run({"tune", file, "--strategy", "exhaustive"});
  EXPECT_EQ(result_for("MODE=1").status, Status::Ok);
  EXPECT_TRUE(failed_as(result_for("MODE=2"), Status::WrongOutput,
                        "add up to 2, and the tolerance allows a total of 1.5"));
  EXPECT_THAT(exit.err, AllOf(HasSubstr("1 of 3 candidates give other outputs than the default"),
                              HasSubstr("--where")));
}

TEST_P(Verification, OneHugeElementDoesNotWidenTheToleranceOfTheOthers) {
  expect_winner(tune(numeric("scale_bf16", {0, 2}, -1, {{"type", "bf16"}})), 0, 1);
}

TEST_P(Verification, ALongSumMayBeAddedInAnotherOrderButMayNotLoseATerm) {
  const Json outcome = tune(numeric("long_sum", {0, 1, 2}), {"--size", "200"});
  EXPECT_THAT(outcome["finalists"], SizeIs(2)) << outcome["failures"];
  EXPECT_TRUE(failed_as(result_for("MODE=2"), Status::WrongOutput, "'out'"));
  for (const Json& finalist : outcome["finalists"]) {
    EXPECT_EQ(finalist["max_error"] > 0, finalist["config"]["MODE"] == 1);
    EXPECT_LT(finalist["max_error"], 0.01);
  }
}

TEST_P(Verification, AnInPlaceStepIsCheckedAlthoughItIsSmallBesideItsArray) {
  expect_winner(tune(numeric("step", {0, 1, 2}, 2e-5, in_place)), 0, 2);
}

TEST_P(Verification, AGivenToleranceIsKeptAndGetsACaveatIfItIsTooWide) {
  const Json wide{{"tolerance", {{"absolute", 0.01}}}};
  const Exit zeros = run({"tune", numeric("scale", {0, 1}, 1e-6, wide)});
  EXPECT_EQ(zeros.status, 0);
  EXPECT_THAT(zeros.out, AllOf(HasSubstr("MODE=1"), HasSubstr("zeros_would_pass")));
  EXPECT_THAT(zeros.err, AllOf(HasSubstr("only zeros in 'out'"), HasSubstr("tolerance")));
  EXPECT_THAT(json_of({"best", "numeric"})["caveats"].dump(), HasSubstr("zeros_would_pass"));

  Json both = in_place;
  both.update(wide);
  EXPECT_THAT(tune(numeric("step", {0}, 1e-4, both))["caveats"].dump(),
              AllOf(HasSubstr("no_op_would_pass"), Not(HasSubstr("zeros"))));
}

TEST_P(Verification, ZerosOrNoChangeMayBeRightButGetACaveat) {
  EXPECT_THAT(tune(numeric("scale", {0}, 0))["caveats"].dump(), HasSubstr("zeros_would_pass"));
  EXPECT_THAT(tune(numeric("step", {0}, 1e-12, in_place))["caveats"].dump(), HasSubstr("no_op_would_pass"));
}

TEST_P(Verification, NanIsRightOnlyWhereTheSpecAllowsItAndTheReferenceHasIt) {
  EXPECT_TRUE(refused(run({"tune", numeric("mark_missing", {0})}), 2, {"NaN", "allow_nan"}));
  expect_winner(tune(numeric("mark_missing", {0, 1, 2, 3}, 1, {{"allow_nan", true}})), 1, 2);
  EXPECT_TRUE(failed_as(result_for("MODE=2"), Status::WrongOutput, "is unwritten, not nan"));
  EXPECT_TRUE(failed_as(result_for("MODE=3"), Status::WrongOutput, "is 0, not nan"));
  EXPECT_TRUE(refused(run({"tune", numeric("mark_missing", {2}, 1, {{"allow_nan", true}})}), 2,
                      {"unwritten", "inout"}));
}

TEST_P(Verification, FinalistsMeetInputsThatTheSearchDidNotHave) {
  expect_winner(tune(numeric("remember", {0, 1})), 0, 1);
}

TEST_P(Verification, AWrongOutputComesWithAdviceOnlyWhereThatFits) {
  tune(numeric("scale", {0, 1, 2}));
  EXPECT_THAT(result_for("MODE=2").message, AllOf(HasSubstr("\"tolerance\""), Not(HasSubstr("inout"))));
  EXPECT_THAT(result_for("MODE=1").message, AllOf(Not(HasSubstr("tolerance")), Not(HasSubstr("inout"))));
  tune(numeric("count_up", {0, 1}, 1, {{"type", "i32"}}));
  EXPECT_TRUE(failed_as(result_for("MODE=1"), Status::WrongOutput, "inout"));
  EXPECT_TRUE(
      refused(run({"tune", numeric("count_up", {1}, 1, {{"type", "i32"}})}), 2, {"default", "inout"}));
  EXPECT_TRUE(refused(run({"tune", numeric("step", {0})}), 2, {"NaN", "inout"}));
}

TEST_P(Verification, AConstraintOnOneDimensionLeavesTheOthersAwkward) {
  const Json outcome = tune(rows_of({{"n", 64}, {"cols", 96}}, {"cols == 96"}, {0, 1}));
  expect_winner(outcome, 0, 1);
  EXPECT_THAT(outcome["winner"]["checked_sizes"], ElementsAre("n=49,cols=96"));
  EXPECT_TRUE(failed_as(result_for("MODE=1"), Status::WrongOutput, "at n=49,cols=96: wrote past the end"));
}

TEST_P(Verification, ATinyDimensionIsCheckedIfAnyCandidateSupportsAnotherValue) {
  const Json dimensions{{"n", 8}, {"cols", 96}};
  expect_winner(tune(rows_of(dimensions, {"cols == 96"}, {0, 1})), 0, 1);

  const Json only_multiples = tune(rows_of(dimensions, {"cols == 96"}, {1}), {"--db", folder / "other.db"});
  expect_winner(only_multiples, 1, 0);
  EXPECT_THAT(only_multiples["winner"]["checked_sizes"], IsEmpty());
}

}  // namespace
}  // namespace warptune::testing
