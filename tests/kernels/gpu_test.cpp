// Tests what the CPU device cannot run: inline PTX, and sizes beyond 32-bit offsets. The tuner does the
// checking.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

class KernelsOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    const Exit listing = run_warptune({"devices", "--json"}, real_worker_);
    if (listing.status != 0) GTEST_SKIP() << "needs a GPU: " << listing.err;
    const auto device = nlohmann::json::parse(listing.out).at("devices").at(0);
    arch_ = std::stoi(device.at("arch").get<std::string>().substr(std::size("sm_") - 1));
    memory_bytes_ = device.at("memory_bytes").get<std::int64_t>();
  }

  /// Tunes a few random configurations at each size. An empty variant means any, and the textbook ones.
  void expect_correct(const std::string& kernel, const std::string& variant,
                      const std::vector<std::string>& sizes) {
    SCOPED_TRACE(kernel + " " + variant);
    const ScratchDir scratch;
    const std::string database = scratch / "results.db";
    std::vector<std::string> command{"tune",       kernel,   "--db",        database,
                                     "--strategy", "random", "--max-evals", "8"};
    for (const std::string& size : sizes) command.insert(command.end(), {"--size", size});
    if (!variant.empty()) command.insert(command.end(), {"--where", "VARIANT=" + variant});
    const Exit tuning = run_warptune(command, real_worker_);
    ASSERT_EQ(tuning.status, 0) << tuning.err;

    const auto results =
        nlohmann::json::parse(run_warptune({"list", "--json", "--db", database}).out).at("results");
    EXPECT_EQ(results.size(), sizes.size());
    for (const auto& result : results) {
      EXPECT_GT(result.at("candidates"), 0) << result;
      EXPECT_EQ(result.at("failed"), 0) << result << "\n" << tuning.out;
    }
  }

  int arch() const { return arch_; }
  std::int64_t memory_bytes() const { return memory_bytes_; }

 private:
  Environment real_worker_{{"WARPTUNE_WORKER", ""}};
  int arch_ = 0;
  std::int64_t memory_bytes_ = 0;
};

TEST_F(KernelsOnGpu, AsynchronousCopiesAreCorrect) {
  if (arch() < 80) GTEST_SKIP() << "needs sm_80";
  expect_correct("transpose", "aligned",
                 {"8x1", "33x31", "261x259,type=f64", "261x259,type=f16", "261x259,type=u8"});
  expect_correct("diffusion", "fused", {"1x1x3", "2x16x19", "33x31x19", "300x520x37", "300x262x9,type=f64"});
  expect_correct("record_load", "async", {"1x1", "2x16", "33x31", "1001x745"});
}

TEST_F(KernelsOnGpu, WideTransposesAreCorrect) {
  expect_correct("transpose", "wide",
                 {"4x5", "67x1031,type=f64", "48x514,type=f16", "67x1031,type=u8", "128x1026,type=u8"});
}

TEST_F(KernelsOnGpu, BulkCopiesAreCorrect) {
  if (arch() < 90) GTEST_SKIP() << "needs sm_90";
  expect_correct("transpose", "bulk",
                 {"4x16", "276x260", "2x16,type=f64", "272x304,type=f16", "272x304,type=u8"});
  expect_correct("record_load", "bulk", {"1x1", "2x16", "33x31", "1001x745"});
}

TEST_F(KernelsOnGpu, MoreThan65535TilesInOneDirection) {
  const std::vector<std::string> sizes{"17000000x4", "4x17000000"};
  for (const std::string kernel : {"copy", "transpose", "diffusion"}) expect_correct(kernel, "", sizes);
}

TEST_F(KernelsOnGpu, MoreThanTwoBillionElements) {
  if (memory_bytes() < std::int64_t{48} << 30) GTEST_SKIP() << "needs 48 GiB of GPU memory";
  expect_correct("transpose", "", {"65552x65552,type=u8"});
  expect_correct("transpose", "packed", {"65552x65552,type=u8"});
  expect_correct("transpose", "aligned", {"65539x65541,type=u8"});
  expect_correct("transpose", "skinny", {"2200000000x2,type=u8", "2x2200000000,type=u8"});
  expect_correct("transpose", "wide", {"67x66000001,type=u8"});
  if (arch() >= 90) expect_correct("transpose", "bulk", {"65552x65552,type=u8"});
  expect_correct("copy", "", {"46401x46401"});
  expect_correct("diffusion", "", {"46400x46400x1"});
  expect_correct("diffusion", "fused", {"46400x46400x3"});
  expect_correct("record_load", "", {"2900000x745"});
}

}  // namespace
}  // namespace warptune::testing
