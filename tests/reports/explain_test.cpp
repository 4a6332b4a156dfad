#include <nlohmann/json.hpp>

#include "db/base/transformed.hpp"
#include "reports/analysis/trade_offs.hpp"
#include "reports/explain/causes.hpp"
#include "reports/explain/explanation.hpp"
#include "tests/reports/stored_studies.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

using namespace reports;

/// Figures in which no rule finds anything, on a GPU with 100 SMs.
struct Healthy {
  Run run{.gpu = {"Alpha", 90, 100, 227L * 1024}, .bytes = 1000};
  Figures figures{.resources = {32},
                  .occupancy = 1,
                  .blocks = 8000,
                  .block_threads = 256,
                  .counters = {{"instructions", 1000},
                               {"threads_per_instruction", 32},
                               {"shared_loads", 100},
                               {"shared_load_conflicts", 5},
                               {"loaded_sectors", 400},
                               {"stored_sectors", 400},
                               {"loaded_bytes_per_sector", 32},
                               {"stored_bytes_per_sector", 32},
                               {"dram_read_bytes", 500},
                               {"dram_written_bytes", 500}}};
};

std::string causes_with(const std::function<void(Figures&)>& change) {
  Healthy healthy;
  change(healthy.figures);
  std::string text;
  for (const Cause& cause : causes_of(healthy.figures, healthy.run))
    text += cause.rule + ": " + cause.text + ".";
  return text;
}

std::string causes_with(const Counters& changed) {
  return causes_with([&](Figures& figures) {
    for (const auto& [name, value] : changed) figures.counters[name] = value;
  });
}

std::vector<std::string> sentences_of(const RunRecord& record) {
  const Study study = study_of({record});
  return transformed(explain(study, usual_figures(study)).findings, &Finding::text);
}

TEST(Causes, FollowFromCounters) {
  EXPECT_EQ(causes_with(Counters{}), "");
  EXPECT_EQ(causes_with({{"shared_load_conflicts", 3100}}),
            "bank_conflicts: has 31 bank conflicts per load from shared memory.");
  EXPECT_EQ(causes_with({{"stored_bytes_per_sector", 4}, {"stored_sectors", 3200}}),
            "uncoalesced_writes: has uncoalesced writes, which use 4 of each sector's 32 bytes.");
  EXPECT_THAT(causes_with({{"loaded_bytes_per_sector", 8}, {"loaded_sectors", 1600}}),
              HasSubstr("uncoalesced_reads"));
  EXPECT_EQ(causes_with({{"threads_per_instruction", 1.5}}),
            "idle_threads: runs each instruction on only 1.5 of a warp's 32 threads.");
  EXPECT_EQ(causes_with({{"dram_read_bytes", 1500}}),
            "extra_traffic: moves 2.00 times the bytes that it must.");
}

TEST(Causes, IgnoreWhatIsASmallPartOfTheJob) {
  EXPECT_EQ(causes_with({{"stored_bytes_per_sector", 4}, {"stored_sectors", 4}}), "");
  EXPECT_EQ(causes_with({{"shared_loads", 1}, {"shared_load_conflicts", 31}}), "");
}

