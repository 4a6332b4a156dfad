#include "tuner/compile/signature.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tuner/compile/pool.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum ElementType;

class Signature : public ::testing::Test {
 protected:
  Image image_of(const std::string& text, const std::vector<std::string>& kernels) {
    const Compiled compiled = pool_.compile({"k.cu", {{"k.cu", text}}, {}, {}, kernels, {}, 90}).get();
    EXPECT_EQ(compiled.log, "");
    return compiled.image.value();
  }
  std::vector<std::string> types_of(const std::string& text, const std::string& kernel) {
    return image_of(text, {kernel}).kernels.at(kernel).argument_types;
  }

  CompilePool pool_{1, 60, CompileCache({}, 0)};
};

TEST_F(Signature, TypedefsAndTemplatesAreResolvedAlsoForExternC) {
  EXPECT_THAT(
      types_of("typedef double real; extern \"C\" __global__ void k(const real* __restrict__, size_t) {}",
               "k"),
      ElementsAre("double const*", "unsigned long"));
  EXPECT_THAT(types_of("template <class A, class B> struct Pair { using Second = B; A a; };\n"
                       "template <class P> __global__ void k(P, typename P::Second*, void (*)(int, int)) {}",
                       "k<Pair<int, float>>"),
              ElementsAre("Pair<int, float>", "float*", "void (*)(int, int)"));
  EXPECT_THAT(types_of("__global__ void k(int*) {} __global__ void k(float*) {}", "(void (*)(int*))k"),
              ElementsAre("int*"));
}

TEST_F(Signature, AKernelWhoseTypesCannotBeNamedStillCompiles) {
  const Image image =
      image_of("class C { struct P { int a; }; public: using Q = P; }; __global__ void k(C::Q) {}", {"k"});
  EXPECT_THAT(image.kernels.at("k").argument_types, IsEmpty());
  EXPECT_THAT(image.kernels.at("k").argument_bytes, ElementsAre(4));
  EXPECT_EQ(signature_mismatch({.timed = {{.kernel = "k", .operands = {ScalarOperand{"1234"}}}}}, image),
            std::nullopt);
}

TEST_F(Signature, TheMachineCodeHoldsNoTraceOfTheQuestion) {
  EXPECT_EQ(image_of("__global__ void k(int*) {}", {"k"}).cubin.find("warptune"), std::string::npos);
}

TEST_F(Signature, EachPairOfTypesRunsWarnsOrIsRefused) {
  struct Case {
    std::string declared;
    ElementType passed;
    std::variant<Role, double> array_or_value;
    std::string outcome;
  };
  constexpr Role array = Role::Input;
  const std::vector<Case> cases{
      {"const float*", F32, array, "runs"},
      {"const volatile float*", F16, array, "refused"},
      {"float*", F64, array, "refused"},
      {"__half*", BF16, array, "refused"},
      {"float*", I32, array, "warns"},
      {"float*", F16, Role::Scratch, "warns"},
      {"float*", U8, Role::Scratch, "runs"},
      {"float4*", F32, array, "runs"},
      {"float4*", F16, array, "warns"},
      {"__nv_bfloat16*", U16, array, "runs"},
      {"unsigned short*", BF16, array, "runs"},
      {"unsigned*", F32, array, "runs"},
      {"int4*", F16, array, "runs"},
      {"int*", U32, array, "runs"},
      {"int*", I8, array, "runs"},
      {"int*", F32, array, "warns"},
      {"int*", I64, array, "warns"},
      {"void*", F64, array, "runs"},
      {"char*", F32, array, "runs"},
      {"float16*", F32, array, "runs"},
      {"size_t", F32, array, "warns"},
      {"double", F64, array, "refused"},
      {"float*", U64, 0.0, "runs"},
      {"float*", U64, 4096.0, "refused"},
      {"float", F32, 2.0, "runs"},
      {"float", I32, 2.0, "refused"},
      {"float", I32, -1.0, "refused"},
      {"float", I32, 0.0, "warns"},
      {"float", U32, double{0x7f800000}, "warns"},
      {"double", I64, 1e9, "refused"},
      {"int", F32, 2.0, "refused"},
      {"int", F32, 0.0, "warns"},
      {"unsigned", F32, 2.0, "warns"},
      {"unsigned", I32, 2.0, "runs"},
      {"unsigned short", BF16, 2.0, "runs"},
      {"__half", BF16, 2.0, "refused"},
      {"bool", U8, 1.0, "runs"},
      {"Mode", I32, 1.0, "runs"},
      {"float2", U64, 1.0, "runs"},
  };
  std::vector<std::string> kernels;
  for (const Case& each : cases) {
    const std::string kernel = fmt::format("k<{}>", each.declared);
    if (std::ranges::count(kernels, kernel) == 0) kernels.push_back(kernel);
  }
  const Image image = image_of(
      "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\nstruct float16 { float x[16]; }; enum Mode { A };\n"
      "template <class T> __global__ void k(T) {}",
      kernels);
  for (const Case& each : cases) {
    const Role* role = std::get_if<Role>(&each.array_or_value);
    Operand operand = std::size_t{0};
    if (role == nullptr)
      operand =
          ScalarOperand{encode_element(each.passed, std::get<double>(each.array_or_value)), each.passed};
    const Job job{.buffers = {{"a", role != nullptr ? *role : array, each.passed}},
                  .timed = {{.kernel = fmt::format("k<{}>", each.declared), .operands = {operand}}}};
    const bool refused = signature_mismatch(job, image).has_value();
    EXPECT_EQ(refused                                ? "refused"
              : signature_doubts(job, image).empty() ? "runs"
                                                     : "warns",
              each.outcome)
        << name_of(each.passed) << " for " << each.declared;
    EXPECT_EQ(argument_size_mismatch(job, image), std::nullopt);
  }
}

}  // namespace
}  // namespace warptune
