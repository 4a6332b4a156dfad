// What the commands that read a database accept, and what they say about an answer.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/lookup/scale.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class CommandAnswers : public ::testing::Test {
 protected:
  CommandAnswers() {
    RunRecord record =
        tuned("1024x1024", {timed(tile(128), 10), timed(tile(64), 11)}, {"NVIDIA H200 NVL", 90, 132});
    record.run.caveats.no_op_would_pass = true;
    record.finalists[0].kernel_time_us = 7.5;
    record.finalists[0].max_error = 0.25;
    record.finalists[0].checked_sizes = {parse_problem("rows=205,cols=1024,type=f32")};
    add(file_, {record}, {scale_spec()});
  }

  Exit command(std::vector<std::string> words) const {
    return run_warptune(std::move(words),
                        {{"WARPTUNE_DB", file_}, {"WARPTUNE_WORKER", ""}, {"CUDA_VISIBLE_DEVICES", "-1"}});
  }

  /// Returns how many of six commands find results for this GPU and size.
  int commands_that_find(const std::string& gpu, const std::string& size) const {
    int found = command({"list", "--gpu", gpu}).out.empty() ? 0 : 1;
    for (std::vector<std::string> words :
         std::vector<std::vector<std::string>>{{"best", "scale", "--accept", "exact"},
                                               {"report", "-o", "-"},
                                               {"compare", file_, file_},
                                               {"export"},
                                               {"replay", "scale"}}) {
      words.insert(words.end(), {"--gpu", gpu, "--size", size});
      found += command(words).status == 0 ? 1 : 0;
    }
    return found;
  }

  std::string edited_spec(const std::string& before, const std::string& after) const {
    std::string rules = scale_rules;
    dir_.write("scale.cu", scale_source);
    return dir_.write("scale.json", rules.replace(rules.find(before), before.size(), after));
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "a.db";
};

TEST_F(CommandAnswers, AllCommandsReadAGpuAndASizeAlike) {
  EXPECT_EQ(commands_that_find("h200-nvl\r\n", "1024 × 1024, F32"), 6);
  EXPECT_EQ(commands_that_find("nvidia\u00A0H200\u00A0NVL", "1024,1024,type=float32\n"), 6);
  EXPECT_EQ(commands_that_find("H20", "1024x1024"), 0);
}

TEST_F(CommandAnswers, ImportsUnderTwoSpellingsAreOneGpu) {
  add(file_, {imported("64,type=F16", {timed(tile(1), 1)}, "NVIDIA A100"),
              imported("128,type=F16", {timed(tile(2), 1)}, "Nvidia-A100")});
  for (const char* size : {"64,type=f16", "128, half"}) {
    EXPECT_EQ(command({"best", "foreign", "--size", size, "--accept", "exact"}).status, 0) << size;
    EXPECT_EQ(command({"best", "foreign", "--size", size, "--accept", "exact", "--gpu", "a100"}).status, 0);
  }
  EXPECT_THAT(command({"best", "foreign", "--size", "x=8k"}).err, HasSubstr("ambiguous"));
  EXPECT_THAT(command({"import", file_, "--size", "n=8k"}).err, HasSubstr("ambiguous"));
}

TEST_F(CommandAnswers, BestListAndReportsShowHowFarAWinnerWasVerified) {
  for (const nlohmann::json& json : {nlohmann::json::parse(command({"best", "scale", "--json"}).out),
                                     nlohmann::json::parse(command({"list", "--json"}).out)["results"][0]}) {
    EXPECT_EQ(json.at("kernel_time_us"), 7.5);
    EXPECT_EQ(json.at("max_error"), 0.25);
    EXPECT_EQ(json.at("checked_sizes").dump(), R"(["rows=205,cols=1024,type=f32"])");
    EXPECT_EQ(json.at("caveats").dump(), R"(["no_op_would_pass"])");
  }
  const auto has_the_figures =
      AllOf(HasSubstr("7.50 µs"), HasSubstr("0.25"), HasSubstr("leaves an array as it is"));
  EXPECT_THAT(command({"best", "scale"}).out, AllOf(has_the_figures, HasSubstr("rows=205")));
  EXPECT_THAT(command({"report", "-o", "-"}).out, AllOf(has_the_figures, HasSubstr("205 × 1024")));
  const auto unmeasured = nlohmann::json::parse(command({"best", "scale", "--size", "f64", "--json"}).out);
  for (const char* field : {"kernel_time_us", "max_error", "checked_sizes"})
    EXPECT_TRUE(unmeasured.at(field).is_null());
}

TEST_F(CommandAnswers, BestStatesItsDoubtsInEveryFormat) {
  const std::string spec = edited_spec("128, ", "");
  dir_.write("scale.cu", std::string(scale_source) + "// edited");
  for (const std::string format : {"text", "json", "defines"}) {
    const Exit exit = command({"best", spec, "--size", "64x64", "--format", format});
    EXPECT_THAT(
        format == "text" ? exit.out : exit.err,
        AllOf(HasSubstr("the source changed"), HasSubstr("no longer lists TILE=128"),
              HasSubstr("never verified it with another value of cols"), HasSubstr("no_op_would_pass")))
        << format;
  }
}

TEST_F(CommandAnswers, BestNamesTheSettingsThatItsFlagsLeaveOut) {
  const std::string spec = edited_spec("[2, 1, 4]", R"({"values": [2, 1, 4], "macro": false})");
  EXPECT_THAT(command({"best", spec, "--format", "defines"}).err, HasSubstr("leave out VEC=1"));
}

}  // namespace
}  // namespace warptune::testing
