#include "tuner/worker/request_handler.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "tests/cpu_device/cpu_device.hpp"

namespace warptune {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::HasSubstr;

// Each kernel should store in[i] + 1 in out[i], for 64 elements.
constexpr std::string_view increment_source = R"(
struct Table { int entries[1000]; };
__global__ void right(int* in, int* out, int sleep_ns) {
  __nanosleep(sleep_ns);
  out[threadIdx.x] = in[threadIdx.x] + 1;
}
__global__ void also_stores(int* in, int* out, int index) {
  out[threadIdx.x] = in[threadIdx.x] + 1;
  __syncthreads();
  out[index] = -5;
}
__global__ void changes_input(int* in, int* out, int) { out[threadIdx.x] = ++in[threadIdx.x]; }
__global__ void sleeps_by_address(int* in, int*, int) {
  __nanosleep(in[63] == 63 ? 10000 + (unsigned long long)in / 4096 % 1000000 * 100 : 0);
}
__global__ void does_nothing(int*, int*, int) {}
__global__ void from_table(int*, int* out, Table table) { out[threadIdx.x] = table.entries[936 + threadIdx.x]; }
)";

class Requests : public ::testing::Test {
 protected:
  template <class Argument = int>
  static Candidate candidate(const std::string& kernel, const Argument& argument = 0) {
    const Program program{.source = "k.cu",
                          .files = {{"k.cu", std::string(increment_source)}},
                          .kernels = {"right", "also_stores", "changes_input", "does_nothing",
                                      "sleeps_by_address", "from_table"}};
    const std::string bytes(reinterpret_cast<const char*>(&argument), sizeof argument);
    const Step step{.kernel = kernel,
                    .block = {64, 1, 1},
                    .operands = {std::size_t{0}, std::size_t{1}, ScalarOperand{bytes}}};
    return {
        {.source = program},
        {.buffers = {{"in", Role::Input, ElementType::I32, 64}, {"out", Role::Output, ElementType::I32, 64}},
         .timed = {step}}};
  }

  void SetUp() override { start({.noise = 0}); }

  void start(const testing::CpuSettings& settings) {
    const auto platform = testing::make_cpu_platform(settings);
    handler_.emplace(platform->open(0), platform->devices()[0].gpu, [this](Heartbeat) { ++heartbeats_; });
    handler_->answer(request::Calibrate{{.source = worker_kernels_program(75)}});
    free_when_empty_ = handler_->answer(request::FreeBytes{});
    prepare(candidate("right"));
  }

  void prepare(const Candidate& reference) {
    const WorkloadPlan plan{.buffers = reference.job.buffers,
                            .rules = {{.fill = Fill::Kind::Index, .fill_source = "i"}, {}},
                            .reference = reference};
    handler_->answer(request::Prepare{WorkloadId::Tuned, plan});
  }

  std::string error_in(const Candidate& tried) { return handler_->answer(request::Verify{tried}).wrong; }

  std::optional<RequestHandler> handler_;
  std::int64_t free_when_empty_ = 0;
  int heartbeats_ = 0;
};

