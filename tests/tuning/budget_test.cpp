// Whole tuning runs on a GPU whose clock moves only with the jobs that it runs.

#include <gtest/gtest.h>

#include "db/spec/format/builtin.hpp"
#include "tests/support/places.hpp"
#include "tuner/tuning/tune_task.hpp"

namespace warptune {
namespace {

/// Every candidate takes the same time, which keeps the most of them in the finals.
class EvenRig final : public Rig {
 public:
  EvenRig(double job_s, CacheMode cache, double& clock_s) : job_s_(job_s), cache_(cache), clock_s_(clock_s) {}

  std::size_t capacity() const override { return 1; }
  void submit(const Config& config) override { next_ = config; }
  std::vector<Result> collect(double /*wait_s*/) override {
    verify({next_}, {});
    return {{.config = next_, .timing = summarize(sample({next_}, 2).times_us[0])}};
  }
  void cancel() override {}
  double now_s() const override { return clock_s_; }
  void note_best(double /*time_us*/) override {}
  std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) override {
    if (problem == Problem{} || problem == tuned) clock_s_ += job_s_ * static_cast<double>(configs.size());
    return {};
  }
  Samples sample(const std::vector<Config>& configs, int rounds) override {
    const int runs_each = cache_ == CacheMode::Warm && configs.size() > 1 ? 2 : 1;
    clock_s_ += job_s_ * static_cast<double>(configs.size()) * rounds * runs_each;
    return {{configs.size(), std::vector<double>(rounds, job_s_ * 1e6)}, {}};
  }
  double energy_j(const Config& /*config*/) override {
    clock_s_ += 1.4;
    return 1;
  }
  Caveats conditions() override { return {}; }

  Problem tuned;

 private:
  double job_s_;
  CacheMode cache_;
  double& clock_s_;
  Config next_;
};

class Budgets : public ::testing::Test, Station {
 protected:
  /// The seconds that tuning takes.
  double spent_s(double allowed_s, double job_s, CacheMode cache, Objective objective = Objective::Time) {
    const auto spec = std::make_shared<const Spec>(builtin_spec("transpose").value());
    const testing::ScratchDir folder;
    Store store(folder / "results.db", Store::Access::Write);
    job_s_ = job_s;
    clock_s_ = 0;
    const Assignment assignment{.task = {spec, default_problem(*spec), cache, objective},
                                .strategy = "random"};
    outcome = tune_task(*this, {store, {}}, assignment, {allowed_s}, {});
    EXPECT_EQ(outcome.end, SearchEnd::Budget);
    EXPECT_FALSE(outcome.finalists.empty());
    return clock_s_;
  }

  TuneOutcome outcome;

 private:
  const StationInfo& info() override { return info_; }
  std::int64_t free_bytes() override { return 0; }
  std::unique_ptr<Rig> open(const Task& task) override {
    auto rig = std::make_unique<EvenRig>(job_s_, task.cache, clock_s_);
    rig->tuned = task.problem;
    return rig;
  }

  StationInfo info_{.device = {.gpu = typical_gpu(90)}};
  double job_s_ = 0;
  double clock_s_ = 0;
};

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
