#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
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

}  // namespace
}  // namespace warptune::testing
