#include "tuner/compile/pool.hpp"

#include <gmock/gmock.h>

#include "db/base/hash.hpp"
#include "tests/support/places.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Pool : public ::testing::Test {
 protected:
  static Program program(const std::string& text, const std::string& kernel = "k") {
    return {"my kernel.cu", {{"my kernel.cu", text}}, {}, {}, {kernel}, {}, 90};
  }
  Compiled compile(const Program& program) { return pool_.compile(program).get(); }

  testing::ScratchDir dir_;
  CompilePool pool_{1, 60, CompileCache(dir_ / "cache", 1 << 24)};
};

TEST_F(Pool, ReportsSignatureAndResources) {
  Program source = program(
      "struct Pair { int a[3]; };\n"
      "namespace n { template <int N> __global__ void k(float* p, char c, double d, Pair s) {\n"
      "  __shared__ float t[N]; t[threadIdx.x] = d + c + s.a[2]; __syncthreads(); *p = t[size]; } }",
      "n::k<100>");
  source.macros = {{"size", "5"}, {"T", "4"}};
  const Compiled compiled = compile(source);
  ASSERT_TRUE(compiled.image) << compiled.log;
  const CompiledKernel& kernel = compiled.image->kernels.at("n::k<100>");
  EXPECT_THAT(kernel.argument_bytes, ElementsAre(8, 1, 8, 12));
  EXPECT_EQ(kernel.resources.shared_bytes, 400);
  EXPECT_GT(kernel.resources.registers, 0);
}

TEST_F(Pool, ErrorsKeepTheUsersLineNumbers) {
  Program source =
      program("// one\n#include <cstdint>\n\n__global__ void k(std::uint8_t* p) {\n  *p = missing;\n}\n");
  source.macros = {{"A", "1"}, {"B", "2"}};
  EXPECT_THAT(compile(source).log, ::testing::StartsWith("my kernel.cu(5): error"));
}

TEST_F(Pool, AnUnusedMacroGivesEqualMachineCode) {
  Program source =
      program("#include <cuda_fp16.h>\nnamespace { __global__ void k(__half* p) { *p = USED; } }");
  const auto cubin = [&](const char* used, const char* unused) {
    source.macros = {{"USED", used}, {"UNUSED", unused}};
    return hash_text(compile(source).image.value().cubin);
  };
  EXPECT_EQ(cubin("1", "1"), cubin("1", "22"));
  EXPECT_NE(cubin("1", "1"), cubin("2", "1"));
}

TEST_F(Pool, TexturesAndHostHeadersCompile) {
  for (const char* text :
       {"__global__ void k(float* p, cudaTextureObject_t t) { *p = tex1Dfetch<float>(t, 0); }",
        "#include <stdint.h>\n#include <cmath>\n#include <cfloat>\n#include <cstdio>\n#include "
        "<type_traits>\n"
        "#include <cuda/std/cstdint>\n#include <cuda_runtime.h>\n#include <cassert>\n#include <climits>\n"
        "__global__ void k(float* p) { static_assert(std::is_same_v<int64_t, cuda::std::int64_t>);\n"
        "  assert(p); *p = M_PI * FLT_MAX + INT_MAX; }"}) {
    const Compiled compiled = compile(program(text));
    EXPECT_TRUE(compiled.image) << compiled.log;
  }
}

TEST_F(Pool, AnotherPoolFindsTheResultOnDisk) {
  const Program source = program("__global__ void k() {}");
  const double first_ms = compile(source).compile_ms;
  CompilePool other(1, 60, CompileCache(dir_ / "cache", 1 << 24));
  EXPECT_EQ(other.compile(source).get().compile_ms, first_ms);
}

TEST_F(Pool, NamesAnArchitectureThatItLacks) {
  EXPECT_NO_THROW(pool_.require_arch(80));
  EXPECT_THAT([&] { pool_.require_arch(35); },
              ::testing::ThrowsMessage<Error>(HasSubstr("cannot compile for sm_35")));
}

TEST(Cache, StaysUnderItsLimitAndKeepsWhatIsUsed) {
  const testing::ScratchDir dir;
  constexpr std::int64_t limit = 200'000;
  const CompileCache cache(dir / "cache", limit);
  const std::string bytes(5000, 'x');
  cache.keep(hash_text("favourite"), bytes);
  for (int i = 0; i < 200; ++i) {
    // File times are coarser than this loop, so age everything by hand.
    for (const auto& file : std::filesystem::directory_iterator(cache.folder())) {
      last_write_time(file, file.last_write_time() - std::chrono::seconds(1));
    }
    ASSERT_EQ(cache.find(hash_text("favourite")), bytes);
    cache.keep(hash_text(std::to_string(i)), bytes);
    std::uintmax_t total = 0;
    for (const auto& file : std::filesystem::directory_iterator(cache.folder())) total += file.file_size();
    ASSERT_LE(total, limit);
  }
  EXPECT_FALSE(cache.find(hash_text("0")));
  EXPECT_TRUE(cache.find(hash_text("199")));
}

TEST(Cache, AnEntryUnderAnothersNameIsAMiss) {
  const testing::ScratchDir dir;
  const CompileCache cache(dir / "cache", 1 << 20);
  cache.keep("a", "code of a");
  std::filesystem::copy_file(cache.folder() / "a.entry", cache.folder() / "b.entry");
  EXPECT_EQ(cache.find("a"), "code of a");
  EXPECT_EQ(cache.find("b"), std::nullopt);
}

TEST(Wire, CarriesAResultAndRefusesEveryShorterMessage) {
  const Result result{
      parse_bindings("a=1,b=x,c=0.5,d=true"), Status::Crashed, {2, 1, 3, 4}, "why", {1, 2, 3}, 0.5, 7};
  const std::string bytes = encode(result);
  EXPECT_EQ(decode<Result>(bytes), result);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode<Result>(bytes.substr(0, size)), Error);
}

}  // namespace
}  // namespace warptune
