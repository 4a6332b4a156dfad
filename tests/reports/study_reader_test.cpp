#include "db/lookup/inventory.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "reports/analysis/scaling.hpp"
#include "tests/reports/stored_studies.hpp"

namespace warptune::testing {
namespace {

using namespace reports;

std::vector<std::string> mark_names(const Study& study) {
  std::vector<std::string> names;
  for (const Mark& mark : marks(study)) names.push_back(mark.name);
  return names;
}

double time_of(const Study& study, const Config& config) {
  return study.time_us(study.candidates.find(config).value());
}

TEST(StudyReading, GivesTheWinnerWithItsGainAndBandwidth) {
  const Study study = study_of({blur_run("a1")});
  EXPECT_EQ(study.candidates.size(), 36);
  EXPECT_EQ(study.candidates.describe(*study.best), "VARIANT=tiled TILE=32 PAD=1 BLOCK=256");
  EXPECT_EQ(study.candidates.describe(*study.default_row), "VARIANT=direct TILE=16 BLOCK=128");
  EXPECT_NEAR(*gain(study), 1.2 * 1.1 * 1.05, 1e-9);
  EXPECT_DOUBLE_EQ(*bandwidth_gbps(study), 80);
  EXPECT_DOUBLE_EQ(*share_of_ceiling(study), 0.8);
  EXPECT_THAT(mark_names(study), IsEmpty());
}

TEST(StudyReading, TakesTheCeilingFromAKernelThatIsNotSelected) {
  RunRecord ceiling = blur_run("c1", "Alpha", 0.5);
  ceiling.run.kernel = "stream";
  ceiling.run.ceiling = true;
  EXPECT_DOUBLE_EQ(*share_of_ceiling(studies_of({ceiling, blur_run("a2")}, {.kernels = {"blur"}}).at(0)),
                   0.5);
}

TEST(StudyReading, TakesTheLatestResultOfEachConfigurationAndPrefersTheFinals) {
  RunRecord later = blur_run("a2", "Alpha", 2);
  later.results.resize(1);
  later.finalists = {{blur_config("tiled", 32, 1, 256), sample_timing(99)}};
  const Study study = study_of({blur_run("a1"), later});
  EXPECT_EQ(study.run.id, "a2");
  EXPECT_EQ(study.candidates.size(), 36);
  EXPECT_NEAR(time_of(study, blur_config("direct", 8, 0, 64)), 2 * 120 * 1.3 * 1.2, 1e-9);
  EXPECT_NEAR(time_of(study, blur_config("direct", 32, 0, 256)), 120, 1e-9);
  EXPECT_EQ(study.time_us(*study.best), 99);
  EXPECT_NEAR(*gain(study), 138.6 / 99, 1e-9) << "the default comes from the spec where the finals lack it";
}

TEST(StudyReading, KeepsOtherCodeAndOtherOriginsOutOfAStudy) {
  RunRecord old_code = blur_run("a1", "Alpha", 0.1), replayed = blur_run("a3", "Alpha", 0.1),
            current = blur_run("a2");
  old_code.run.fingerprint = "b-a-a-a-a-a-a";
  replayed.run.origin = Origin::Replayed;
  current.results.resize(5);
  hold_finals(current);
  const Study study = study_of({old_code, current, replayed});
  EXPECT_EQ(study.run.id, "a2");
  EXPECT_EQ(study.candidates.size(), 5);

  const Study chosen = studies_of({old_code, current, replayed}, {.runs = {"a3"}}).at(0);
  EXPECT_EQ(chosen.gpu_label, "Alpha (replayed)");
  EXPECT_THAT(mark_names(chosen), ElementsAre("replayed"));
}

TEST(StudyReading, KeepsCacheModesAndGpusOfOneNameApart) {
  RunRecord warm = blur_run("a2"), smaller = blur_run("a3");
  warm.run.cache = CacheMode::Warm;
  smaller.run.gpu.sm_count = 50;
  std::vector<std::string> titles;
  for (const Study& study : studies_of({blur_run("a1"), warm, smaller})) titles.push_back(title(study));
  EXPECT_THAT(titles, ElementsAre("blur (1000 × 1000, f32) on Alpha (sm_90, 50 SMs)",
                                  "blur (1000 × 1000, f32) on Alpha (sm_90, 100 SMs)",
                                  "blur (1000 × 1000, f32, warm cache) on Alpha (sm_90, 100 SMs)"));
}

TEST(StudyReading, AnInterruptedRunHasABestSoFarButNoWinner) {
  RunRecord record = blur_run("a1");
  record.finalists.clear();
  record.run.finished = false;
  record.run.caveats.unverified = true;
  const Study study = study_of({record});
  EXPECT_FALSE(study.has_winner());
  EXPECT_EQ(study.time_us(*study.best), 100);
  EXPECT_THAT(mark_names(study), ElementsAre("no finals", "unverified"));
}

TEST(StudyReading, IsStaleAgainstTheBuiltInKernelOrElseTheNewestRun) {
  RunRecord fresh = wide_run("a1", 3), stale = wide_run("a2", 3);
  fresh.run.kernel = stale.run.kernel = builtin_names().at(0);
  fresh.run.fingerprint = fingerprint(*builtin_spec(fresh.run.kernel));
  stale.run.fingerprint = "x" + fresh.run.fingerprint;
  stale.run.gpu.name = "Beta";
  const std::vector<Study> built_in = studies_of({fresh, stale});
  EXPECT_EQ(built_in.at(0).stale, "");
  EXPECT_EQ(built_in.at(1).stale, "the source changed");

  RunRecord edited = blur_run("b2", "Beta");
  edited.run.fingerprint = "a-a-b-a-a-a-a";
  const std::vector<Study> own = studies_of({blur_run("a1"), edited});
  EXPECT_EQ(own.at(0).stale, "the options changed");
  EXPECT_EQ(own.at(1).stale, "");
}

TEST(StudyReading, TheUsersWinnersTakePrecedenceOverShippedOnes) {
  const ScratchDir folder;
  RunRecord interrupted = blur_run("user2", "Beta");
  interrupted.finalists.clear();
  StudyReader reader({store_runs(folder / "user.db", {blur_run("user1", "Alpha", 2), interrupted}),
                      store_runs(folder / "shipped.db", {blur_run("ship3"), blur_run("ship4", "Beta")})});
  const std::vector<Study> studies = reader.studies({});
  ASSERT_EQ(studies.size(), 2);
  EXPECT_EQ(studies[0].run.id, "user1");
  EXPECT_THAT(mark_names(studies[0]), IsEmpty());
  EXPECT_EQ(studies[1].run.id, "ship4");
  EXPECT_THAT(mark_names(studies[1]), ElementsAre("shipped"));
}

TEST(StudyReading, ShowsAShippedRangesSamplesOnlyOnRequest) {
  const ScratchDir folder;
  RunRecord own = blur_run("user1"), shipped = blur_run("ship2", "Beta");
  own.run.sampled = shipped.run.sampled = true;
  StudyReader reader({store_runs(folder / "user.db", {own}), store_runs(folder / "shipped.db", {shipped})});
  ASSERT_EQ(reader.studies({}).size(), 1);
  EXPECT_EQ(reader.studies({})[0].run.id, "user1");
  EXPECT_EQ(reader.studies({.sizes = {"1000x1000"}}).size(), 2);
}

TEST(StudyReading, NamesNoWinnerThatHasBeenWithdrawn) {
  RunRecord later = blur_run("a2");
  later.finalists.clear();
  for (Result& result : later.results) result = {.config = result.config, .status = Status::WrongOutput};
  EXPECT_FALSE(study_of({blur_run("a1"), later}).has_winner());
  EXPECT_TRUE(studies_of({blur_run("a1"), later}, {.runs = {"a1"}}).at(0).has_winner());
}

TEST(StudyReading, PrefersAFreshShippedWinnerToTheUsersStaleOneAsLookupDoes) {
  const ScratchDir folder;
  RunRecord stale = wide_run("user1", 3), fresh = wide_run("ship2", 3);
  fresh.run.kernel = stale.run.kernel = builtin_names().at(0);
  fresh.run.fingerprint = fingerprint(*builtin_spec(fresh.run.kernel));
  stale.run.fingerprint = "x" + fresh.run.fingerprint;
  const DatabasePaths paths{store_runs(folder / "user.db", {stale}),
                            store_runs(folder / "shipped.db", {fresh})};
  EXPECT_EQ(StudyReader(paths).studies({}).at(0).run.id, "ship2");
  EXPECT_EQ(inventory(open_for_reading(paths), "", "").at(0).run().id, "ship2");
}

TEST(StudyReading, PreviousStudiesEndBeforeTheWinningRun) {
  const ScratchDir folder;
  StudyReader reader(
      database_paths(store_runs(folder / "runs.db", {blur_run("a1", "Alpha", 3), blur_run("a2", "Alpha", 2),
                                                     blur_run("a3"), blur_run("b1", "Beta")})));
  const std::vector<Study> previous = reader.previous_studies(reader.studies({}));
  ASSERT_EQ(previous.size(), 1);
  EXPECT_EQ(previous[0].run.id, "a2");
  EXPECT_EQ(previous[0].time_us(*previous[0].best), 200);
}

TEST(ReportFlags, FollowTheSpecsMacrosAndAreQuotedForAShell) {
  const Study blur = study_of({blur_run("a1")});
  const std::string flags = define_flags(blur, *blur.best);
  EXPECT_THAT(flags, ::testing::AllOf(HasSubstr("-DTILE=32"), HasSubstr("-DVARIANT_tiled=1"),
                                      Not(HasSubstr("BLOCK"))));

  RunRecord record = wide_run("a1", 1);
  record.results[0].config = {{"FAST", true}, {"T", std::string("it's $(x)")}};
  hold_finals(record);
  const Study imported = study_of({record});
  EXPECT_EQ(define_flags(imported, *imported.best), R"(-DFAST=1 '-DT=it'\''s $(x)')");
}

TEST(ReportCandidates, MatchValuesHoweverTheyAreSpelledAndParametersOnlyExactly) {
  CandidateTable table;
  table.put({.config = {{"A", std::int64_t{1}}}});
  table.put({.config = {{"A", std::int64_t{1}}, {"B", 0.5}}});
  EXPECT_EQ(table.find({{"A", true}}), 0);
  EXPECT_EQ(table.find({{"A", 1.0}, {"B", 0.5}}), 1);
  EXPECT_EQ(table.find({{"B", 0.5}}), std::nullopt);
  EXPECT_EQ(table.find({{"A", std::string("1")}}), std::nullopt);
  EXPECT_EQ(to_text(table.config(0)), "A=1");
}

TEST(RunFilters, MatchesPartsOfNamesAndSizes) {
  const warptune::Run run = blur_run("abc1", "NVIDIA H100").run;
  for (const char* size : {"1000x1000", "1000", "type=f32", "cols=1000,type=f32"}) {
    EXPECT_TRUE(RunFilter{.sizes = {size}}.includes(run)) << size;
  }
  for (const char* size : {"1000x999", "type=f16", "steps=3", "1000x1000x1000"}) {
    EXPECT_FALSE(RunFilter{.sizes = {size}}.includes(run)) << size;
  }
  EXPECT_TRUE((RunFilter{.kernels = {"copy", "blur"}, .gpus = {"h100"}, .runs = {"ab"}}.includes(run)));
  EXPECT_FALSE((RunFilter{.kernels = {"blur"}, .gpus = {"h200"}}.includes(run)));
  EXPECT_THROW(RunFilter{.sizes = {"0x5"}}.fitted_to({&run, 1}).includes(run), InputError);
}

}  // namespace
}  // namespace warptune::testing
