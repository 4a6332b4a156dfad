#include <gmock/gmock.h>

#include "db/store/config_json.hpp"
#include "tests/store/detailed.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;

class Records : public ::testing::Test {
 protected:
  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "new folder/results?mode=ro.db";
  Store store_{file_, Store::Access::Write};
};

TEST_F(Records, EveryFieldComesBack) {
  const RunRecord record = detailed_record();
  const StoredSpec spec{record.run.kernel, "v1", "{rules}", "[files]"};
  warptune::Run begun = record.run;
  begun.finished = false;
  store_.begin_run(begun, spec);
  EXPECT_THAT(store_.runs(), ElementsAre(begun));
  store_.add_results(begun.id, record.results);
  store_.end_run(record.run, record.finalists);

  const Store reader(file_, Store::Access::Read);
  EXPECT_THAT(reader.runs(record.run.kernel), ElementsAre(record.run));
  EXPECT_EQ(reader.runs().at(0).gpu.l2_bytes, record.run.gpu.l2_bytes);
  EXPECT_EQ(reader.runs().at(0).gpu.shared_bytes, record.run.gpu.shared_bytes);
  EXPECT_TRUE(reader.runs("other").empty());
  EXPECT_EQ(results_of(reader, begun.id), record.results);
  EXPECT_EQ(reader.finalists(begun.id), record.finalists);
  EXPECT_EQ(reader.spec(spec.kernel, "v1"), spec);
  EXPECT_EQ(reader.spec(spec.kernel, "v2"), std::nullopt);
}

TEST_F(Records, AResultReplacesTheEarlierOneInItsPlaceFromAnyConnection) {
  store_.begin_run(sample_record("a", 1, {}, 0).run, {});
  store_.add_results("a", std::vector{timed(tile(1), 5), timed(tile(2), 6)});
  Store(file_, Store::Access::Write).add_results("a", std::vector{failed(tile(1)), timed(tile(3), 7)});
  store_.add_results("a", std::vector{timed(tile(3), 8), timed(tile(4), 9)});
  EXPECT_THAT(results_of(store_, "a"),
              ElementsAre(failed(tile(1)), timed(tile(2), 6), timed(tile(3), 8), timed(tile(4), 9)));
}

TEST_F(Records, AVisitorSeesEveryPageAndKeepsNoWriterOut) {
  std::vector<Result> results;
  results.reserve(4096);
  for (int i = 4096; i > 0; --i) results.push_back(timed(tile(i), i));
  add(file_, {sample_record("a", 1, results)});
  std::vector<Result> seen;
  store_.for_each_result("a", [&](const Result& result) {
    if (seen.empty()) {
      Store(file_, Store::Access::Write, {}).begin_run(sample_record("b", 2, {}, 0).run, {});
    }
    seen.push_back(result);
  });
  EXPECT_TRUE(seen == results);
}

TEST_F(Records, AFailedAdditionLeavesNothing) {
  RunRecord ambiguous = sample_record("b", 2, {timed(tile(1), 5)});
  ambiguous.run.problem.labels[0].second = "12";
  EXPECT_THROW(add(file_, {sample_record("a", 1, {timed(tile(1), 5)}), ambiguous}), InputError);
  EXPECT_TRUE(store_.runs().empty());
  EXPECT_THROW(store_.add_results("a", std::vector{timed(tile(1), 5)}), StoreError);
}

TEST_F(Records, KeySummariesCountDistinctCandidatesOverAllRuns) {
  add(file_, {sample_record("a", 1, {timed(tile(1), 5), failed(tile(2))}),
              sample_record("b", 2, {timed(tile(1), 5), timed(tile(3), 6)})});
  const std::map<TuningKey, KeySummary> summaries = store_.key_summaries();
  ASSERT_EQ(summaries.size(), 1);
  const KeySummary& summary = summaries.begin()->second;
  EXPECT_EQ(summary.latest.id, "b");
  EXPECT_EQ(std::tuple(summary.runs, summary.candidates, summary.failed), std::tuple(2, 3, 1));
}

TEST(ConfigJson, RefusesAnythingButOneFlatObject) {
  for (const char* text : {"", "5", "[]", "{", R"({"a":null})", R"({"a":[1]})", R"({"a":{}})", R"({"a":1} 2)",
                           R"({"a":9223372036854775808})", R"({"a":1e999})"}) {
    EXPECT_EQ(config_from_json(text), std::nullopt) << text;
  }
  EXPECT_EQ(config_from_json("{}"), Config{});
}

TEST(Ceiling, IsTheBestWinnerAtTheLargestSizeOfThatGpuAndTraffic) {
  const auto standing = [](double bytes, double us, const char* traffic, Gpu gpu) {
    RunRecord record = sample_record("c", 1, {timed(tile(1), us)});
    record.run.ceiling = true;
    record.run.bytes = bytes;
    record.run.traffic = traffic;
    record.run.gpu = std::move(gpu);
    return CurrentWinner{record.run, record.finalists};
  };
  warptune::Run run = sample_record("a", 1, {}, 0).run;
  run.copy_gbps = 123;
  EXPECT_EQ(ceiling_gbps(run, {}), 123);
  const std::vector current_winners{
      standing(1e6, 0.1, "copy", big_gpu()), standing(1e9, 500, "copy", big_gpu()),
      standing(1e9, 100, "read", big_gpu()), standing(1e9, 100, "copy", small_gpu())};
  EXPECT_DOUBLE_EQ(ceiling_gbps(run, current_winners), 2000);
}

}  // namespace
}  // namespace warptune::testing
