// Candidates are judged against the reference kernels, so those are judged against plain loops here.

#include <gtest/gtest.h>

#include <numeric>

#include "db/spec/load/load.hpp"
#include "tests/kernels/emulated_problem.hpp"

namespace warptune::testing {
namespace {

EmulatedProblem after_reference(const std::string& kernel, const std::string& size) {
  return {load_spec(kernel), typical_gpu(75), size};
}

template <class T>
void expect_transposed(const std::string& type) {
  const EmulatedProblem problem = after_reference("transpose", "33x31,type=" + type);
  const auto in = problem.array<T>("in");
  std::vector<T> expected;
  for (std::size_t col = 0; col < 31; ++col) {
    for (std::size_t row = 0; row < 33; ++row) expected.push_back(in.at(row * 31 + col));
  }
  EXPECT_EQ(problem.array<T>("out"), expected) << type;
}

TEST(KernelReference, Transposes) {
  expect_transposed<float>("f32");
  expect_transposed<double>("f64");
  expect_transposed<std::uint16_t>("f16");
  expect_transposed<std::uint8_t>("u8");
}

TEST(KernelReference, Copies) {
  const EmulatedProblem problem = after_reference("copy", "33x31");
  EXPECT_EQ(problem.array<unsigned>("out").size(), 33 * 31);
  EXPECT_EQ(problem.array<unsigned>("out"), problem.array<unsigned>("in"));
}

TEST(KernelReference, SumsWhatItOnlyReads) {
  const EmulatedProblem problem = after_reference("copy", "33x31,mode=read");
  const auto in = problem.array<unsigned>("in");
  EXPECT_EQ(problem.array<unsigned>("out"), std::vector{std::accumulate(in.begin(), in.end(), 0U)});
}

TEST(KernelReference, WritesAVaryingPattern) {
  std::vector<unsigned> expected{1};
  while (expected.size() < std::size_t{33} * 31) expected.push_back(expected.back() + 2654435761U);
  EXPECT_EQ(after_reference("copy", "33x31,mode=write").array<unsigned>("out"), expected);
}

TEST(KernelReference, Gathers) {
  const EmulatedProblem problem = after_reference("gather", "1000");
  const auto in = problem.array<float>("in");
  const auto to = problem.array<unsigned>("to");
  const auto from = problem.array<unsigned>("from");
  std::vector<float> expected(1000);
  for (std::size_t i = 0; i < 1000; ++i) expected.at(to.at(i)) = in.at(from.at(i));
  EXPECT_EQ(problem.array<float>("out"), expected);
}

TEST(KernelReference, FixesTheEdgesOfDiffusion) {
  const auto grid = after_reference("diffusion", "5x4x1,type=f64").array<double>("in");
  const std::vector<double> right{0, 3.0 / 16, 4.0 / 16, 3.0 / 16, 0};
  for (std::size_t row = 0; row < 5; ++row) {
    EXPECT_EQ(grid.at(row * 4), 0);
    EXPECT_EQ(grid.at(row * 4 + 3), right[row]);
    EXPECT_EQ(grid.at(row * 4 + 1) == 0, row == 0 || row == 4);
  }
}

template <class Real>
void expect_diffused(const std::string& type, int steps, double tolerance) {
  constexpr std::size_t rows = 13;
  constexpr std::size_t cols = 21;
  const EmulatedProblem problem =
      after_reference("diffusion", "13x21x" + std::to_string(steps) + ",type=" + type);
  const auto in = problem.array<Real>("in");
  std::vector<double> grid(in.begin(), in.end());
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> old = grid;
    for (std::size_t row = 1; row + 1 < rows; ++row) {
      for (std::size_t i = row * cols + 1; i + 1 < (row + 1) * cols; ++i) {
        for (const std::size_t other : {i - cols, i + cols, i - 1, i + 1})
          grid[i] += 0.15 * (old[other] - old[i]);
      }
    }
  }
  const auto out = problem.array<Real>("out");
  for (std::size_t i = 0; i < rows * cols; ++i)
    ASSERT_NEAR(out.at(i), grid[i], tolerance) << steps << " steps, cell " << i;
}

TEST(KernelReference, Diffuses) {
  for (const int steps : {1, 2, 7}) {
    expect_diffused<float>("f32", steps, 1e-6);
    expect_diffused<double>("f64", steps, 1e-14);
  }
}

TEST(KernelReference, PairsEveryFieldOfARecord) {
  for (const std::size_t length : {1U, 6U, 745U}) {
    const EmulatedProblem problem = after_reference("record_load", "70x" + std::to_string(length));
    const auto fields = problem.array<float>("fields");
    const auto out = problem.array<float>("out");
    for (std::size_t record = 0; record < 70; ++record) {
      double sum = 0;
      for (std::size_t front = record * length, end = front + length; front < end; ++front, --end) {
        sum += double{fields.at(front)} * fields.at(end - 1);
      }
      ASSERT_NEAR(out.at(record), sum, 1e-5) << "length " << length << ", record " << record;
    }
  }
}

}  // namespace
}  // namespace warptune::testing
