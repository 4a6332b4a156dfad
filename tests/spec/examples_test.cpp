// The examples, the tutorial and the features that they promise, through NVRTC and the CPU device.

#include "db/spec/format/field.hpp"
#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

class OwnKernel : public ::testing::Test {
 protected:
  Exit run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--db", dir / "results.db"});
    return run_warptune(arguments, {{"WARPTUNE_WORKER", build_dir() / "bin/warptune-cpu-worker"},
                                    {"XDG_CACHE_HOME", dir / "cache"}});
  }

  /// Candidates are verified, and none fails.
  void expect_tunes(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tune", "--json", "--strategy", "random", "--max-evals", "2"});
    const Exit exit = run(arguments);
    ASSERT_EQ(exit.status, 0) << exit.err;
    const JsonNode tree = parse_json(exit.out, "output");
    const Field result = Field{tree, "output"}.items_of("results").at(0);
    EXPECT_GE(result.at("evaluated").integer(0), 2);
    EXPECT_EQ(result.at("failed").integer(0), 0) << exit.out;
    EXPECT_TRUE(result.find("winner"));
    EXPECT_THAT(exit.out, Not(HasSubstr("unverified")));
  }

  static std::string example(std::string_view name) { return source_dir() / "examples/kernels" / name; }

  ScratchDir dir;
};

std::vector<std::string> code_blocks(const std::string& page, const std::string& language) {
  const std::string opening = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (std::size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    blocks.push_back(page.substr(at, page.find("```", at) - at));
  }
  return blocks;
}

TEST_F(OwnKernel, TheMatrixProductTunes) { expect_tunes({example("matmul"), "--size", "40x36x20"}); }
TEST_F(OwnKernel, TheReductionTunes) { expect_tunes({example("reduction"), "--size", "5003"}); }
TEST_F(OwnKernel, TheConvolutionTunes) { expect_tunes({example("convolution"), "--size", "45x19x3"}); }

TEST_F(OwnKernel, TheT1FileTunes) {
  dir.write("axpy.cu", contents_of(example("t1_axpy/axpy.cu")));
  const std::string text = contents_of(example("t1_axpy/axpy.json"));
  expect_tunes({dir.write("small.json", edited(edited(text, "4000000", "3001"), "4000000", "3001"))});
}

TEST_F(OwnKernel, TheTutorialWorksAsWritten) {
  const std::string page = contents_of(source_dir() / "docs/tutorial.md");
  const std::string spec = dir / "blur.json";
  ASSERT_EQ(run({"init", dir.write("blur.cu", code_blocks(page, "cuda").at(0))}).status, 0);
  expect_tunes({spec, "--size", "40x20"});

  dir.write("blur.json", code_blocks(page, "json").at(0));
  dir.write("reference.cu", code_blocks(page, "cuda").at(1));
  EXPECT_THAT(run({"space", spec}).out, HasSubstr("76 valid of 100"));
  expect_tunes({spec, "--size", "40x20"});
}

TEST_F(OwnKernel, NvrtcFindsEveryKindOfHeader) {
  dir.write("mein ördner/scale.cu", R"(#include <cstdint>
#include <lib/vec.h>
#include "sub dir/ä.h"
#include "cuda_fp16.h"
template <int ITEMS> __global__ void scale(float* out, const float* in, std::int32_t n) { *out = __half(a + b + c + d); }
)");
  dir.write("mein ördner/sub dir/ä.h",
            "#pragma once\n#include \"b.h\"\n#include \"../../c.h\"\nconstexpr int a = 1;\n");
  dir.write("mein ördner/sub dir/b.h", "#pragma once\n#include \"ä.h\"\nconstexpr int b = 1;\n");
  dir.write("mein ördner/first.h", "constexpr int d = 1;\n");
  dir.write("library/lib/vec.h", "#include \"../../c.h\"\n");
  dir.write("c.h", "#pragma once\nconstexpr int c = THREADS;\n");
  const std::string text = edited(scale_spec, R"("kernel": "scale")", R"("kernel": "scale<{ITEMS}>")");
  const std::string spec = dir.write(
      "mein ördner/s.json", edited(text, "{", R"({"options": ["-I../library", "--pre-include=first.h"],)"));
  const Exit good = run({"check", spec, "--max-evals", "1"});
  EXPECT_EQ(good.status, 0) << good.out << good.err;

  dir.write("c.h", "#pragma once\nconstexpr int c = missing;\n");
  const Exit bad = run({"check", spec, "--max-evals", "1"});
  EXPECT_EQ(bad.status, 1);
  EXPECT_THAT(bad.out + bad.err, HasSubstr("../c.h(2)"));
}

}  // namespace
}  // namespace warptune::testing
