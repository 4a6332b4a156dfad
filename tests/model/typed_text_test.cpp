// Sizes, architectures and names of GPUs, as people type them.

#include <gmock/gmock.h>

#include <map>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/model/gpu_names.hpp"
#include "db/model/run_filter.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

std::string size_for_matrix(std::string_view text) {
  const std::vector<std::vector<std::string>> values{{"f32", "f16", "bf16"}, {"row", "Col", "col", "3x3"}};
  return to_text(parse_problem(text, parse_problem("rows=1,cols=1,type=f32,layout=row"), values));
}

std::vector<std::string> gpus_selected_by(const std::string& text) {
  std::vector<warptune::Run> runs;
  for (const char* name : {"NVIDIA H200", "NVIDIA H200 NVL", "NVIDIA GH200 480GB", "NVIDIA A100-PCIE-40GB",
                           "Nvidia A100 PCIe 40GB", "NVIDIA GeForce RTX 3090"})
    runs.push_back({.gpu = {name}});
  const RunFilter filter = RunFilter{.gpus = {text}}.fitted_to(runs);
  std::vector<std::string> names;
  for (const warptune::Run& run : runs) {
    if (filter.includes(run)) names.push_back(run.gpu.name);
  }
  return names;
}

TEST(TypedSizes, HaveManySpellings) {
  for (const char* text :
       {"8192x4000,type=f16", "8192×4000, f16", "8192 × 4000, f16, row", "8192*4000,type=F16",
        "8192,4000,type=float16", "8_192 X 4e3,TYPE=half", "8192.0x4000,type=fp16\r\n",
        "\u00A08192\u00A0×\u202F4000,\u00A0Float16\u00A0", "Cols = 4000, ROWS = 8192, layout=ROW, f16"})
    EXPECT_EQ(size_for_matrix(text), "rows=8192,cols=4000,type=f16,layout=row") << text;
  EXPECT_EQ(size_for_matrix("(128, 256)"), "rows=128,cols=256,type=f32,layout=row");
  EXPECT_EQ(size_for_matrix("[128,]"), "rows=128,cols=1,type=f32,layout=row");
  EXPECT_EQ(size_for_matrix("4 × 4, f32, 3x3"), "rows=4,cols=4,type=f32,layout=3x3");
  EXPECT_EQ(size_for_matrix("layout=Col"), "rows=1,cols=1,type=f32,layout=Col");
}

TEST(TypedSizes, AreRefusedWithTheCauseIfTheyAreAmbiguous) {
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"8k", "1000s or in 1024s"},
                                          {"rows=4Mi", "1000s or in 1024s"},
                                          {"8,192", "one number or two"},
                                          {"8.000x4", "thousands or decimals"},
                                          {"8,192 x 8,192", "without separators"},
                                          {"8192x8,192", "without separators"},
                                          {"8 192", "whole number"},
                                          {"1e30", "whole number"},
                                          {"2**20", "whole number"},
                                          {"layout=COL", "layout is one of row, Col, col"},
                                          {"type=f64", "type is one of"},
                                          {"4x4,diagonal", "name=value"},
                                          {"f16,type=f32", "type is given twice"}})
    EXPECT_THAT([&size = text] { size_for_matrix(size); }, ThrowsMessage<InputError>(HasSubstr(cause)))
        << text;
}

TEST(TypedSizes, NeverBecomeALabelIfTheyMayBeANumber) {
  for (const char* text :
       {"n=8k", "n=1M", "n=4GiB", "n=8 k", "n=2^20", "n=1<<20", "n=4*1024", "n=0x100", "n=8 192", "n=1'000",
        "n=8,192", "n=+8", "n=1.5", "n=4096UL", "n=1 million", "64,row"})
    EXPECT_THROW(parse_new_problem(text), InputError) << text;
  EXPECT_EQ(parse_new_problem("n=1_000,m=1e6"), (Problem{{{"n", 1000}, {"m", 1000000}}}));
  EXPECT_EQ(to_text(parse_new_problem("8 × 4, f16, stencil=7pt, grid=2d")),
            "x=8,y=4,type=f16,stencil=7pt,grid=2d");
  EXPECT_EQ(parse_new_problem(" None\n"), Problem{});
}

TEST(TypedSizes, LeaveTheLabelsOfStoredSizesAlone) {
  const Problem stored{{{"n", 4}}, {{"screen", "8k"}, {"version", "1_0"}, {"type", "Float32"}}};
  EXPECT_EQ(parse_problem(to_text(stored)), stored);
  EXPECT_EQ(parse_problem(to_text(stored), stored), stored);
}

TEST(TypedSizes, SelectTheirOwnSpellingIfSeveralAreStored) {
  const std::vector<warptune::Run> runs{{.problem = parse_problem("4,type=f16")},
                                        {.problem = parse_problem("4,type=half")}};
  const auto selected = [&](const std::string& size) {
    const RunFilter filter = RunFilter{.sizes = {size}}.fitted_to(runs);
    return std::vector{filter.includes(runs[0]), filter.includes(runs[1])};
  };
  EXPECT_THAT(selected("4, half"), ElementsAre(false, true));
  EXPECT_THAT(selected("type=float16"), ElementsAre(true, true));
  EXPECT_THAT([&] { selected("x=4k"); }, ThrowsMessage<InputError>(HasSubstr("ambiguous")));
}

TEST(TypedArchitectures, HaveManySpellings) {
  for (const char* text :
       {"sm_90", "sm90", "SM_90", "sm-90", "SM\u00A090\n", "sm_90a", "compute_90", "9.0", "90"})
    EXPECT_EQ(parse_arch(text), 90) << text;
  EXPECT_EQ(parse_arch("sm_100f"), 100);
  for (const char* text : {"", "sm", "sm_", "9", "sm_9", "hopper", "sm_90x", "sm_9000", "-90", "sm_80,sm_90"})
    EXPECT_EQ(parse_arch(text), std::nullopt) << text;
  EXPECT_EQ(arch_from_name("SM90a"), 90);
  EXPECT_EQ(arch_from_name("rtx3090"), 86);
  EXPECT_EQ(arch_from_name("90"), 0);
}

TEST(TypedGpuNames, SelectWhatTheyFitBestAndNeverCutANumber) {
  for (const char* text : {"H20", "A10", "309", "090", "-"})
    EXPECT_THAT(gpus_selected_by(text), IsEmpty()) << text;
  EXPECT_THAT(gpus_selected_by("h200\r\n"), ElementsAre("NVIDIA H200", "NVIDIA H200 NVL"));
  EXPECT_THAT(gpus_selected_by("nvidia\u00A0h200"), ElementsAre("NVIDIA H200"));
  for (const char* text : {"a100_pcie", "A100\u2011PCIE", "NVIDIA A100-PCIE-40GB"})
    EXPECT_THAT(gpus_selected_by(text), ElementsAre("NVIDIA A100-PCIE-40GB", "Nvidia A100 PCIe 40GB"))
        << text;
  for (const char* text : {"rtx3090", "gefo"})
    EXPECT_THAT(gpus_selected_by(text), ElementsAre("NVIDIA GeForce RTX 3090")) << text;
  EXPECT_EQ(gpus_selected_by(" \n").size(), 6);
}

TEST(TypedText, IsTrimmedOfUnicodeSpacesButKeepsOtherCharacters) {
  EXPECT_EQ(trimmed("\uFEFF\u00A0 a\u00A0à\u202F\r\n"), "a\u00A0à");
}

}  // namespace
}  // namespace warptune