TEST(Causes, FollowFromResourcesAndGeometryWithoutCounters) {
  EXPECT_THAT(causes_with([](Figures& f) { f.resources.spill_bytes = 96; }), HasSubstr("spills 96 bytes"));
  EXPECT_EQ(causes_with([](Figures& f) { f.blocks = 16; }),
            "small_grid: launches only 16 blocks for 100 SMs, so 84% of the GPU is idle.");
  EXPECT_THAT(causes_with([](Figures& f) { f.blocks = 880; }),
              HasSubstr("1.10 waves of blocks, so the last wave leaves 45%"));
  EXPECT_THAT(causes_with([](Figures& f) { f.occupancy = 0.25, f.resources.registers = 128; }),
              HasSubstr("25% by its 128 registers"));
  EXPECT_THAT(causes_with([](Figures& f) { f.occupancy = 0.25, f.resources.shared_bytes = 100'000; }),
              HasSubstr("bytes of shared memory"));
  EXPECT_EQ(causes_with([](Figures& f) { f = {}; }), "");
}

TEST(Explanations, NameOnlyWhatTellsTwoConfigurationsApart) {
  RunRecord record = blur_run("a1");
  EXPECT_THAT(sentences_of(record),
              ::testing::Contains(
                  "The default takes 39% longer than the winner, and the figures do not single out why."));
  const Counters conflicts{{"instructions", 1000}, {"shared_loads", 100}, {"shared_load_conflicts", 3100}};
  record.run.profiles = {{blur_config("direct", 16, 0, 128), conflicts},
                         {record.finalists[0].config, {{"instructions", 900}}}};
  EXPECT_THAT(sentences_of(record),
              ::testing::Contains("The default takes 39% longer than the winner: it has 31 bank conflicts "
                                  "per load from shared memory."));
  record.run.profiles[1].counters = conflicts;
  EXPECT_THAT(sentences_of(record),
              ::testing::IsSupersetOf(
                  {"The winner has 31 bank conflicts per load from shared memory.",
                   "The default takes 39% longer than the winner, and the figures do not single out why."}));
}

TEST(Explanations, StateTheCeilingThatBindsOrNone) {
  RunRecord record = blur_run("a1", "Alpha", 0.8 / 0.97);
  EXPECT_EQ(sentences_of(record)[0],
            "The winner runs at 97% of this GPU's copy rate, so there is at most 3.0% left.");
  record = blur_run("a1", "Alpha", 0.1);
  EXPECT_THAT(sentences_of(record)[0], HasSubstr("No measured ceiling"));
  record.run.flops = 5e6;
  record.run.peak_tflops = 1;
  EXPECT_EQ(sentences_of(record)[0], "The winner runs at 50% of this GPU's arithmetic rate.");
  // A kernel far from the memory's limit may be bound by tensor cores, whose rate is unknown.
  record = blur_run("a1", "Alpha", 4);
  record.run.flops = 5e6;
  EXPECT_THAT(sentences_of(record)[0], HasSubstr("No measured ceiling"));
}

TEST(Explanations, AdviseOnTheSpace) {
  RunRecord record = blur_run("a1");
  EXPECT_THAT(sentences_of(record),
              ::testing::Contains("TILE=32 is the largest value that the spec lists, and is 1.10× faster "
                                  "than TILE=16, so try larger ones."));
  EXPECT_THAT(sentences_of(record), Not(::testing::Contains(HasSubstr("can be dropped"))));
  for (const std::int64_t block : {64, 128})
    result_of(record, blur_config("tiled", 32, 1, block)).timing = sample_timing(100.5);
  hold_finals(record);
  EXPECT_THAT(
      sentences_of(record),
      ::testing::Contains("BLOCK changes the best time at this size by less than 1%, so it can be dropped."));
}

TEST(TradeOffs, AreShownOnlyWhereErrorsDiffer) {
  EXPECT_FALSE(trade_offs(study_of({blur_run("a1")})));
  const Study study = study_of({run_with_errors()});
  const TradeOffs found = trade_offs(study).value();
  ASSERT_EQ(found.best.size(), 2);
  EXPECT_EQ(study.candidates.describe(found.best[1]), "VARIANT=tiled TILE=16 PAD=1 BLOCK=256");
}

TEST(ExplainCommand, UsesCountersThatCameThroughAMergeAndAnExport) {
  const ScratchDir folder;
  RunRecord record = run_with_errors();
  const std::string plain = store_runs(folder / "plain.db", {record}), imported = folder / "imported.db";
  record.run.profiles = {{record.finalists[0].config, {{"instructions", 900}}}};
  const auto json_of = [](std::vector<std::string> words, const std::string& database) {
    words.insert(words.end(), {"--json", "--db", database});
    const Exit exit = run_warptune(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return nlohmann::json::parse(exit.out);
  };
  json_of({"merge", store_runs(folder / "counted.db", {record})}, plain);
  json_of({"export", "-o", folder / "all.json"}, plain);
  json_of({"import", folder / "all.json"}, imported);
  EXPECT_EQ(json_of({"explain", "blur", "--stored"},
                    imported)["explanations"][0]["configs"][0]["counters"]["instructions"],
            900);
  const auto two =
      json_of({"explain", "blur", "--stored", "--config", "default", "--config", "TILE=32"}, imported);
  EXPECT_EQ(two["explanations"][0]["configs"][0]["name"], "TILE=32");
  EXPECT_EQ(json_of({"best", "blur", "--gpu", "Alpha", "--max-error", "1e-5"}, imported)["config"]["TILE"],
            16);
  EXPECT_EQ(run_warptune({"best", "blur", "--gpu", "Alpha", "--max-error", "0", "--db", imported}).status, 3);
  EXPECT_EQ(run_warptune({"explain", "blur", "--config", "TIEL=8", "--db", imported}).status, 2);
}

}  // namespace
}  // namespace warptune::testing
