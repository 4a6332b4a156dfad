#include "tuner/replay/replay.hpp"

#include <gmock/gmock.h>

#include "db/base/error.hpp"
#include "tuner/replay/recorded_searches.hpp"

namespace warptune {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// X from `first` on takes X µs, after one second of compiling and half a second of timing. X = 1 fails.
RunRecord line_record(std::int64_t first, std::int64_t count, const char* gpu = "A",
                      const char* size = "n=8") {
  RunRecord record{.run = {.gpu = {.name = gpu}, .kernel = "line", .problem = parse_problem(size)}};
  for (std::int64_t x = first; x < first + count; ++x) {
    const auto us = static_cast<double>(x);
    record.results.push_back({.config = {{"X", x}},
                              .status = x == 1 ? Status::Crashed : Status::Ok,
                              .timing = {us, us, us, 1},
                              .compile_ms = 1000,
                              .measure_ms = 500});
  }
  return record;
}

TEST(Replay, SpendsTheRecordedDurations) {
  const RecordedSpace recorded(line_record(0, 50));
  const std::vector<Result> alone = replay(recorded, {.limits = {.budget_s = 10, .batch = 1}});
  ASSERT_EQ(alone.size(), 6);
  EXPECT_DOUBLE_EQ(alone.back().at_s, 9);

  // Four compile side by side, and are then timed in turn.
  const std::vector<Result> batched = replay(recorded, {.limits = {.max_evals = 9, .batch = 4}});
  ASSERT_EQ(batched.size(), 9);
  EXPECT_DOUBLE_EQ(batched[3].at_s, 3);
  EXPECT_DOUBLE_EQ(batched[8].at_s, 7.5);
}

TEST(Replay, NeitherAFailureNorATimeOfZeroIsTheOptimum) {
  const RecordedSpace recorded(line_record(0, 5));
  EXPECT_EQ(recorded.optimum_us(), 2);
  const std::vector<Result> trace = replay(recorded, {.strategy = "exhaustive"});
  EXPECT_EQ(fraction_of_optimum(recorded, trace, 2), 0);
  EXPECT_EQ(fraction_of_optimum(recorded, trace, 3), 1);
  EXPECT_EQ(fraction_of_optimum(recorded, std::span(trace).subspan(4), 9), 0.5);
}

TEST(Replay, AStrategySeesOnlyWhatItAskedFor) {
  RunRecord record = line_record(2, 300);
  const ReplaySettings settings{.limits = {.max_evals = 30, .batch = 1}};
  const std::vector<Result> trace = replay(RecordedSpace(record), settings);
  for (Result& result : record.results) {
    if (std::ranges::count(trace, result.config, &Result::config) == 0) result.timing = {0.1, 0.1, 0.1, 1};
  }
  EXPECT_EQ(replay(RecordedSpace(record), settings), trace);
}

TEST(Replay, EndsWhateverDurationsAFileClaims) {
  RunRecord record = line_record(2, 3);
  record.results[0].compile_ms = 1e300;
  record.results[1].measure_ms = NAN;
  record.results[2].measure_ms = -5e6;
  EXPECT_EQ(replay(RecordedSpace(record), {}).size(), 3);
}

TEST(RecordedRuns, OfOneSearchAreJoinedAndTheLatestResultCounts) {
  std::vector<RunRecord> runs{line_record(2, 3), line_record(4, 3), line_record(20, 5),
                              line_record(2, 9, "B")};
  runs[0].run.started_ms = 3;
  runs[0].results.back().status = Status::WrongOutput;
  runs[1].run.started_ms = 2;
  runs[2].run.fingerprint = "older code";
  const std::vector<RunRecord> joined = join_runs(runs);
  ASSERT_EQ(joined.size(), 2);
  const RecordedSpace recorded(joined[0]);
  EXPECT_EQ(recorded.space().size(), 5);
  EXPECT_EQ(recorded.result({{"X", std::int64_t{4}}}).status, Status::WrongOutput);
}

TEST(RecordedRuns, AreSelectedByGpuAndSize) {
  const std::vector<RunRecord> searches{line_record(2, 1, "H100"), line_record(2, 2, "H100 PCIe"),
                                        line_record(2, 3, "H100", "n=16")};
  EXPECT_EQ(select_search(searches, {.gpu = "PCIe"}, "f").results.size(), 2);
  EXPECT_EQ(select_search(searches, {.gpu = "H100", .size = "8"}, "f").results.size(), 1);
  EXPECT_THAT([&] { select_search(searches, {.gpu = "H100"}, "f"); },
              ThrowsMessage<InputError>(HasSubstr("line on H100, n=16")));
  EXPECT_THAT([&] { select_search(searches, {.size = "m=8"}, "f"); },
              ThrowsMessage<InputError>(HasSubstr("no such search")));
}

TEST(RecordedRuns, AreNotTheirOwnPrior) {
  const std::vector<RecordedSpace> searches{RecordedSpace(line_record(2, 1)),
                                            RecordedSpace(line_record(2, 2, "B")),
                                            RecordedSpace(line_record(2, 3, "A", "n=1024"))};
  const std::vector<Prior> priors = priors_among(searches, searches[0].run());
  ASSERT_EQ(priors.size(), 2);
  EXPECT_EQ(priors[0].results.size(), 2);
  EXPECT_GT(priors[0].relevance, priors[1].relevance);
}

}  // namespace
}  // namespace warptune
