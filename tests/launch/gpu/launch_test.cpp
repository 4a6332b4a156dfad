#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <thread>
#include <warptune/launch.hpp>

#include "db/lookup/current_gpu.hpp"
#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"
#include "tuner/driver/driver.hpp"

namespace warptune::testing {
namespace {

class LaunchOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!current_device()) GTEST_SKIP() << "there is no GPU";
    const Driver& driver = driver_.emplace();
    CUcontext context = nullptr;
    driver.check(driver.cuDevicePrimaryCtxRetain(&context, 0), "creating a context");
    driver.check(driver.cuCtxSetCurrent(context), "entering it");
    driver.check(driver.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "creating a stream");
    add(file_, {tuned("1024x1024", {timed(tile(1024, 4), 10), timed(tile(64), 11)}, driver.gpu(0))},
        {scale_spec()});
  }

  void TearDown() override {
    for (const CUdeviceptr address : allocations_) driver_->cuMemFree(address);
  }

  /// Returns a copy on the device, `offset` elements into its allocation.
  float* uploaded(const std::vector<float>& values, std::size_t offset = 0) {
    CUdeviceptr& address = allocations_.emplace_back();
    driver_->check(driver_->cuMemAlloc(&address, 4 * (values.size() + offset)), "allocating");
    driver_->check(
        driver_->cuMemcpyHtoDAsync(address + 4 * offset, values.data(), 4 * values.size(), stream_),
        "uploading");
    return reinterpret_cast<float*>(address) + offset;  // NOLINT(performance-no-int-to-ptr)
  }

  std::vector<float> downloaded(const float* array, std::size_t count) {
    std::vector<float> values(count);
    driver_->check(
        driver_->cuMemcpyDtoHAsync(values.data(), reinterpret_cast<CUdeviceptr>(array), 4 * count, stream_),
        "downloading");
    driver_->check(driver_->cuStreamSynchronize(stream_), "running");
    return values;
  }

  static std::vector<float> counting(std::int64_t count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 1.0F);
    return values;
  }

  Launcher launcher(const char* kernel, const char* where = nullptr) const {
    Request request(kernel);
    request.where = where;
    return Launcher(request, file_.c_str());
  }

  void expect_transposed(Launcher& transpose, std::int64_t rows, std::int64_t cols, std::size_t offset) {
    const std::vector<float> input = counting(rows * cols);
    std::vector<float> expected(input.size());
    float* out = uploaded(expected, offset);
    for (std::int64_t i = 0; i < rows * cols; ++i) expected[i % cols * rows + i / cols] = input[i];
    transpose.launch({rows, cols}, {{"out", out}, {"in", uploaded(input, offset)}}, stream_);
    EXPECT_TRUE(downloaded(out, input.size()) == expected) << transpose.answer_json();
  }

  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "a.db";
  std::optional<Driver> driver_;
  CUstream stream_ = nullptr;
  std::vector<CUdeviceptr> allocations_;
};

TEST_F(LaunchOnGpu, LookupNamesTheGpuAsTheTunerDoes) {
  const Gpu named = gpu_of_device(0);
  const Gpu tuned_on = driver_->gpu(0);
  EXPECT_EQ(named, tuned_on);
  EXPECT_EQ(std::pair(named.shared_bytes, named.l2_bytes),
            std::pair(tuned_on.shared_bytes, tuned_on.l2_bytes));
  EXPECT_THAT(driver_->version(), ::testing::StartsWith(installed_driver_version()));
}

TEST_F(LaunchOnGpu, AUsersKernelRunsWithItsScalarAndMoreThan48KibOfSharedMemory) {
  std::vector<float> values = counting(1 << 20);
  const float* in = uploaded(values);
  float* out = uploaded(values);
  Launcher scale = launcher("scale");
  scale.launch({1024, 1024}, {{"out", out}, {"in", in}, {"factor", -4}}, stream_);
  for (float& value : values) value *= -4;
  EXPECT_TRUE(downloaded(out, values.size()) == values);
  EXPECT_THAT(scale.answer_json(), ::testing::HasSubstr(R"("match":"exact")"));
}

