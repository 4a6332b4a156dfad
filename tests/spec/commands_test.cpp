#include "db/spec/format/field.hpp"
#include "db/spec/load/load.hpp"
#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

/// A single value in a command's JSON output, as it is spelled.
std::string json_member(const Exit& exit, std::string_view key) {
  EXPECT_EQ(exit.status, 0) << exit.err;
  const JsonNode tree = parse_json(exit.out, "output");
  return Field{tree, "output"}.at(key).spelling();
}

class SpecCommands : public ::testing::Test {
 protected:
  SpecCommands() { dir.write("scale.cu", ""); }

  Spec init(std::string_view source, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"init", dir.write("my.cu", source), "--force"});
    last = run_warptune(options);
    EXPECT_EQ(last.status, 0) << last.err;
    return load_spec(dir / "my.json");
  }

  ScratchDir dir;
  Exit last;
};

TEST_F(SpecCommands, SpaceCountsAndLists) {
  const std::string spec = dir.write("s.json", scale_spec);
  EXPECT_EQ(json_member(run_warptune({"space", spec, "--json"}), "cartesian"), "6");
  EXPECT_EQ(json_member(run_warptune({"space", spec, "--json"}), "valid"), "5");
  EXPECT_THAT(run_warptune({"space", spec, "--where", "ITEMS=4", "--list", "9", "--size", "7,type=f64"}).out,
              AllOf(HasSubstr("scale at n=7,type=f64"),
                    HasSubstr("1 valid of 2 combinations\nITEMS=4 THREADS=64\n")));
}

TEST_F(SpecCommands, SpaceNamesTheConstraintThatEmptiedIt) {
  const std::string spec = dir.write(
      "s.json", edited(scale_spec, R"("span <= 256")", R"("span <= 256", "gpu_arch >= 90 or span < 0")"));
  EXPECT_EQ(run_warptune({"space", spec}).status, 0);
  const Exit exit = run_warptune({"space", spec, "--arch", "sm_80"});
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, HasSubstr("gpu_arch >= 90 or span < 0"));
}

TEST_F(SpecCommands, SpaceEstimatesWhatIsTooLargeToList) {
  const std::string wide = R"j("A": "range(10**4)", "B": "range(10**4)", "C": "range(10**4)", "THREADS")j";
  const Exit exit =
      run_warptune({"space", dir.write("s.json", edited(scale_spec, R"("THREADS")", wide)), "--json"});
  EXPECT_EQ(json_member(exit, "cartesian"), "6000000000000");
  EXPECT_EQ(json_member(exit, "exact"), "false");
  EXPECT_NEAR(std::stod(json_member(exit, "valid")), 5e12, 0.25e12);
}

TEST_F(SpecCommands, InitReadsMacrosAndArguments) {
  dir.write("types.h", "typedef double real;\n#define TAPS 3\n");
  const Spec spec = init(R"(
#include "types.h"
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 128
#endif
#define UNROLL 4
#define STAGES 2
__constant__ float weights[TAPS][TAPS + 1];
// __global__ void commented_out(int* x) {}
__global__ void declared_only(int* x);
extern "C" __global__ void __launch_bounds__(BLOCK_SIZE)
saxpy(real* const y, float4 const* __restrict__ x, float a, unsigned long long int n) {
#pragma unroll
  for (;;) y[threadIdx.x] = tile_size_x * GAIN;
})");
  EXPECT_EQ(spec.name, "saxpy");
  EXPECT_EQ(to_text(default_config(spec)), "BLOCK_SIZE=128 UNROLL=4 tile_size_x=1");
  EXPECT_THAT(last.out, AllOf(HasSubstr("to tune STAGES, list each"), HasSubstr("uses GAIN without")));
  EXPECT_THAT(contents_of(dir / "warptune.schema.json"), HasSubstr("json-schema.org"));

  const Job job = default_job(spec);
  const std::int64_t n = spec.dimensions.at(0).second;
  EXPECT_EQ(job.buffers.at(0).role, Role::InOut);
  EXPECT_EQ(job.buffers.at(0).bytes(), 8 * n);
  EXPECT_EQ(job.buffers.at(1).role, Role::Input);
  EXPECT_EQ(job.buffers.at(1).bytes(), 16 * n);
  EXPECT_EQ(job.buffers.at(2).symbol, "weights");
  EXPECT_EQ(job.buffers.at(2).count, 12);
  const Step& step = job.timed.at(0);
  ASSERT_EQ(step.operands.size(), 4);
  EXPECT_EQ(std::get<ScalarOperand>(step.operands[3]).bytes.size(), 8);
  EXPECT_THAT(step.grid, ElementsAre(n / 128, 1, 1));
}