TEST_F(Requests, ARightCandidateIsTimedWithHeartbeats) {
  heartbeats_ = 0;
  const Measurement measurement = handler_->answer(request::Measure{candidate("right", 50'000)});
  EXPECT_EQ(measurement.wrong, "");
  EXPECT_NEAR(measurement.timing.median_us, 51, 0.5);
  EXPECT_EQ(measurement.timing.samples, 7);
  EXPECT_GE(heartbeats_, 7);
}

TEST_F(Requests, AWrongCandidateIsNotTimed) {
  const Measurement measurement = handler_->answer(request::Measure{candidate("also_stores", 9)});
  EXPECT_EQ(measurement.wrong, "got 1 of the 64 elements of 'out' wrong: [9] is -5, not 10");
  EXPECT_EQ(measurement.timing.samples, 0);
}

TEST_F(Requests, AnEarlierRightOutputDoesNotLetAnIdleKernelPass) {
  EXPECT_EQ(error_in(candidate("right")), "");
  EXPECT_THAT(error_in(candidate("does_nothing")), HasSubstr("got 64 of the 64 elements"));
}

TEST_F(Requests, StrayWritesAreNamedAndDoNotAffectTheNextCandidate) {
  EXPECT_EQ(error_in(candidate("also_stores", 64)), "wrote past the end of 'out'");
  EXPECT_EQ(error_in(candidate("also_stores", -1)), "wrote before the start of 'out'");
  EXPECT_EQ(error_in(candidate("changes_input")),
            "wrote into the input 'in'. If that is meant, give it the role inout");
  EXPECT_EQ(error_in(candidate("right")), "");
}

TEST_F(Requests, AReferenceThatWritesOutOfBoundsIsTheSpecsFault) {
  EXPECT_THAT([&] { prepare(candidate("also_stores", 64)); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("it wrote past the end of 'out'")));
}

TEST_F(Requests, ALargeArgumentReachesTheKernelWhole) {
  std::array<int, 1000> table{};
  std::iota(table.end() - 64, table.end(), 1);
  EXPECT_EQ(error_in(candidate("from_table", table)), "");
  table.back() = 0;
  EXPECT_THAT(error_in(candidate("from_table", table)), HasSubstr("[63] is 0, not 64"));
}

TEST_F(Requests, SamplesGoToTheirOwnCandidatesAlthoughTheRoundsAreShuffled) {
  const auto samples_us = handler_->answer(
      request::Sample{{candidate("right", 30'000), candidate("right", 10'000)}, CacheMode::Warm, 9});
  ASSERT_THAT(samples_us, ::testing::ElementsAre(::testing::SizeIs(9), ::testing::SizeIs(9)));
  EXPECT_THAT(samples_us[0], Each(DoubleNear(31, 0.5)));
  EXPECT_THAT(samples_us[1], Each(DoubleNear(11, 0.5)));
}

TEST_F(Requests, EachRoundOfSmallArraysHasOtherAddressesWithTheSameInputs) {
  const auto samples_us =
      handler_->answer(request::Sample{{candidate("sleeps_by_address")}, CacheMode::Cold, 50});
  EXPECT_THAT(std::set(samples_us[0].begin(), samples_us[0].end()),
              ::testing::AllOf(::testing::SizeIs(50), Each(::testing::Gt(10))));
}

TEST_F(Requests, AskingForFreeBytesOrConditionsChangesNothing) {
  start({.conditions = {.throttled = true}});
  const std::int64_t free = handler_->answer(request::FreeBytes{});
  EXPECT_LT(free, free_when_empty_);
  EXPECT_TRUE(handler_->answer(request::Conditions{}).throttled);
  EXPECT_TRUE(handler_->answer(request::Conditions{}).throttled);
  EXPECT_EQ(handler_->answer(request::FreeBytes{}), free);
  EXPECT_EQ(error_in(candidate("right")), "");
}

TEST_F(Requests, ReleasingFreesTheWorkloadsAndTheirCopies) {
  handler_->answer(request::Sample{{candidate("right")}, CacheMode::Cold, 1});
  handler_->answer(request::ReleaseWorkloads{});
  EXPECT_EQ(handler_->answer(request::FreeBytes{}), free_when_empty_);
  EXPECT_THROW(error_in(candidate("right")), std::logic_error);
}

TEST_F(Requests, ARefusedLaunchLeavesTheDeviceUsable) {
  Candidate too_wide = candidate("right");
  too_wide.job.timed[0].block = {2048, 1, 1};
  EXPECT_THROW(error_in(too_wide), DeviceError);
  EXPECT_TRUE(handler_->device_is_usable());
  EXPECT_EQ(error_in(candidate("right")), "");
}

TEST_F(Requests, EnergyNeedsACounter) {
  EXPECT_THROW(handler_->answer(request::Conditions{.need_energy = true}), Error);
  start({.noise = 0, .watts = 100});
  // The kernel sleeps for 10 ms, at a tenth of the power.
  EXPECT_NEAR(handler_->answer(request::Energy{candidate("right", 10'000'000)}), 0.1, 0.01);
}

TEST_F(Requests, ATimerThatGivesOnlyZerosIsAnError) {
  start({.stuck_timer_us = 0});
  EXPECT_THAT([&] { handler_->answer(request::Measure{candidate("right")}); },
              ::testing::ThrowsMessage<Error>(HasSubstr("no times above zero")));
}

}  // namespace
}  // namespace warptune
