#include "reports/analysis/comparison.hpp"

#include "tests/reports/stored_studies.hpp"

namespace warptune::testing {
namespace {

using namespace reports;

struct Compared {
  Compared(const std::vector<RunRecord>& old_runs, const std::vector<RunRecord>& new_runs,
           double threshold = 0.03)
      : before(studies_of(old_runs)),
        after(studies_of(new_runs)),
        all(compare_studies(before, after, threshold)) {}

  ChangeKind outcome() const { return all.changes.at(0).outcome; }

  std::vector<Study> before, after;
  Comparison all;
};

TEST(ReportComparison, NeedsAChangeToExceedBothTheThresholdAndTheNoise) {
  const RunRecord base = blur_run("a1");
  EXPECT_EQ(Compared({base}, {blur_run("a2", "Alpha", 1.04)}).outcome(), ChangeKind::Slower);
  EXPECT_EQ(Compared({base}, {blur_run("a2", "Alpha", 0.96)}).outcome(), ChangeKind::Faster);
  EXPECT_EQ(Compared({base}, {blur_run("a2", "Alpha", 1.02)}).outcome(), ChangeKind::Unclear);
  EXPECT_EQ(Compared({base}, {blur_run("a2", "Alpha", 1.02)}, 0.01).outcome(), ChangeKind::Slower);
  EXPECT_EQ(Compared({base}, {blur_run("a2", "Alpha", 1.003)}, 0).outcome(), ChangeKind::Unclear);

  RunRecord noisy = blur_run("a2", "Alpha", 1.2);
  noisy.finalists[0].timing.low_us = 95;
  EXPECT_EQ(Compared({base}, {noisy}).outcome(), ChangeKind::Unclear);
}

TEST(ReportComparison, PutsTheWorstFirstAndListsWhatHasNoPartner) {
  const Compared compared(
      {blur_run("a1"), blur_run("b1", "Beta"), blur_run("c1", "Gamma"), blur_run("d1", "Delta")},
      {blur_run("a2", "Alpha", 0.5), blur_run("b2", "Beta", 1.1), blur_run("c2", "Gamma", 1.3),
       blur_run("e2", "Epsilon")});
  EXPECT_EQ(compared.all.finding(),
            "2 of 3 winners got worse: blur (1000 × 1000, f32) on Gamma takes 30% longer than before.");
  EXPECT_EQ(compared.all.only_before.at(0)->run.id, "d1");
  EXPECT_EQ(compared.all.only_after.at(0)->run.id, "e2");
}

TEST(ReportComparison, ComparesTheOverlapOfTwoRunsAndListsTheRest) {
  RunRecord old_run = blur_run("a1"), new_run = blur_run("a2");
  old_run.results.resize(20);
  new_run.results.erase(new_run.results.begin(), new_run.results.begin() + 15);
  new_run.results[0].timing = sample_timing(999);
  fail(new_run.results[1], Status::Crashed, "");
  new_run.run.driver = "590.2";
  hold_finals(old_run);
  hold_finals(new_run);
  const Compared compared({old_run}, {new_run});
  const StudyChange& change = compared.all.changes.at(0);
  ASSERT_EQ(change.overlap.shared.size(), 5);
  EXPECT_EQ(change.overlap.shared[0].outcome, ChangeKind::Failing);
  EXPECT_EQ(change.overlap.shared[1].outcome, ChangeKind::Slower);
  EXPECT_EQ(change.overlap.count(ChangeKind::Unclear), 3);
  EXPECT_EQ(change.overlap.only_before.size(), 15);
  EXPECT_EQ(change.overlap.only_after.size(), 16);
  EXPECT_THAT(change.notes, ElementsAre("driver 580.1 → 590.2", "new winner"));
}

TEST(ReportComparison, OnlyFailuresAreARegressionButAnInterruptedSearchIsNot) {
  RunRecord broken = blur_run("a2"), interrupted = blur_run("a2", "Alpha", 2);
  for (Result& result : broken.results) fail(result, Status::WrongOutput, "");
  broken.finalists.clear();
  interrupted.finalists.clear();
  EXPECT_EQ(Compared({blur_run("a1")}, {broken}).outcome(), ChangeKind::Failing);
  EXPECT_EQ(Compared({broken}, {blur_run("a3")}).all.regressions(), 0);
  EXPECT_EQ(Compared({blur_run("a1")}, {interrupted}).outcome(), ChangeKind::Unclear);
}

TEST(ReportComparison, NeverComparesAReplayWithAMeasurement) {
  RunRecord replayed = blur_run("a2", "Alpha", 2);
  replayed.run.origin = Origin::Replayed;
  EXPECT_EQ(Compared({blur_run("a1")}, {replayed}).all.finding(),
            "The two sides have no kernel, size and GPU in common.");
}

TEST(ReportComparison, JudgesAnEnergyRunByItsEnergy) {
  RunRecord old_run = blur_run("a1"), new_run = blur_run("a2", "Alpha", 1.2);
  old_run.run.objective = new_run.run.objective = Objective::Energy;
  old_run.finalists[0].energy_j = 0.05;
  new_run.finalists[0].energy_j = 0.04;
  EXPECT_THAT(Compared({old_run}, {new_run}).all.finding(), HasSubstr("uses 20% less energy"));
}

}  // namespace
}  // namespace warptune::testing
