#include <gmock/gmock.h>

#include "tests/support/places.hpp"
#include "tuner/cupti/cupti_types.hpp"
#include "tuner/cupti/range_profiler.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#endif

namespace warptune::testing {
namespace {

class MockProfiler : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("WARPTUNE_CUPTI", (build_dir() / "mock-drivers/cupti/libcuda.so.1").c_str(), 1);
  }
  void TearDown() override {
    unsetenv("WARPTUNE_CUPTI");
    unsetenv("MOCK_COUNTERS_FORBIDDEN");
  }
};

TEST_F(MockProfiler, RunsEveryPassAfterItsSetupAndLeavesOutWhatTheGpuLacks) {
  std::string calls;
  const Counters counters =
      RangeProfiler(nullptr, 0).read([&] { calls += 's'; }, [&] { calls += 'r'; }, true);
  EXPECT_EQ(calls, "srsrsr");
  EXPECT_FALSE(counters.contains("tensor_percent"));
  EXPECT_EQ(counters.at("dram_read_bytes"), std::strlen("dram__bytes_read.sum"));
}

TEST_F(MockProfiler, StartsItsPassesOverAfterAJobHasFailed) {
  RangeProfiler profiler(nullptr, 0);
  int runs = 0;
  const auto fail_in_fifth_run = [&] {
    if (++runs == 5) throw Error("the job has failed");
  };
  profiler.read([] {}, fail_in_fifth_run, true);
  EXPECT_THROW(profiler.read([] {}, fail_in_fifth_run, true), Error);
  profiler.read([] {}, fail_in_fifth_run, true);
  EXPECT_EQ(runs, 3 + 2 + 3);
}

TEST_F(MockProfiler, SaysHowToAllowCounters) {
  setenv("MOCK_COUNTERS_FORBIDDEN", "1", 1);
  EXPECT_THAT([] { RangeProfiler(nullptr, 0); },
              ::testing::ThrowsMessage<CountersUnavailable>(
                  ::testing::HasSubstr("NVreg_RestrictProfilingToAdminUsers=0")));
}

TEST(CuptiTypes, HaveTheLayoutsOfTheRealHeaders) {
#if __has_include(<cupti_range_profiler.h>)
#define EXPECT_SAME_PLACE(own, own_field, real, real_field)                                            \
  {                                                                                                    \
    const cupti::own value{};                                                                          \
    EXPECT_EQ(reinterpret_cast<const char*>(&value.own_field) - reinterpret_cast<const char*>(&value), \
              offsetof(real, real_field));                                                             \
  }
  EXPECT_SAME_PLACE(ChipName, name, CUpti_Device_GetChipName_Params, pChipName)
  EXPECT_SAME_PLACE(Availability, image, CUpti_Profiler_GetCounterAvailability_Params,
                    pCounterAvailabilityImage)
  EXPECT_SAME_PLACE(HostInitialize, host, CUpti_Profiler_Host_Initialize_Params, pHostObject)
  EXPECT_SAME_PLACE(Evaluate, values, CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues)
  EXPECT_SAME_PLACE(DataSize, bytes, CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize)
  EXPECT_SAME_PLACE(SetConfig, target_nesting_level, CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel)
  EXPECT_SAME_PLACE(Stop, all_passes_done, CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted)
  EXPECT_SAME_PLACE(CallbackData, kernel, CUpti_CallbackData, symbolName)
  EXPECT_SAME_PLACE(LaunchParameters, extra, cuLaunchKernel_params, extra)
  EXPECT_SAME_PLACE(LaunchExParameters, extra, cuLaunchKernelEx_params, extra)
  EXPECT_SAME_PLACE(KernelActivity, end_ns, CUpti_ActivityKernel9, end)
  EXPECT_SAME_PLACE(KernelActivity, name, CUpti_ActivityKernel9, name)
#else
  GTEST_SKIP() << "needs CUPTI's headers";
#endif
}

}  // namespace
}  // namespace warptune::testing
