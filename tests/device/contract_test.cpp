// Tests what the worker relies on, on every kind of device.

#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "tests/cpu_device/cpu_device.hpp"
#include "tests/device/opened_device.hpp"
#include "tests/support/places.hpp"
#include "tuner/worker/cuda_device.hpp"

namespace warptune::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Kind = DeviceError::Kind;

Program contract_program() {
  return {.source = "contract.cu",
          .files = {{"contract.cu", contents_of(source_dir() / "tests/device/contract.cu")}},
          .macros = {{"FIRST", "10"}},
          .kernels = {"number_threads", "outer::mix_scalars<double, 2>", "reverse_static",
                      "reverse_dynamic<unsigned>", "count_votes", "use_warps", "use_atomics",
                      "use_intrinsics", "copy_vectors", "use_symbols", "bounded<32>", "wait_cycles", "trap"},
          .symbols = {"weights", "outer::calls"}};
}

std::unique_ptr<Platform> platform_named(const std::string& name) {
  if (name == "cuda") return make_cuda_platform();
  return make_cpu_platform({.order = name == "cpu_forward" ? ThreadOrder::Forward : ThreadOrder::Reverse});
}

class DeviceContract : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    auto platform = platform_named(GetParam());
    try {
      platform->devices();
    } catch (const Error& error) {
      GTEST_SKIP() << "needs a GPU: " << error.what();
    }
    on = std::make_unique<OpenedDevice>(std::move(platform), contract_program());
  }

  std::unique_ptr<OpenedDevice> on;
};

INSTANTIATE_TEST_SUITE_P(On, DeviceContract, ::testing::Values("cpu_forward", "cpu_reverse", "cuda"),
                         [](const auto& test) { return test.param; });

// This keeps the kernels of the GPU tests compiling on machines that have no GPU.
TEST(DeviceContractKernels, CompileForAGpu) {
  EXPECT_FALSE(compiled_for(90, contract_program()).cubin.empty());
}

TEST_P(DeviceContract, DescribesItself) {
  EXPECT_FALSE(on->info.gpu.name.empty());
  EXPECT_FALSE(on->info.uuid.empty());
  EXPECT_FALSE(on->info.driver.empty());
  EXPECT_GE(on->info.gpu.arch, 50);
  EXPECT_GT(on->info.gpu.sm_count, 0);
  EXPECT_GE(on->info.gpu.shared_bytes, 48 * 1024);
  EXPECT_GE(on->info.memory_bytes, on->device->free_bytes());
  EXPECT_EQ(on->info.origin == Origin::Emulated, GetParam() != "cuda");
  EXPECT_THROW(on->platform->open(1000), Error);
}

TEST_P(DeviceContract, MemoryIsAlignedCountedAndGivenBack) {
  constexpr std::int64_t bytes = 32 << 20;
  const std::int64_t before = on->device->free_bytes();
  const DevicePointer memory = on->device->allocate(bytes);
  EXPECT_EQ(memory % 256, 0);
  EXPECT_LE(on->device->free_bytes(), before - bytes);
  on->device->release(memory);
  EXPECT_GT(on->device->free_bytes(), before - bytes);
}

TEST_P(DeviceContract, RunningOutOfMemoryLeavesItUsable) {
  EXPECT_TRUE(fails_with(Kind::OutOfMemory, [&] { on->device->allocate(2 * on->info.memory_bytes); }));
  EXPECT_THAT(on->get(on->put<unsigned>({7}), 1), ElementsAre(7));
}

TEST_P(DeviceContract, SetsAndCopiesInOrder) {
  const DevicePointer a = on->put<unsigned>({1, 2, 3, 4}), b = on->zeros(4);
  on->device->set(a + 4, 0x11, 4);
  on->device->copy(b, a, 12);
  on->device->set(a, 0, 16);
  EXPECT_THAT(on->get(b, 4), ElementsAre(1, 0x11111111, 3, 0));
}

TEST_P(DeviceContract, KernelsReachMappedMemoryAtTheHostsAddress) {
  auto* words = static_cast<unsigned*>(on->device->allocate_mapped(12));
  on->launch("number_threads", row(1, 2), words);
  on->device->synchronize();
  EXPECT_THAT(std::vector(words, words + 3), ElementsAre(10, 11, 0));
}

TEST_P(DeviceContract, EveryThreadOfAThreeDimensionalGridRuns) {
  std::vector<unsigned> expected(std::size_t{2} * 3 * 4 * 5 * 3 * 7);
  std::iota(expected.begin(), expected.end(), 10);
  const DevicePointer out = on->zeros(expected.size());
  on->launch("number_threads", {{2, 3, 4}, {5, 3, 7}}, out);
  EXPECT_EQ(on->get(out, expected.size()), expected);
}

TEST_P(DeviceContract, TemplatesTakeScalarsOfMixedSizes) {
  const DevicePointer out = on->zeros(2);
  on->launch("outer::mix_scalars<double, 2>", {}, out, char{1}, 0.25, short{-300}, 1LL << 40);
  EXPECT_THAT(on->get<double>(out, 1), ElementsAre(2 * (1.25 - 300 + 0x1p40)));
}

