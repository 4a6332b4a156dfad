#include "db/spec/starter/seen_values.hpp"
#include "tests/e2e/fixture/command_fixture.hpp"
#include "tuner/capture/capture_record.hpp"

namespace warptune::testing {
namespace {

class Capture : public CommandFixture {
 protected:
  Exit capture(Words flags, const Words& program_arguments = {}) const {
    flags.insert(flags.begin(), {"capture", "-o", specs});
    flags.insert(flags.end(), {"--", build_dir() / "bin/warptune-watched-program"});
    flags.insert(flags.end(), program_arguments.begin(), program_arguments.end());
    return run_warptune(flags, variables);
  }

  Json spec_of(const std::string& kernel) const {
    return Json::parse(contents_of(specs / (kernel + ".json")));
  }

  const std::filesystem::path specs = folder / "specs";
  const std::string source = source_dir() / "tests/capture/app.cu";
  Environment variables{{"WARPTUNE_CUPTI", build_dir() / "mock-drivers/cupti/libcuda.so.1"}};
};

TEST_F(Capture, ListsKernelsByTheirTimeAndLeavesNoFile) {
  const Exit exit = capture({"--json"});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(Json::parse(exit.out)["kernels"],
            R"([{"kernel": "ops::shift<float, 2>", "launches": 1, "time_us": 70},
                                                  {"kernel": "brighten", "launches": 3, "time_us": 30}])"_json);
  EXPECT_THAT(exit.err, HasSubstr("the program has ended"));
  EXPECT_TRUE(std::filesystem::is_empty(specs));
}

TEST_F(Capture, TakesTheLargestLaunchWithItsStructAndConstantsAndEveryCandidatePasses) {
  const Exit exit = capture({"--source", source});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.err, HasSubstr("never_launched has no spec: it was not launched"));
  const Json spec = spec_of("brighten");
  EXPECT_EQ(spec["dimensions"], Json::parse(R"({"width": 40, "height": 30})"));
  EXPECT_EQ(spec["launches"][0]["grid"],
            R"x(["ceil_div(width, THREADS_X)", "ceil_div(height, THREADS_Y)"])x"_json);
  EXPECT_EQ(spec["arguments"][0]["fields"][0]["count"], "width * height");
  EXPECT_EQ(spec["arguments"][2]["value"], 0);
  const Json result = tune(specs / "brighten.json");
  EXPECT_EQ(result["evaluated"], 9);
  EXPECT_EQ(result["failed"], 0);
  EXPECT_EQ(result["caveats"], Json::array());
}

TEST_F(Capture, SaysThatAPooledArraysLengthIsUnknownAndAWrongGridStillFails) {
  const Exit exit = capture({"--source", source, "--kernel", "shift"});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, AllOf(HasSubstr("target may lie in a memory pool"), HasSubstr("how the grid")));
  EXPECT_FALSE(std::filesystem::exists(specs / "brighten.json"));
  Json spec = spec_of("shift");
  EXPECT_EQ(spec["arguments"][0]["count"], 800);
  EXPECT_EQ(spec["arguments"][1]["count"], 600);
  EXPECT_EQ(spec["arguments"][2]["value"], 0.1);
  EXPECT_EQ(spec["launches"][0]["grid"][0], "ceil_div(count, THREADS * ITEMS)");
  EXPECT_EQ(tune(specs / "shift.json")["failed"], 0);

  spec["launches"][0]["grid"] = 4;
  EXPECT_GT(tune(folder.write("specs/fixed.json", spec.dump()))["failed"], 0);
}

TEST_F(Capture, KeepsAnExistingSpecAndNamesWhatIsWrong) {
  folder.write("specs/shift.json", "mine");
  EXPECT_TRUE(refused(capture({"--source", source}), 2, {"shift.json exists"}));
  EXPECT_EQ(contents_of(specs / "shift.json"), "mine");
  EXPECT_TRUE(refused(capture({"--source", source, "--kernel", "brigthen"}), 2, {"did you mean 'brighten'"}));
  EXPECT_TRUE(refused(run_warptune({"capture", "-o", specs, "--", "/no/such/program"}), 2, {"cannot run"}));
  EXPECT_THAT(capture({}, {"--fail"}).err,
              AllOf(HasSubstr("ended with status 3"), HasSubstr("launched no kernel")));
  variables["WARPTUNE_CUPTI"] = "/no/libcupti.so";
  EXPECT_THAT(capture({}).err, HasSubstr("WARPTUNE_CUPTI cannot be loaded"));
}

TEST_F(Capture, StaysWithinItsDiskSpace) {
  const Exit exit = capture({"--source", source, "--kernel", "brighten", "--max-size", "0.012"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("brighten has no spec"), HasSubstr("--max-size")));
  EXPECT_TRUE(std::filesystem::is_empty(specs));
}

TEST(GuessedGrids, RepeatNoDimensionWhereAnotherFormulaFits) {
  EXPECT_EQ(as_grid(140625, {{"rows", 6000}, {"cols", 3000}}, {{"THREADS", 64}, {"ITEMS", 2}}),
            "ceil_div(rows * cols, THREADS * ITEMS)");
}

TEST(KernelNames, AreSplitWhateverTheirTemplateArguments) {
  const KernelName name =
      parse_kernel_name("void (anonymous namespace)::a::k<b::P<int, 2>, (Mode)1>(float*, void (*)(int))");
  EXPECT_EQ(name.plain, "k");
  EXPECT_THAT(name.template_arguments, ElementsAre("b::P<int, 2>", "(Mode)1"));
  EXPECT_EQ(parse_kernel_name("f").whole, "f");
}

}  // namespace
}  // namespace warptune::testing
