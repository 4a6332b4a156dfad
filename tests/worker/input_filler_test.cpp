#include "tuner/worker/input_filler.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/cpu_device/cpu_device.hpp"
#include "tests/support/places.hpp"
#include "tuner/worker/device_memory.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;

class Filling : public ::testing::Test {
 protected:
  using enum ElementType;
  using Kind = Fill::Kind;

  template <class Element>
  std::vector<Element> filled(ElementType type, std::int64_t count, const ArrayRules& rules,
                              std::uint64_t seed = 1) {
    const Buffer buffer{.name = "x", .type = type, .count = count};
    const DeviceMemory memory(*device_, buffer.bytes());
    InputFiller(buffer, rules, parse_bindings("n=10"), seed)
        .fill(*device_, kernels_, {memory.address(), type, count});
    std::vector<Element> elements(count);
    device_->download(elements.data(), memory.address(), buffer.bytes());
    return elements;
  }

  std::unique_ptr<Platform> platform_ = testing::make_cpu_platform({});
  std::unique_ptr<Device> device_ = platform_->open(0);
  WorkerKernels kernels_{*device_, platform_->devices()[0].gpu, Image{.source = worker_kernels_program(75)}};
};

TEST_F(Filling, RandomFloatsCoverTheirRangeAndFollowTheSeed) {
  const ArrayRules rules{Kind::Random, 2.0, 3.0};
  const std::vector<float> values = filled<float>(F32, 1000, rules);
  EXPECT_THAT(std::ranges::min(values), ::testing::AllOf(::testing::Ge(2), ::testing::Lt(2.05)));
  EXPECT_THAT(std::ranges::max(values), ::testing::AllOf(::testing::Gt(2.95), ::testing::Le(3)));
  EXPECT_EQ(filled<float>(F32, 1000, rules), values);
  EXPECT_NE(filled<float>(F32, 1000, rules, 2), values);
}

TEST_F(Filling, RandomIntegersIncludeTheLowEndAndExcludeTheHighEnd) {
  const auto values = filled<std::int16_t>(I16, 1000, {Kind::Random, std::int64_t{-2}, std::int64_t{3}});
  EXPECT_THAT(std::set(values.begin(), values.end()), ElementsAre(-2, -1, 0, 1, 2));
}

TEST_F(Filling, ANormalFillHasItsMeanDeviationAndTails) {
  const std::vector<double> values =
      filled<double>(F64, 20'000, {.fill = Kind::Normal, .mean = 5, .deviation = 2});
  const auto share_within = [&](double low, double high) {
    return static_cast<double>(std::ranges::count_if(values, [&](double x) { return low < x && x < high; })) /
           20'000;
  };
  EXPECT_NEAR(share_within(-100, 5), 0.5, 0.01);
  EXPECT_NEAR(share_within(3, 7), 0.683, 0.01);
  EXPECT_NEAR(share_within(-1, 11), 0.9973, 0.0015);
  EXPECT_THROW(filled<int>(I32, 4, {Kind::Normal}), InputError);
  EXPECT_THROW(filled<std::uint16_t>(F16, 4, {.fill = Kind::Normal, .deviation = 20'000}), InputError);
}

TEST_F(Filling, AConstantFillsEveryElement) {
  EXPECT_THAT(filled<double>(F64, 3, {Kind::Constant, 1.5}), ElementsAre(1.5, 1.5, 1.5));
}

TEST_F(Filling, APermutationHasEachIndexOnce) {
  std::vector<int> indices(777);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<int> values = filled<int>(I32, 777, {Kind::Permutation});
  EXPECT_NE(values, indices);
  std::ranges::sort(values);
  EXPECT_EQ(values, indices);
}

TEST_F(Filling, AnIndexFillSeesTheIndexAndTheProblem) {
  EXPECT_THAT(filled<int>(I32, 3, {.fill = Kind::Index, .fill_source = "i * n + 1"}), ElementsAre(1, 11, 21));
}

TEST_F(Filling, AFileFillHasTheFilesElements) {
  const testing::ScratchDir dir;
  EXPECT_THAT(filled<char>(U8, 3, {.fill = Kind::File, .fill_source = dir.write("x.bin", "abc")}),
              ElementsAre('a', 'b', 'c'));
}

TEST_F(Filling, RulesThatDoNotSuitTheArrayAreRefusedByName) {
  const auto says = [](const std::string& cause) {
    return ::testing::ThrowsMessage<InputError>(::testing::StartsWith("the fill of 'x': " + cause));
  };
  EXPECT_THAT([&] { filled<float>(F32, 4, {Kind::Permutation}); }, says("a permutation needs an integer"));
  EXPECT_THAT(([&] { filled<float>(F32, 4, {Kind::Random, 1.0, 1.0}); }), says("the random range is empty"));
  EXPECT_THAT([&] { filled<char>(U8, 257, {Kind::Permutation}); }, says("256"));
}

}  // namespace
}  // namespace warptune
