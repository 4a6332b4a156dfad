// Whole tuning runs on a GPU whose clock moves only with the jobs that it runs.

#include <gtest/gtest.h>

#include "db/spec/format/builtin.hpp"
#include "tests/support/places.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {
namespace {

/// Gives every candidate the same time, so that as many as possible enter the finals.
class UniformEvaluator final : public TaskEvaluator {
 public:
  UniformEvaluator(double job_s, CacheMode cache, double& clock_s)
      : job_s_(job_s), cache_(cache), clock_s_(clock_s) {}

  std::size_t capacity() const override { return 1; }
  void submit(const Config& config) override { next_ = config; }
  std::vector<Result> collect(double /*wait_s*/) override {
    clock_s_ += job_s_;
    return {{.config = next_,
             .timing = summarize(answer({FinalsRequest::Kind::Time, {next_}, {}, 2})[0].times_us)}};
  }
  void cancel() override {}
  double now_s() const override { return clock_s_; }
  void note_best(double /*time_us*/) override {}
  std::vector<FinalsAnswer> answer(const FinalsRequest& request) override {
    using enum FinalsRequest::Kind;
    const auto count = static_cast<double>(request.configs.size());
    const int runs_per_sample = cache_ == CacheMode::Warm && count > 1 ? 2 : 1;
    if (request.kind == Verify && request.problem == tuned) clock_s_ += job_s_ * count;
    if (request.kind == Time) clock_s_ += job_s_ * count * request.rounds * runs_per_sample;
    if (request.kind == Energy) clock_s_ += 1.4 * count;
    return {request.configs.size(),
            {.times_us = std::vector<double>(request.rounds, job_s_ * 1e6), .energy_j = 1}};
  }
  Caveats conditions() const override { return {}; }

  Problem tuned;

 private:
  double job_s_;
  CacheMode cache_;
  double& clock_s_;
  Config next_;
};

class Budgets : public ::testing::Test, GpuBackend {
 protected:
  /// Returns the seconds that tuning takes.
  double spent_s(double allowed_s, double job_s, CacheMode cache, Objective objective = Objective::Time) {
    const auto spec = std::make_shared<const Spec>(builtin_spec("transpose").value());
    const testing::ScratchDir folder;
    Store store(folder / "results.db", Store::Access::Write);
    job_s_ = job_s;
    clock_s_ = 0;
    const PlannedTask planned{.task = {spec, default_problem(*spec), {cache, objective}},
                              .strategy = "random"};
    outcome = tune_task(*this, {store, {}}, planned, {allowed_s}, {});
    EXPECT_EQ(outcome.end, SearchEnd::Budget);
    EXPECT_FALSE(outcome.finalists.empty());
    return clock_s_;
  }

  TaskOutcome outcome;

 private:
  const BackendInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return 0; }
  std::unique_ptr<TaskEvaluator> open(const Task& task) override {
    auto evaluator = std::make_unique<UniformEvaluator>(job_s_, task.settings.cache, clock_s_);
    evaluator->tuned = task.problem;
    return evaluator;
  }

  BackendInfo info_{.device = {.gpu = typical_gpu(90)}};
  double job_s_ = 0;
  double clock_s_ = 0;
};

TEST(TaskBudget, LeavesTheFinalsTheirShare) {
  const TaskBudget budget{10};
  EXPECT_DOUBLE_EQ(budget.search_s(1), 10 - 1 - 0.55);
  EXPECT_DOUBLE_EQ(budget.search_s(9), 2.5) << "a late start still leaves a quarter";
  EXPECT_DOUBLE_EQ(budget.reserved_s(8, 0.5), 0);
  EXPECT_DOUBLE_EQ(budget.reserved_s(8, 2.55), 2);
  EXPECT_DOUBLE_EQ(budget.reserved_s(8, 100), 4);
}

TEST(TaskBudget, GivesTheRaceATwentiethOfTheSearchWithinLimits) {
  EXPECT_DOUBLE_EQ(TaskBudget{}.race_time(0.1).usual_s, 0.06);
  EXPECT_DOUBLE_EQ(TaskBudget{}.race_time(0.1).max_s, 0.4);
  EXPECT_DOUBLE_EQ(TaskBudget{1}.race_time(0.1).max_s, 0.15);
  EXPECT_DOUBLE_EQ(TaskBudget{}.race_time(5).usual_s, 0.25);
  EXPECT_DOUBLE_EQ(TaskBudget{}.race_time(600).usual_s, 2);
}

TEST(TaskBudget, EstimatesTheRemainingTimeFromTheRateSoFar) {
  EXPECT_DOUBLE_EQ(TaskBudget{}.remaining_s(2, 10, 30), 6);
  EXPECT_DOUBLE_EQ(TaskBudget{5}.remaining_s(2, 10, 30), 3);
}

TEST_F(Budgets, CoverTheFinalsOfLongJobs) {
  for (const CacheMode cache : {CacheMode::Cold, CacheMode::Warm}) {
    for (const double job_s : {0.1, 1.0, 7.0}) {
      const double allowed_s = 200 * job_s;
      const double share = spent_s(allowed_s, job_s, cache) / allowed_s;
      EXPECT_LE(share, 1) << job_s << " s, " << name_of(cache);
      EXPECT_GE(share, 0.9) << job_s << " s, " << name_of(cache);
    }
  }
}

TEST_F(Budgets, CoverMeasuringEnergy) {
  EXPECT_LE(spent_s(60, 0.05, CacheMode::Cold, Objective::Energy), 60);
}

TEST_F(Budgets, ThatAreTooShortForTheFinalsStillLeaveTheSearchHalf) {
  EXPECT_GT(spent_s(40, 1, CacheMode::Warm), 40);
  EXPECT_EQ(outcome.evaluated, 7);  // Three runs each, for 19 s.
}

}  // namespace
}  // namespace warptune