TEST_F(LaunchOnGpu, TransposesChangingSizesAndMisalignedArrays) {
  Launcher transpose = launcher("transpose");
  expect_transposed(transpose, 1024, 512, 0);
  expect_transposed(transpose, 333, 77, 1);
  expect_transposed(transpose, 1, 1, 0);
}

TEST_F(LaunchOnGpu, TransposesThroughTensorMaps) {
  if (driver_->gpu(0).arch < 90) GTEST_SKIP() << "bulk tensor copies need sm_90";
  Launcher transpose = launcher("transpose", "VARIANT=bulk");
  for (int time = 0; time < 2; ++time) expect_transposed(transpose, 512, 1024, 0);
}

TEST_F(LaunchOnGpu, SeveralStepsThroughItsOwnScratchEqualSingleSteps) {
  constexpr std::int64_t side = 100;
  std::vector<float> start = counting(side * side);
  for (float& value : start) value = static_cast<float>(static_cast<int>(value) % 7);
  Launcher diffusion = launcher("diffusion");
  float* stepped = uploaded(start);
  float* other = uploaded(start);
  for (std::int64_t steps = 1; steps <= 4; ++steps) {
    diffusion.launch({side, side, 1}, {{"out", other}, {"in", stepped}}, stream_);
    std::swap(stepped, other);
    float* at_once = uploaded(start);
    diffusion.launch({side, side, steps}, {{"out", at_once}, {"in", uploaded(start)}}, stream_);
    EXPECT_TRUE(downloaded(at_once, start.size()) == downloaded(stepped, start.size())) << steps;
  }
  EXPECT_FALSE(downloaded(stepped, start.size()) == start);
}

constexpr const char* weigh_source = R"(
__constant__ float weight[1];
extern "C" __global__ void weigh(float* partial, const float* in) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  for (const long long start = clock64(); clock64() - start < 200000;) {}
  partial[i] = in[i] * *(const volatile float*)weight;
}
extern "C" __global__ void publish(float* out, const float* partial) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  for (const long long start = clock64(); clock64() - start < 200000;) {}
  out[i] = partial[i];
})";

constexpr const char* weigh_rules = R"json({
  "source": "weigh.cu", "dimensions": {"n": 32}, "parameters": {"UNUSED": [1]},
  "arguments": [
    {"name": "out", "role": "output", "type": "f32", "count": "n"},
    {"name": "in", "role": "input", "type": "f32", "count": "n"},
    {"name": "partial", "role": "scratch", "type": "f32", "count": "n"},
    {"name": "weight", "role": "input", "type": "f32", "count": 1, "symbol": "weight"}],
  "launches": [{"kernel": "weigh", "grid": "ceil_div(n, 32)", "block": 32, "arguments": ["partial", "in"]},
               {"kernel": "publish", "grid": "ceil_div(n, 32)", "block": 32, "arguments": ["out", "partial"]}]
})json";

/// Launches a slow job with a symbol and a scratch array, so that launches which share either go wrong.
class StreamsOnGpu : public LaunchOnGpu {
 protected:
  struct Call {
    std::int64_t n;
    float factor;
    float *out, *in, *weight;
  };

  void SetUp() override {
    LaunchOnGpu::SetUp();
    if (IsSkipped()) return;
    dir_.write("weigh.cu", weigh_source);
    weigh_ = launcher(dir_.write("weigh.json", weigh_rules).c_str());
  }

  Call prepared(std::int64_t n, float factor) {
    const Call call{n, factor, uploaded(std::vector<float>(n)), uploaded(counting(n)), uploaded({factor})};
    driver_->check(driver_->cuStreamSynchronize(stream_), "uploading");
    return call;
  }

  void launch(const Call& call, CUstream stream) {
    weigh_->launch({call.n}, {{"out", call.out}, {"in", call.in}, {"weight", call.weight}}, stream);
  }

  CUstream new_stream() {
    CUstream stream = nullptr;
    driver_->check(driver_->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
    return stream;
  }

  CUgraphExec captured(const std::function<void()>& work) {
    driver_->check(driver_->cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL), "capturing");
    work();
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    driver_->check(driver_->cuStreamEndCapture(stream_, &graph), "ending the capture");
    driver_->check(driver_->cuGraphInstantiateWithFlags(&executable, graph, 0), "instantiating");
    driver_->cuGraphDestroy(graph);
    return executable;
  }

