// Whose fault a failed compile is, what its message says, and what the cache keeps of it.

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/places.hpp"
#include "tuner/compile/cache_key.hpp"
#include "tuner/compile/nvrtc/compiler_output.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class FailedCompile : public ::testing::Test {
 protected:
  void TearDown() override {
    unsetenv("WARPTUNE_COMPILER");
    unsetenv("WARPTUNE_NVRTC");
  }

  static Program program(const std::string& text, const std::vector<std::string>& options = {}) {
    return {"k.cu", {{"k.cu", text}}, {}, options, {"k"}, {}, 90};
  }
  CompilePool new_pool(double limit_s = 60) const {
    return CompilePool(1, limit_s, CompileCache(dir_ / "cache", 1 << 24));
  }

  std::vector<fs::path> cached(const std::string& extension) const {
    std::vector<fs::path> files;
    for (const auto& file : fs::recursive_directory_iterator(dir_ / "cache")) {
      if (file.path().extension() == extension) files.push_back(file);
    }
    return files;
  }

  /// Makes later pools run a line of shell before their helper.
  void start_helper_with(const std::string& line) const {
    const fs::path helper = testing::build_dir() / "libexec/warptune/warptune-compiler";
    const fs::path script =
        dir_.write("helper.sh", "#!/bin/sh\n" + line + "\nexec '" + helper.string() + "'\n");
    fs::permissions(script, fs::perms::owner_all);
    setenv("WARPTUNE_COMPILER", script.c_str(), 1);
  }

  /// Makes later pools use a copy of NVRTC that has an empty include folder.
  void use_toolkit_without_headers() const {
    const fs::path library = new_pool().info().library;
    fs::create_directories(dir_ / "kit/lib");
    fs::create_directories(dir_ / "kit/include");
    fs::copy_file(library, dir_ / "kit/lib/libnvrtc.so");
    for (const auto& file : fs::directory_iterator(library.parent_path())) {
      const fs::path name = file.path().filename();
      if (name.string().starts_with("libnvrtc-builtins.so"))
        fs::create_symlink(file, dir_ / "kit/lib" / name);
    }
    setenv("WARPTUNE_NVRTC", (dir_ / "kit/lib/libnvrtc.so").c_str(), 1);
  }

  static constexpr const char* uses_half =
      "#include <cuda_fp16.h>\n__global__ void k(__half* p) { *p = VALUE; }";
  static constexpr const char* endless =
      "template <int N, class T> struct S { static const int v = S<N - 1, T*>::v ^ S<N - 1, S>::v; };\n"
      "template <class T> struct S<0, T> { static const int v = 1; };\n"
      "__global__ void k(int* p) { *p = S<40, int>::v; }";

  testing::ScratchDir dir_;
};

TEST_F(FailedCompile, TheSourcesOwnErrorNamesItsCauseAndIsKept) {
  const auto kernel = [](const std::string& body) { return "__global__ void k(float* p) {" + body + "}"; };
  const std::vector<std::pair<Program, std::string>> cases{
      {program(kernel("__shared__ float t[20000]; t[threadIdx.x] = *p; __syncthreads(); *p = t[1];")),
       "too much shared data"},
      {program("__constant__ float c[20000];" + kernel("*p = c[threadIdx.x];")),
       "too much global constant data"},
      {program(kernel("asm(\"frob;\");")), "frob"},
      {program("extern __device__ void f();" + kernel("f();")), "Unresolved extern function"},
      {program("struct Big { char c[40000]; }; __global__ void k(Big) {}"), "parameter space"},
      {program(kernel(""), {"--frob"}), "--frob"},
      {program(kernel(""), {"-Xptxas=--frob"}), "frob"},
      {program("__global__ void other() {}"), "k.cu: error: identifier \"k\" is undefined"},
      {program("__device__ void k() {}"), "non-__global__ function"},
      {program("#error cannot open the tile\n"), "cannot open the tile"},
      {program(kernel("static_assert(false, \"out of memory\");")), "out of memory"},
  };
  CompilePool pool = new_pool();
  for (const auto& [source, cause] : cases) {
    const Compiled compiled = pool.compile(source).get();
    EXPECT_THAT(compiled.log,
                AllOf(HasSubstr(cause), Not(HasSubstr("warptune_")), Not(HasSubstr("__nv_name_map"))));
    EXPECT_FALSE(compiled.image || compiled.inconclusive || compiled.timed_out) << cause;
  }
  EXPECT_EQ(cached(".entry").size(), cases.size());
}

