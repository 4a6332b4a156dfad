#include "tuner/compile/pool.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>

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

TEST_F(Pool, AnEntryOfAnotherVersionIsCompiledAgainAndReplaced) {
  const Program source = program("__global__ void k() {}");
  const std::string cubin = compile(source).image.value().cubin;
  const CompileCache cache(dir_ / "cache", 1 << 24);
  std::string key;
  for (const auto& file : std::filesystem::directory_iterator(cache.folder())) {
    if (file.path().extension() == ".entry") key = file.path().stem();
  }
  std::string entry = encode(Compiled{std::nullopt, "the other version's error"});
  entry[0] ^= 1;
  cache.keep(key, entry);

  EXPECT_EQ(compile(source).image.value().cubin, cubin);
  EXPECT_EQ(decode<Compiled>(cache.find(key).value()).image.value().cubin, cubin);
}

TEST_F(Pool, NamesAnArchitectureThatItLacks) {
  EXPECT_NO_THROW(pool_.require_arch(80));
  EXPECT_THAT([&] { pool_.require_arch(35); },
              ::testing::ThrowsMessage<Error>(HasSubstr("cannot compile for sm_35")));
}

class PoolThreads : public Pool {
 protected:
  /// Returns a program whose kernel takes one argument of `bytes` bytes, which identifies its image.
  static Program program_taking(int bytes) {
    return program("struct S { char c[" + std::to_string(bytes) + "]; }; __global__ void k(S) {}");
  }
  static int argument_size(const Compiled& compiled) {
    return compiled.image.value().kernels.at("k").argument_bytes.at(0);
  }
};

TEST_F(PoolThreads, EveryCallerGetsItsOwnProgramAndEqualProgramsCompileOnce) {
  constexpr int callers = 4;
  constexpr int programs = 5;
  std::array<std::array<Compiled, programs>, callers> submitted;
  std::array<std::array<Compiled, programs>, callers> awaited;
  std::latch all_done(std::ptrdiff_t{callers} * programs);
  CompilePool pool(3, 60, CompileCache(dir_ / "threads", 1 << 24));
  const auto call = [&](int caller) {
    for (int i = 0; i < programs; ++i) {
      pool.submit(program_taking(i + 1), {}, [&, caller, i](const CompilePool::Future& ready) {
        submitted[caller][i] = ready.get();
        all_done.count_down();
      });
    }
    for (int i = programs - 1; i >= 0; --i) awaited[caller][i] = pool.compile(program_taking(i + 1)).get();
  };
  {
    std::array<std::jthread, callers> threads;
    for (int caller = 0; caller < callers; ++caller) threads[caller] = std::jthread(call, caller);
  }
  all_done.wait();

  for (int caller = 0; caller < callers; ++caller) {
    for (int i = 0; i < programs; ++i) {
      for (const Compiled& compiled : {submitted[caller][i], awaited[caller][i]}) {
        EXPECT_EQ(argument_size(compiled), i + 1);
        // A second compile would have taken another time.
        EXPECT_EQ(compiled.compile_ms, submitted[0][i].compile_ms);
      }
    }
  }
}

TEST_F(PoolThreads, AnUrgentCompileGoesFirstAndACancelledOneIsDropped) {
  std::latch blocked(1);
  std::latch resume(1);
  std::latch finished(1);
  std::stop_source cancel;
  std::atomic<bool> cancelled_ran = false;
  CompilePool::Future urgent;
  std::atomic<bool> urgent_was_ready = false;
  CompilePool pool(1, 60, CompileCache(dir_ / "threads", 1 << 24));
  pool.submit(program_taking(1), {}, [&](const CompilePool::Future& /*ready*/) {
    blocked.count_down();
    resume.wait();
  });
  blocked.wait();
  pool.submit(program_taking(2), cancel.get_token(),
              [&](const CompilePool::Future& /*ready*/) { cancelled_ran = true; });
  pool.submit(program_taking(3), {}, [&](const CompilePool::Future& /*ready*/) {
    urgent_was_ready = urgent.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    finished.count_down();
  });
  urgent = pool.compile(program_taking(4));
  cancel.request_stop();
  resume.count_down();
  finished.wait();

  EXPECT_FALSE(cancelled_ran);
  EXPECT_TRUE(urgent_was_ready);
  EXPECT_EQ(argument_size(urgent.get()), 4);
}

TEST_F(PoolThreads, ACompileAheadFillsTheCache) {
  const CompileCache cache(dir_ / "threads", 1 << 24);
  CompilePool pool(2, 60, CompileCache(dir_ / "threads", 1 << 24));
  pool.compile_ahead(program_taking(5));
  const auto has_an_entry = [&] {
    return std::ranges::any_of(std::filesystem::directory_iterator(cache.folder()),
                               [](const auto& file) { return file.path().extension() == ".entry"; });
  };
  for (int waits = 0; waits < 6000 && !has_an_entry(); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));

  const Compiled compiled =
      CompilePool(1, 60, CompileCache(dir_ / "threads", 1 << 24)).compile(program_taking(5)).get();
  EXPECT_TRUE(compiled.from_cache);
  EXPECT_EQ(argument_size(compiled), 5);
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

}  // namespace
}  // namespace warptune
