// Sources as projects have them: with library headers, host code, fixed macros and host functions.

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

class ProductionSources : public CommandFixture {
 protected:
  /// The source has the kernel `k`, which takes a float*.
  std::string spec_for(const std::string& source, const Json& patch = Json::object()) const {
    folder.write("k.cu", source);
    Json json = R"({"name": "k", "source": "k.cu", "parameters": {"N": [32]},
      "arguments": [{"name": "out", "role": "output", "type": "f32", "count": 32}],
      "launches": [{"kernel": "k", "grid": 1, "block": 32}]})"_json;
    json.merge_patch(patch);
    return folder.write("k.json", json.dump());
  }

  Json drafted(const std::string& source, Words options = {}) const {
    options.insert(options.begin(), {"init", folder.write("my.cu", source), "--force"});
    const Exit exit = run(options);
    EXPECT_THAT(exit.out + exit.err, AllOf(HasSubstr("Wrote"), Not(HasSubstr("could not confirm"))));
    const Exit checked = run({"check", folder / "my.json", "--max-evals", "1", "--arch", "sm_90"});
    EXPECT_EQ(checked.status, 0) << checked.out << checked.err << contents_of(folder / "my.json");
    EXPECT_THAT(checked.err, HasSubstr("'dimensions'"));
    return Json::parse(contents_of(folder / "my.json"));
  }

  const std::string plain = "__global__ void k(float* out) { out[threadIdx.x] = N; }\n";
};

class WithNvcc : public ProductionSources {
  void SetUp() override {
    if (!has_nvcc()) GTEST_SKIP() << "no nvcc";
  }
};

TEST_F(ProductionSources, MathLimitsIntegersAndTensorMapsCompileUnderNvrtc) {
  const std::string spec = spec_for(R"(
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <limits>
#include <cuda.h>
static_assert(sizeof(CUtensorMap) == 128 && std::numeric_limits<int>::max() == INT_MAX && UINT64_C(1) << 40 > 0);
constexpr double lowest = -HUGE_VAL, none = NAN;
__global__ void k(float* out) {
  *out = std::sqrt(*out) + std::exp(M_PI) + std::isnan(*out) + std::abs(-N) + std::fmin(FLT_MAX, INFINITY);
})");
  EXPECT_EQ(json_of({"check", spec})["failed"], 0);
}

TEST_F(ProductionSources, AParameterDoesNotBreakALibraryHeaderThatALocalOneIncludes) {
  folder.write("local.h", "#include <cuda/std/array>\n#include <cooperative_groups.h>\n");
  const std::string spec = spec_for(
      "#include \"local.h\"\n#ifndef N\n#define N 1\n#endif\nstatic_assert(N == 32 && Size == 4);\n" + plain,
      R"({"parameters": {"Size": [4], "size": [1], "value": [1]}})"_json);
  EXPECT_EQ(json_of({"check", spec})["failed"], 0);
}

TEST_F(ProductionSources, CheckNamesTheArchitectureThatItCompiledFor) {
  const std::string hopper = "__global__ void k(float*) { asm volatile(\"wgmma.fence.sync.aligned;\"); }";
  EXPECT_EQ(json_of({"check", spec_for(hopper), "--arch", "sm_90a"})["arch"], "sm_90a");
  EXPECT_EQ(json_of({"check", spec_for(plain), "--arch", "sm_80"})["arch"], "sm_80");
  EXPECT_EQ(run({"check", spec_for(plain, {{"options", {"-arch=sm_90a"}}}), "--arch", "sm_80"}).status, 1);
}

TEST_F(ProductionSources, AnUnconditionalDefineIsTunedOnlyOnRequest) {
  const std::string source = "#define N 16\nstatic_assert(N != 16);\n" + plain;
  EXPECT_TRUE(refused(run({"check", spec_for(source)}), 2, {"k.cu:1", "\"override\": true"}));
  EXPECT_EQ(
      json_of(
          {"check",
           spec_for(source, R"({"parameters": {"N": {"values": [32], "override": true}}})"_json)})["failed"],
      0);
  EXPECT_EQ(contents_of(folder / "k.cu"), source);
}

TEST_F(ProductionSources, HostCodeUnderNvrtcNamesTheKeyForNvcc) {
  for (const char* host : {"#include <iostream>\n", "int main() { k<<<1, 1>>>(nullptr); }\n"})
    EXPECT_THAT(run({"check", spec_for(plain + host)}).out, HasSubstr(R"("compiler": "nvcc")")) << host;
}