TEST_F(SpecCommands, InitReadsTemplatesInNamespaces) {
  const std::string_view source = R"(
__global__ void first(float* x) {}
namespace image { namespace { struct Unused { int a; }; }
template <typename T, int TILE = 32, bool PAD = true>
__global__ void flip(T* out, const T* in, int rows, int cols) { out[blockIdx.y * TILE + threadIdx.y] = 0; }
})";
  EXPECT_EQ(init(source).name, "first");
  EXPECT_THAT(last.out, HasSubstr("--kernel picks another kernel: image::flip"));
  const Spec spec = init(source, {"--kernel", "flip"});
  const Bindings scope =
      make_scope(spec, typical_gpu(90), parse_problem("64x96", spec), default_config(spec));
  const Step step = make_job(spec, scope).timed.at(0);
  EXPECT_EQ(step.kernel, "image::flip<float, 32, true>");
  EXPECT_THAT(step.grid, ElementsAre(3, 2, 1));
  EXPECT_THAT(step.block, ElementsAre(32, 32, 1));
  EXPECT_THAT(macros(spec, scope), ElementsAre());
}

TEST_F(SpecCommands, InitOverridesDefaultsThatWereLeftForKernelTuner) {
  const Spec spec = init(R"(
#ifndef kernel_tuner
#define block_size_x 64
#define REAL float
#endif
namespace a::inline b "junk" { __global__ void k(REAL* x) {} }
)");
  using Macro = std::pair<std::string, std::string>;
  EXPECT_EQ(spec.name, "a::b::k");
  EXPECT_THAT(macros(spec, default_scope(spec)),
              ::testing::UnorderedElementsAre(Macro{"block_size_x", "64"}, Macro{"REAL", "float"},
                                              Macro{"REAL_float", "1"}, Macro{"kernel_tuner", "1"}));
}

TEST_F(SpecCommands, InitOverwritesNothing) {
  const std::string source = dir.write("my.cu", "__global__ void k(float* x) {}");
  dir.write("my.json", "mine");
  for (const auto& [arguments, message] : std::map<std::vector<std::string>, std::string>{
           {{"init", source}, "--force replaces it"},
           {{"init", source, "-o", source, "--force"}, "would replace its source"},
           {{"init", source, "--kernel", "j", "--force"}, "has no kernel 'j'"},
           {{"init", dir / "scale.cu"}, "defines no __global__ function"},
           {{"init", dir / "gone.cu"}, "there is no file"}}) {
    const Exit exit = run_warptune(arguments);
    EXPECT_EQ(exit.status, 2);
    EXPECT_THAT(exit.err, HasSubstr(message));
  }
  EXPECT_EQ(contents_of(dir / "my.json"), "mine");
  EXPECT_EQ(contents_of(source), "__global__ void k(float* x) {}");
}

TEST_F(SpecCommands, InitFindsTheSourceFromAnotherFolder) {
  const std::string source = dir.write("src/my kernel.cu", "__global__ void k(float* x) {}");
  dir.write("specs/keep", "");
  ASSERT_EQ(run_warptune({"init", source, "-o", dir / "specs/k.json"}).status, 0);
  EXPECT_THAT(contents_of(dir / "specs/k.json"), HasSubstr(R"("source": "../src/my kernel.cu")"));
}

}  // namespace
}  // namespace warptune::testing