TEST_F(FailedCompile, AMissingHeaderIsInconclusiveAndNotKept) {
  CompilePool pool = new_pool();
  for (const Program& source : {program("#include <absent.h>\n"), program("#include \"absent.h\"\n"),
                                program("", {"--pre-include=absent.h"})}) {
    const Compiled compiled = pool.compile(source).get();
    EXPECT_THAT(compiled.log, HasSubstr("absent.h"));
    EXPECT_TRUE(compiled.inconclusive && !compiled.timed_out);
  }
  EXPECT_EQ(cached(".entry").size(), 0);
}

TEST_F(FailedCompile, ATimeoutAndADeathAreToldApartAndNotKept) {
  const Compiled slow = new_pool(0.2).compile(program(endless)).get();
  EXPECT_TRUE(slow.timed_out) << slow.log;

  start_helper_with("ulimit -c 0; ulimit -S -t 1");
  const Compiled died = new_pool().compile(program(endless)).get();
  EXPECT_THAT(died.log, HasSubstr("the compiler died"));
  EXPECT_TRUE(died.inconclusive && !died.timed_out);
  EXPECT_EQ(cached(".entry").size(), 0);
}

TEST_F(FailedCompile, NoResultOutlivesAChangeOfTheToolkitsHeaders) {
  use_toolkit_without_headers();
  const auto compile = [&] {
    return new_pool().compile(program("#include <sub/a.h>\n__global__ void k(Number) {}")).get();
  };
  EXPECT_TRUE(compile().inconclusive);
  const fs::path header = dir_.write("kit/include/sub/a.h", "using Number = ;");
  EXPECT_TRUE(compile().inconclusive);
  dir_.write("kit/include/sub/a.h", "using Number = char;");
  const Compiled first = compile();
  EXPECT_EQ(first.image.value().kernels.at("k").argument_bytes.at(0), 1);
  EXPECT_EQ(compile().compile_ms, first.compile_ms);

  const auto written = fs::last_write_time(header);
  dir_.write("kit/include/sub/a.h", "using Number = long;");
  fs::last_write_time(header, written);
  EXPECT_EQ(compile().image.value().kernels.at("k").argument_bytes.at(0), 8);
}

TEST_F(FailedCompile, ARememberedCompilerIsForgottenWithAnyChangeOfNvrtcOrItsHeaders) {
  const Program plain = program("__global__ void k() {}");
  const Program including = program("#include <a.h>\n__global__ void k() {}");
  const auto remembered = [&] { return RememberedCompiler(CompileCache(dir_ / "cache", 1 << 24)); };
  const auto compile = [&](const Program& source) {
    CompilePool pool = new_pool();
    remembered().remember(pool.info());
    const std::string cubin = pool.compile(source).get().image.value().cubin;
    EXPECT_EQ(remembered().cached_image(source).value().cubin, cubin);
  };
  compile(plain);
  use_toolkit_without_headers();
  EXPECT_FALSE(remembered().cached_image(plain));

  dir_.write("kit/include/a.h", "");
  compile(plain);
  compile(including);
  dir_.write("kit/include/a.h", "// edited");
  EXPECT_FALSE(remembered().cached_image(including));
  EXPECT_TRUE(remembered().cached_image(plain));

  fs::resize_file(dir_ / "kit/lib/libnvrtc.so", fs::file_size(dir_ / "kit/lib/libnvrtc.so") + 1);
  EXPECT_FALSE(remembered().cached_image(plain));
}

TEST_F(FailedCompile, ADamagedPrecompiledHeaderFailsNothing) {
  start_helper_with("ulimit -c 0");
  CompilePool pool = new_pool();
  ASSERT_TRUE(pool.compile(program(uses_half, {"-DVALUE=1"})).get().image);
  const std::vector<fs::path> precompiled = cached(".pch");
  if (precompiled.empty()) GTEST_SKIP() << "NVRTC " << pool.info().version << " does not precompile headers";
  fs::resize_file(precompiled[0], fs::file_size(precompiled[0]) / 2);
  const Compiled compiled = pool.compile(program(std::string(uses_half) + "\n", {"-DVALUE=1"})).get();
  EXPECT_TRUE(compiled.image) << compiled.log;
}

TEST_F(FailedCompile, NoRoomForAPrecompiledHeaderFailsNothing) {
  start_helper_with("trap '' XFSZ; ulimit -f 100");
  const Compiled compiled = new_pool().compile(program(uses_half, {"-DVALUE=1"})).get();
  EXPECT_TRUE(compiled.image) << compiled.log;
}

TEST(CompilerLog, ALackOfMemoryOrOfNvrtcsBuiltinsIsTheMachines) {
  for (const char* log : {"ptxas info    : 0 bytes gmem\nptxas fatal   : Memory allocation failure\n",
                          "k.cu(3): catastrophic error: out of memory\n",
                          "nvrtc: error: failed to open libnvrtc-builtins.so.13.0.\n"}) {
    EXPECT_TRUE(blames_machine(errors_in(log), {})) << log;
  }
}

}  // namespace
}  // namespace warptune
