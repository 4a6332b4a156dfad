#include <cmath>
#include <numeric>

#include "reports/analysis/effects.hpp"
#include "reports/analysis/failure_groups.hpp"
#include "reports/analysis/headline.hpp"
#include "reports/analysis/portability.hpp"
#include "reports/analysis/scaling.hpp"
#include "reports/analysis/search_summary.hpp"
#include "reports/analysis/variant_comparison.hpp"
#include "reports/data/wording.hpp"
#include "tests/reports/stored_studies.hpp"

namespace warptune::testing {
namespace {

using namespace reports;

TEST(ReportEffects, CountAParameterOnlyWhereItIsActive) {
  const Study study = study_of({blur_run("a1")});
  const std::vector<ParameterEffect> ranked = effects(study);
  ASSERT_EQ(ranked.size(), 4);
  // With the direct variant's idle PAD=0 counted, this would be 1.2.
  EXPECT_EQ(effects_finding(study, ranked),
            "PAD matters most: the best candidate with PAD=1 is 1.57× faster than the best with PAD=0.");
  EXPECT_EQ(ranked[0].levels.at(0).tried, 12);
  EXPECT_EQ(study.candidates.columns()[ranked[1].column].name, "TILE");
  EXPECT_NEAR(ranked[1].ratio, 1.3, 1e-9);
  EXPECT_EQ(to_text(ranked[1].levels.at(0).value), "8") << "values sort as numbers";
}

TEST(ReportEffects, ClaimNothingWithinTheNoise) {
  RunRecord record = blur_run("a1");
  for (Result& result : record.results) result.timing = {result.timing.median_us, 50, 400, 3};
  hold_finals(record);
  const Study study = study_of({record});
  EXPECT_EQ(effects_finding(study, effects(study)), "No parameter makes a difference beyond the noise.");
}

TEST(ReportVariants, StatesTheGainAndCostOfEachSingleChange) {
  const VariantComparison variants = compare_variants(study_of({blur_run("a1")}));
  EXPECT_EQ(variants.finding,
            "The winner is 1.16× faster than “padded tile”, the best textbook variant, and 1.81× faster than "
            "“plain tile”.");
  EXPECT_THAT(
      variants.single_changes,
      ElementsAre("With VARIANT=tiled in place of direct, “plain tile” is 1.31× slower than “direct”.",
                  "With PAD=1 in place of 0, “padded tile” is 1.57× faster than “plain tile”, and takes 3.0% "
                  "more memory."));
}

TEST(ReportVariants, CreditsNoSingleParameterWithTwoChanges) {
  Study study = study_of({blur_run("a1")});
  Spec spec = *study.spec;
  // Going direct also drops the padding, although PAD is idle there.
  spec.variants = {spec.variants.at(2), spec.variants.at(0)};
  study.spec = std::make_shared<Spec>(spec);
  EXPECT_THAT(compare_variants(study).single_changes, IsEmpty());
}

TEST(ReportVariants, ListsAVariantThatWasNotTriedWithoutATime) {
  RunRecord record = blur_run("a1");
  record.results.resize(12);
  hold_finals(record);
  const VariantComparison variants = compare_variants(study_of({record}));
  ASSERT_EQ(variants.entries.size(), 3);
  EXPECT_EQ(variants.entries[1].row, std::nullopt);
  EXPECT_EQ(variants.finding, "The winner is 1.16× faster than “direct”.");
}

TEST(ReportPortability, FindsLossesAndACompromiseThatWinsNowhere) {
  RunRecord alpha = blur_run("a1"), beta = blur_run("b2", "Beta");
  result_of(alpha, blur_config("direct", 8, 0, 64)).timing = sample_timing(80);
  result_of(beta, blur_config("direct", 8, 0, 128)).timing = sample_timing(90);
  hold_finals(alpha);
  hold_finals(beta);
  const std::vector<Study> studies = studies_of({alpha, beta});
  const Portability group = portability(studies).at(0);
  EXPECT_NEAR(*group.matrix[0][1].loss, 187.2 / 90 - 1, 1e-9);
  EXPECT_NEAR(*group.matrix[1][0].loss, 163.8 / 80 - 1, 1e-9);
  EXPECT_EQ(studies[0].candidates.config(*group.compromise.at(0).row), blur_config("tiled", 32, 1, 256));
  EXPECT_EQ(group.loss_finding,
            "Moved to Beta, the winner of Alpha takes 2.08× as long as that GPU's own. The best compromise "
            "loses at "
            "most 25%.");
}

TEST(ReportPortability, NeverGuessesAtAPairThatWasNotMeasured) {
  RunRecord alpha = blur_run("a1"), beta = blur_run("b2", "Beta");
  alpha.results.resize(12);
  beta.results.erase(beta.results.begin(), beta.results.begin() + 12);
  hold_finals(alpha);
  hold_finals(beta);
  const std::vector<Study> studies = studies_of({alpha, beta});
  const Portability group = portability(studies).at(0);
  EXPECT_EQ(group.matrix[0][1].loss, std::nullopt);
  EXPECT_THAT(group.compromise, IsEmpty());
  EXPECT_EQ(group.loss_finding,
            "No GPU's winner was tried on another. No configuration was timed on all of them.");
}

TEST(ReportPortability, SaysWhenAWinnerFailsElsewhereAndIgnoresEmulation) {
  RunRecord beta = blur_run("b2", "Beta", 0.5), emulated = blur_run("c3", "CPU");
  fail(result_of(beta, blur_config("tiled", 32, 1, 256)), Status::CannotLaunch, "");
  hold_finals(beta);
  emulated.run.origin = Origin::Emulated;
  const std::vector<Study> studies = studies_of({blur_run("a1"), beta, emulated});
  const std::vector<Portability> groups = portability(studies);
  ASSERT_EQ(groups.size(), 1);
  EXPECT_EQ(groups[0].gpus.size(), 2);
  EXPECT_THAT(groups[0].loss_finding, HasSubstr("The winner of Alpha fails on Beta."));
  EXPECT_EQ(groups[0].speed_finding, "Each with its own winner, Beta is 2.00× faster than Alpha.");
}

TEST(ReportSearch, DescribesTheSpreadTheProgressAndTheEnergy) {
  RunRecord record = blur_run("a1");
  record.finalists[0].energy_j = 0.05;
  record.finalists[2].energy_j = 0.04;
  const Study study = study_of({record});
  const Distribution spread = distribution(study);
  EXPECT_EQ(std::accumulate(spread.counts.begin(), spread.counts.end(), std::size_t{0}), 36);
  EXPECT_EQ(spread.counts.back(), 1);
  EXPECT_EQ(spread.finding,
            "3 of 36 timed candidates are within 5% of the winner; the median one takes 1.56× as long.");
  EXPECT_EQ(
      progress_finding(study),
      "The search came within 1% of its best time at candidate 35 of 36, 17.50 s into 18.00 s of tuning.");
  EXPECT_EQ(energy_finding(study),
            "The most frugal finalist uses 20% less energy than the fastest, and takes 5.0% longer.");
  EXPECT_EQ(energy_finding(study_of({blur_run("a1")})), "");
}

TEST(ReportFailures, AreGroupedByCauseAndByMessage) {
  RunRecord record = blur_run("a1");
  for (const int block : {64, 128, 256}) {
    fail(result_of(record, blur_config("tiled", 8, 0, block)), Status::WrongOutput,
         "out[" + std::to_string(block) + "] is off");
  }
  fail(result_of(record, blur_config("tiled", 8, 1, 64)), Status::WrongOutput, "wrote past out");
  fail(record.results[0], Status::Crashed, "trap");
  const Study study = study_of({record});
  const std::vector<StatusGroup> causes = group_failures(study);
  EXPECT_EQ(failures_finding(study, causes), "Of 36 candidates, 4 gave wrong output and 1 crashed.");
  EXPECT_THAT(causes.at(0).in_common, ElementsAre("VARIANT=tiled", "TILE=8"));
  ASSERT_EQ(causes[0].messages.size(), 2);
  EXPECT_EQ(causes[0].messages[0].count, 3);
  EXPECT_THAT(causes.at(1).in_common, IsEmpty());
}

TEST(ReportFailures, ATimeThatIsNotPositiveAndFiniteIsNeverTheBest) {
  RunRecord record = blur_run("a1");
  record.finalists.clear();
  const std::vector<double> times{0, -5, NAN, INFINITY};
  for (std::size_t i = 0; i < times.size(); ++i) record.results[i].timing = {times[i], times[i], times[i], 1};
  const Study study = study_of({record});
  EXPECT_EQ(study.time_us(*study.best), 100);
  EXPECT_EQ(distribution(study).low_us, 100);
  EXPECT_EQ(failures_finding(study, group_failures(study)), "Of 36 candidates, 4 had no valid time.");
}

TEST(ReportScaling, NamesTheSlowestAndTheFastestSize) {
  RunRecord large = blur_run("a2", "Alpha", 1.6);
  large.run.problem.dimensions[0].second = 2000;
  large.run.bytes *= 2;
  const std::vector<Study> studies = studies_of({blur_run("a1"), large});
  EXPECT_EQ(scaling(studies).at(0).finding,
            "On Alpha, bandwidth ranges from 80 GB/s (1000 × 1000, f32) to 100 GB/s (2000 × 1000, f32).");
}

TEST(ReportHeadline, DescribesAnySetOfStudies) {
  RunRecord emulated = blur_run("c3", "CPU"), failures = wide_run("a1", 2);
  emulated.run.origin = Origin::Emulated;
  for (Result& result : failures.results) fail(result, Status::Crashed, "");
  hold_finals(failures);
  EXPECT_EQ(headline({}), "There are no results yet.");
  EXPECT_EQ(headline(studies_of({failures})),
            "There is no winner: 2 candidates tried, and none has a valid time.");
  EXPECT_THAT(headline(studies_of({wide_run("a1", 1)})), HasSubstr("too few candidates"));
  EXPECT_THAT(headline(studies_of({wide_run("a1", 9)})), HasSubstr("over the median candidate"));
  EXPECT_THAT(headline(studies_of({emulated})), HasSubstr("None of this was measured on a GPU."));
  EXPECT_EQ(headline(studies_of({blur_run("a1"), emulated})),
            "Tuning gains 1.39× over the default for blur (1000 × 1000, f32) on Alpha.");
}

TEST(ReportHeadline, AveragesGainsGeometrically) {
  RunRecord beta = blur_run("b2", "Beta");
  beta.finalists[0].timing = sample_timing(25);
  EXPECT_EQ(headline(studies_of({blur_run("a1"), beta})),
            "Tuning gains 2.77× over the default on average, and 5.54× for blur (1000 × 1000, f32) on Beta.");
}

TEST(ReportWording, RoundsAndCutsCleanly) {
  EXPECT_EQ(times(9.999), "10.0×");
  EXPECT_EQ(margin(1.021), "2.1%");
  EXPECT_EQ(signed_percent(-0.0001), "0.0%");
  EXPECT_EQ(counted(1'234'567, "row"), "1,234,567 rows");
  EXPECT_EQ(rate(2894.6), "2,895");
  EXPECT_EQ(shortened("aµb", 2), "a…");
}

TEST(ReportFindings, ClaimNothingAboutTheWholeSearchIfResultsWereDropped) {
  RunRecord record = blur_run("a1");
  record.run.dropped = 100;
  const Study study = study_of({record});
  EXPECT_THAT(distribution(study).finding,
              ::testing::AllOf(HasSubstr("were kept"), Not(HasSubstr("median"))));
  EXPECT_THAT(progress_finding(study), Not(HasSubstr("at candidate")));
  EXPECT_THAT(failures_finding(study, group_failures(study)), HasSubstr("kept candidates"));
}

TEST(ReportFindings, TheGainOfAnEnergyRunIsInEnergy) {
  RunRecord record = blur_run("a1");
  record.run.objective = Objective::Energy;
  for (Finalist& finalist : record.finalists) finalist.energy_j = finalist.is_default ? 0.75 : 0.25;
  EXPECT_EQ(gain(study_of({record})), 3);
}

}  // namespace
}  // namespace warptune::testing