TEST_P(DeviceContract, BarriersOrderStaticSharedMemory) {
  const DevicePointer out = on->zeros(288);
  on->launch("reverse_static", row(3, 96), out);
  const auto got = on->get(out, 288);
  for (unsigned i = 0; i < 288; ++i) ASSERT_EQ(got[i], i / 96 * 96 + 95 - i % 96) << i;
}

TEST_P(DeviceContract, DynamicSharedMemoryGoesPast48KiB) {
  constexpr int count = 15000;
  const DevicePointer out = on->zeros(count);
  on->launch("reverse_dynamic<unsigned>", row(1, 1024, 4L * count), out, count);
  const auto got = on->get(out, count);
  for (unsigned i = 0; i < count; ++i) ASSERT_EQ(got[i], count - 1 - i) << i;
}

TEST_P(DeviceContract, BarriersCountVotes) {
  const DevicePointer out = on->zeros(70);
  on->launch("count_votes", row(2, 70), out);
  EXPECT_THAT(on->get(out, 70), Each(2401));
}

TEST_P(DeviceContract, WarpsShuffleAndVote) {
  const DevicePointer out = on->zeros(512);
  on->launch("use_warps", row(1, 64), out);
  for (unsigned id = 0; id < 64; ++id) {
    const unsigned lane = id % 32, first = id - lane;
    ASSERT_THAT(on->get(out + 32UL * id, 8),
                ElementsAre(id / 8 * 8 + 3, id % 16 < 2 ? id : id - 2, lane > 26 ? id : id + 5, id ^ 17,
                            0x11111111, id < 32 ? 2 : 1, first + (lane < 16 ? 1 : 30), id ^ 1))
        << id;
  }
}

TEST_P(DeviceContract, AtomicsWorkOn64Bits) {
  const DevicePointer out = on->put<std::uint64_t>({0, ~0UL, 0, 0, 0, 0});
  on->launch("use_atomics", row(4, 25), out);
  EXPECT_THAT(on->get<std::uint64_t>(out, 6), ElementsAre(4950UL << 32, 7UL << 32, 99UL << 32, 31, 9, 1));
}

TEST_P(DeviceContract, IntrinsicsGiveTheDocumentedValues) {
  const DevicePointer out = on->zeros(14);
  on->launch("use_intrinsics", {}, out, 0U);
  EXPECT_THAT(on->get(out, 14), ElementsAre(0x00552277, 0x66554433, 0x33221100, 0x44332211, 0x77665544, 3, 5,
                                            32, 2, 8, 9, 0x80000000, std::bit_cast<unsigned>(3.0F), 3));
}

TEST_P(DeviceContract, VectorsLoadAndStoreWithHints) {
  const DevicePointer out = on->zeros(8);
  on->launch("copy_vectors", {}, out, on->put<unsigned>({1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_THAT(on->get(out, 8), ElementsAre(4, 3, 2, 1, 5, 6, 7, 8));
}

TEST_P(DeviceContract, SymbolsAreWritableAndBelongToOneModule) {
  const auto [address, bytes] = on->module->symbol("weights");
  ASSERT_EQ(bytes, 12);
  on->device->copy(address, on->put<unsigned>({100, 3, 10}), bytes);
  const DevicePointer out = on->zeros(1);
  on->launch("use_symbols", {}, out);
  EXPECT_THAT(on->get(out, 1), ElementsAre(135));
  EXPECT_THAT(on->get(on->module->symbol("outer::calls").first, 1), ElementsAre(6));
  const auto second = on->device->load(on->image);
  EXPECT_THAT(on->get(second->symbol("outer::calls").first, 1), ElementsAre(5));
}

TEST_P(DeviceContract, IllegalLaunchesAreRefusedAndLeaveItUsable) {
  const DevicePointer out = on->zeros(1);
  const std::vector<OpenedDevice::Geometry> illegal{row(0, 1),
                                                    row(1, 1025),
                                                    {.grid = {1, 65536, 1}},
                                                    {.block = {1, 1, 65}},
                                                    row(1, 1, on->info.gpu.shared_bytes + 1),
                                                    row(1, 65)};
  for (const auto& geometry : illegal) {
    EXPECT_TRUE(fails_with(Kind::Refused, [&] { on->launch("bounded<32>", geometry, out); }))
        << &geometry - illegal.data();
  }
  EXPECT_THAT(on->get(out, 1), ElementsAre(0));
  on->launch("bounded<32>", row(2, 64), out);
  EXPECT_THAT(on->get(out, 1), ElementsAre(64));
}

TEST_P(DeviceContract, EventsTimeTheWorkBetweenThem) {
  on->time_us("wait_cycles", {}, 1LL);
  // These bounds hold at any clock rate between 0.2 and 4 GHz.
  const double time_us = on->time_us("wait_cycles", {}, 2'000'000LL);
  EXPECT_GT(time_us, 500);
  EXPECT_LT(time_us, 10'000);
}

TEST_P(DeviceContract, ATrapRuinsTheDevice) {
  // On a GPU a fault ruins the whole process, so this runs in a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto trap_and_exit = [&] {
    const bool surfaced = fails_with(Kind::Fault, [&] { on->time_us("trap", {}); });
    _exit(surfaced && fails_with(Kind::Fault, [&] { on->device->synchronize(); }) ? 0 : 1);
  };
  EXPECT_EXIT(trap_and_exit(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace warptune::testing