TEST_F(ProductionSources, InitTakesTypesFromTheCompiler) {
  const Json spec = drafted(R"(
#if 0
__global__ void old(int* p) {}
#endif
#ifndef BLOCK
#define BLOCK (128u)
#endif
#ifdef NEVER
using Real = float;
#else
using Real = double;
#endif
#define INPUT(name) const short* __restrict__ name
enum Mode { Fast, Exact };
struct Box { Real low[2], high; };
typedef struct { Real *out, *spare; Box box; int n; __device__ int twice() const { return 2 * n; } } Settings;
__global__ void paint(Settings settings, INPUT(in), const Box* boxes, Mode mode, cudaTextureObject_t image) {
  volatile int at = blockIdx.x * BLOCK + threadIdx.x;
  if (at < settings.n) settings.out[at] = in[at] + boxes[at].high + tex1Dfetch<float>(image, at);
})");
  EXPECT_THAT(keys_of(spec["parameters"]), ElementsAre("BLOCK"));
  const Json& arguments = spec["arguments"];
  ASSERT_THAT(arguments, SizeIs(6));
  EXPECT_EQ(arguments[0]["fields"][1]["type"], "f64");
  EXPECT_THAT(arguments[0]["fields"][2]["fields"][0]["value"], SizeIs(2));
  EXPECT_EQ(arguments[0]["fields"][3]["value"], "n");
  EXPECT_EQ(arguments[1]["type"], "i16");
  EXPECT_EQ(arguments[1]["role"], "input");
  EXPECT_EQ(arguments[2]["fields"][0]["count"], 2);
  EXPECT_EQ(arguments[3]["type"], "i32");
  EXPECT_EQ(arguments[5]["role"], "texture");
  const Exit tuned = run({"tune", folder / "my.json", "--size", "300", "--max-evals", "2"});
  EXPECT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_THAT(tuned.err, HasSubstr("'grid' of the launch"));
}

TEST_F(ProductionSources, InitRespectsClustersBoundsAndTensorMaps) {
  const Json spec = drafted(R"(
#include <cuda.h>
#ifndef GROUPS
#define GROUPS 2
#endif
__global__ void __cluster_dims__(4, 1, 1) __launch_bounds__(GROUPS * 128 + 32)
rows(const __grid_constant__ CUtensorMap map, float* C, int M, int N) { C[blockIdx.y * N + threadIdx.x] = M; })");
  EXPECT_EQ(spec["arguments"][1]["role"], "tensor_map");
  EXPECT_EQ(spec["launches"][0]["block"], Json{"GROUPS * 128 + 32"});
  EXPECT_THAT(spec["launches"][0]["grid"][0].get<std::string>(), ::testing::StartsWith("round_up("));
}

TEST_F(WithNvcc, InitDraftsASpecForAnApplication) {
  const Json spec = drafted(contents_of(source_dir() / "examples/kernels/rotate/rotate.cu"));
  EXPECT_EQ(spec["compiler"], "nvcc");
  EXPECT_EQ(spec["parameters"]["BLOCK_X"]["override"], true);
  EXPECT_EQ(spec["launches"][0]["block"], (Json{"BLOCK_X", "BLOCK_Y"}));
}

TEST_F(WithNvcc, TheApplicationExampleCompiles) {
  EXPECT_EQ(json_of({"check", source_dir() / "examples/kernels/rotate", "--max-evals", "1"})["failed"], 0);
}

// The CPU device's arrays are host memory, so these functions need no kernel.
TEST_F(WithNvcc, HostFunctionsAreVerifiedAndABaselineNeverWins) {
  const std::string spec = spec_for(R"(
bool fill(float* out, int mode, cudaStream_t) { for (int i = 0; i < 32; ++i) out[i] = i + (mode == 1); return mode != 2; }
void library(float* out, int, cudaStream_t) { for (int i = 0; i < 32; ++i) out[i] = i; })",
                                    R"({
    "parameters": {"N": null, "MODE": {"values": [0, 1, 2], "macro": false}},
    "arguments": [{"name": "out", "role": "output", "type": "f32", "count": 32}, {"name": "mode", "type": "i32", "value": "MODE"}],
    "launches": [{"function": "fill"}], "baselines": ["library"], "reference": "library", "flops": 1e8})"_json);
  const Json outcome = tune(spec);
  EXPECT_EQ(outcome["winner"]["config"], R"({"MODE": 0})"_json);
  EXPECT_EQ(result_for("MODE=1").status, Status::WrongOutput);
  EXPECT_THAT(result_for("MODE=2").message, HasSubstr("returned false"));
  EXPECT_NEAR(outcome["tflops"], 1, 0.1);
  EXPECT_EQ(outcome["baselines"][0]["name"], "library");
  EXPECT_NEAR(outcome["baselines"][0]["speedup"], 1, 0.1);
  EXPECT_EQ(json_of({"best", spec})["launches"][0]["kind"], "function");
}

}  // namespace
}  // namespace warptune::testing