  bool is_right(const Call& call) {
    std::vector<float> expected = counting(call.n);
    for (float& value : expected) value *= call.factor;
    return downloaded(call.out, call.n) == expected;
  }

  void expect_right(const std::vector<Call>& calls) {
    driver_->check(driver_->cuCtxSynchronize(), "running");
    for (const Call& call : calls) EXPECT_TRUE(is_right(call)) << call.factor;
  }

  std::optional<Launcher> weigh_;
};

TEST_F(StreamsOnGpu, OverlappingStreamsAndThreadsKeepTheirOwnSymbolsAndScratch) {
  const std::vector<Call> calls{prepared(64, 2), prepared(64, 3), prepared(64, 4), prepared(64, 5)};
  CUstream other = new_stream();
  // The second round overlaps, because it has nothing left to load or allocate.
  for (int round = 0; round < 2; ++round) {
    launch(calls[0], stream_);
    launch(calls[1], other);
    launch(calls[2], CU_STREAM_PER_THREAD);
  }
  std::thread([&] {
    launch(calls[3], CU_STREAM_PER_THREAD);
    EXPECT_EQ(warptune_stream_synchronize(CU_STREAM_PER_THREAD, 0), WARPTUNE_OK);
  }).join();
  expect_right(calls);
}

TEST_F(StreamsOnGpu, FirstLaunchesAreCapturedAndTheirGraphsRunBesideLaterLaunches) {
  const std::vector<Call> calls{prepared(32, 2), prepared(4096, 3), prepared(4096, 4), prepared(8192, 5)};
  CUgraphExec growing = captured([&] {
    launch(calls[0], stream_);
    launch(calls[1], stream_);
  });
  CUgraphExec second = captured([&] { launch(calls[2], stream_); });
  EXPECT_FALSE(is_right(calls[0]));
  launch(calls[3], stream_);
  for (CUgraphExec graph : {growing, second})
    driver_->check(driver_->cuGraphLaunch(graph, new_stream()), "launching a graph");
  launch(calls[3], stream_);
  expect_right(calls);
  for (CUgraphExec graph : {growing, second}) driver_->cuGraphExecDestroy(graph);
}

TEST_F(StreamsOnGpu, ACaptureSurvivesQuestionsAndLaunchesOnOtherStreams) {
  const std::vector<Call> calls{prepared(32, 2), prepared(32, 3), prepared(4096, 4)};
  CUstream other = new_stream();
  int capturing = 0;
  CUgraphExec graph = captured([&] {
    EXPECT_EQ(warptune_stream_is_capturing(stream_, &capturing), WARPTUNE_OK);
    EXPECT_EQ(warptune_stream_synchronize(stream_, 0), WARPTUNE_INVALID_ARGUMENT);
    EXPECT_EQ(warptune_stream_wait(stream_, other, 0), WARPTUNE_OK);
    weigh_->set_device(0);
    launch(calls[0], stream_);
    launch(calls[1], other);
    launch(calls[2], other);
  });
  EXPECT_EQ(capturing, 1);
  driver_->check(driver_->cuGraphLaunch(graph, stream_), "launching a graph");
  expect_right(calls);
  driver_->cuGraphExecDestroy(graph);
}

TEST_F(StreamsOnGpu, AStreamWaitsForAProducerAndAnArrayTellsItsGpu) {
  const Call call = prepared(64, 2);
  CUstream producer = new_stream();
  launch(call, producer);
  ASSERT_EQ(warptune_stream_wait(stream_, producer, 0), WARPTUNE_OK);
  EXPECT_TRUE(is_right(call));

  int device = 7;
  EXPECT_EQ(warptune_array_device(call.out, &device), WARPTUNE_OK);
  EXPECT_EQ(device, 0);
  EXPECT_EQ(warptune_array_device(&device, &device), WARPTUNE_OK);
  EXPECT_EQ(device, WARPTUNE_ANY_DEVICE);
}

}  // namespace
}  // namespace warptune::testing
