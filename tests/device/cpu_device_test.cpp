// Tests which mistakes in a kernel the CPU device catches, and its virtual clock.

#include "tests/cpu_device/cpu_device.hpp"

#include <gmock/gmock.h>

#include "tests/device/opened_device.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;

OpenedDevice open_cpu(const CpuSettings& settings = {}) {
  return {make_cpu_platform(settings),
          {.source = "mistakes.cu",
           .files = {{"mistakes.cu", contents_of(source_dir() / "tests/device/mistakes.cu")}},
           .kernels = {"read_neighbour_unsynchronized", "overrun_static_shared", "overrun_dynamic_shared",
                       "load_vector", "split_barrier", "leave_early", "sleep_ns"}}};
}

bool race_shows(ThreadOrder order, int offset) {
  OpenedDevice on = open_cpu({.order = order});
  const DevicePointer out = on.zeros(128);
  // What the first launch leaves in shared memory must not hide the race from the second.
  on.launch("read_neighbour_unsynchronized", row(2, 64), out, offset);
  on.launch("read_neighbour_unsynchronized", row(2, 64), out, offset);
  return on.get(out, 128) != std::vector<unsigned>(128, 1);
}

std::string fault_of(const std::string& kernel, int argument) {
  OpenedDevice on = open_cpu();
  const auto error = error_of([&] { on.launch(kernel, row(1, 32, 16), on.zeros(12), argument); });
  if (!error) return "";
  EXPECT_EQ(error->kind(), DeviceError::Kind::Fault);
  return error->what();
}

TEST(CpuDevice, AMissingBarrierShowsInOneOrderAndAlwaysInTheMixedOne) {
  EXPECT_TRUE(race_shows(ThreadOrder::Forward, 1));
  EXPECT_FALSE(race_shows(ThreadOrder::Forward, -1));
  EXPECT_TRUE(race_shows(ThreadOrder::Reverse, -1));
  EXPECT_FALSE(race_shows(ThreadOrder::Reverse, 1));
  EXPECT_TRUE(race_shows(ThreadOrder::Mixed, 1));
  EXPECT_TRUE(race_shows(ThreadOrder::Mixed, -1));
}

TEST(CpuDevice, OverrunsOfSharedMemoryAreFaults) {
  EXPECT_EQ(fault_of("overrun_static_shared", 7), "");
  EXPECT_EQ(fault_of("overrun_static_shared", 8), "an index is out of bounds at mistakes.cu:13");
  EXPECT_EQ(fault_of("overrun_dynamic_shared", 3), "");
  EXPECT_THAT(fault_of("overrun_dynamic_shared", 4), HasSubstr("past its dynamic shared memory"));
}

TEST(CpuDevice, AMisalignedVectorIsAFault) {
  EXPECT_EQ(fault_of("load_vector", 4), "");
  EXPECT_THAT(fault_of("load_vector", 2), HasSubstr("misaligned at mistakes.cu:23"));
}

TEST(CpuDevice, ADeadlockIsAFault) {
  EXPECT_EQ(fault_of("split_barrier", 32), "");
  EXPECT_THAT(fault_of("split_barrier", 5), HasSubstr("wait for each other"));
}

TEST(CpuDevice, NothingWaitsForThreadsThatHaveEnded) {
  OpenedDevice on = open_cpu();
  const DevicePointer out = on.zeros(1);
  on.launch("leave_early", row(2, 64), out);
  EXPECT_EQ(on.get(out, 1).front(), 64 * 16);
}

TEST(CpuDevice, RefusesWhatOnlyAGpuCanRun) {
  const auto error = error_of([] {
    OpenedDevice(make_cpu_platform({}),
                 {.source = "k.cu", .files = {{"k.cu", "\n__global__ void k() { __pipeline_commit(); }"}}});
  });
  ASSERT_TRUE(error);
  EXPECT_EQ(error->kind(), DeviceError::Kind::Refused);
  EXPECT_THAT(error->what(), HasSubstr("k.cu:2"));
}

TEST(CpuDevice, TheClockCountsThreadsAndTheLongestSleep) {
  OpenedDevice on = open_cpu({.noise = 0});
  EXPECT_NEAR(on.time_us("sleep_ns", row(1, 1), 0U), 1.001, 1e-9);
  EXPECT_NEAR(on.time_us("sleep_ns", row(5, 100), 40'000U), 41.5, 1e-9);
}

TEST(CpuDevice, NoiseIsBoundedAndFollowsTheSeed) {
  const auto time_with = [](std::uint64_t seed) {
    return open_cpu({.noise = 0.1, .seed = seed}).time_us("sleep_ns", {}, 99'000U);
  };
  EXPECT_EQ(time_with(1), time_with(1));
  EXPECT_NE(time_with(1), time_with(2));
  EXPECT_NEAR(time_with(3), 100, 10.01);
}

}  // namespace
}  // namespace warptune::testing
