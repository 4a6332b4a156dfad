#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "db/base/words.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "tests/formats/made_up_runs.hpp"

namespace warptune::testing {
namespace {

/// Every field differs from its default.
RunRecord full_run(const std::string& fingerprint) {
  const Config winner{{"A", 1}, {"B", 2.0}, {"C", true}, {"D", "1"}};
  return {{.id = "r1",
           .gpu = {"GPU \"é\"", 90, 132, 232448, 50 << 20},
           .kernel = "transpose",
           .fingerprint = fingerprint,
           .problem = parse_problem("rows=3,cols=4,type=f16"),
           .origin = Origin::Emulated,
           .driver = "580.1",
           .compiler = "13.0",
           .cache = CacheMode::Warm,
           .objective = Objective::Energy,
           .strategy = "auto",
           .seed = ~std::uint64_t{0},
           .started_ms = 1'700'000'000'123,
           .bytes = 1e15,
           .traffic = "read",
           .ceiling = true,
           .copy_gbps = 2975.25,
           .finished = true,
           .elapsed_s = 0.1 + 0.2,
           .budget_s = 60,
           .caveats = {true, true, true, true, true}},
          {{winner,
            Status::Ok,
            {1.0 / 3, 0.3, 0.4, 20},
            "",
            {32, 8, 4096},
            0.75,
            std::int64_t{1} << 40,
            61.5,
            2.5,
            1e-7},
           {{{"A", -2}}, Status::CompileFailed, {}, "k.cu(3): error: \"x\"\n\t^ \\ \x01"},
           {{{"A", 3}, {"E", "x, y"}}, Status::Crashed},
           {{{"A", 4}}, Status::WrongOutput},
           {{{"A", 5}}, Status::TimedOut},
           {{{"A", 6}}, Status::CannotLaunch}},
          {{winner, {0.25, 0.125, 0.5, 200}, 0.5, false, true},
           {{{"A", 7}}, {0.5, 0.125, 0.75, 200}, 0.75, true}}};
}

TEST(JsonExport, LosesNothing) {
  const StoredSpec spec = to_stored(*builtin_spec("transpose"));
  const RunRecord record = full_run(spec.fingerprint);
  const std::string text = Stored({record}, {spec}).exported(export_json);
  // Also after a tool has sorted and indented it.
  for (const std::string& saved : {text, nlohmann::json::parse(text).dump(4)}) {
    const Recording recording = recording_of(saved);
    ASSERT_EQ(recording.runs.size(), 1);
    EXPECT_EQ(recording.runs[0].run, record.run);
    EXPECT_EQ(recording.runs[0].run.gpu.shared_bytes, record.run.gpu.shared_bytes);
    EXPECT_EQ(recording.runs[0].run.gpu.l2_bytes, record.run.gpu.l2_bytes);
    EXPECT_EQ(recording.runs[0].results, record.results);
    EXPECT_EQ(recording.runs[0].finalists, record.finalists);
    EXPECT_EQ(recording.specs, std::vector{spec});
    EXPECT_EQ(Stored(recording.runs, recording.specs).exported(export_json), text);
  }
}

TEST(JsonExport, HasThePromisedFields) {
  EXPECT_EQ(
      Stored({made_up_run("G", "k", "8", {{{{"A", 1}}, 2.5}})}).exported(export_json),
      R"({"format":"warptune","format_version":2,
"columns":["config","status","time_us","low_us","high_us","samples","registers","spill_bytes","shared_bytes",)"
      R"("occupancy","memory_bytes","compile_ms","measure_ms","at_s","message","inconclusive","max_error"],
"specs":[],
"runs":[
{"id":"Gk8","gpu":"G","kernel":"k","problem":"x=8","fingerprint":"","arch":90,"sm_count":132,"shared_bytes":49152,)"
      R"("l2_bytes":0,"origin":"measured","driver":"","compiler":"","cache":"cold","objective":"time","strategy":"",)"
      R"("seed":0,"started_ms":1700000000000,"bytes":0,"traffic":"copy","ceiling":false,"copy_gbps":0,)"
      R"("finished":true,"elapsed_s":0,"budget_s":0,"caveats":[],"dropped":0,"checks":"","sampled":false,
"finalists":[
{"config":{"A":1},"time_us":2.5,"low_us":2.5,"high_us":2.5,"samples":9,"energy_j":0,"tie":false,"is_default":false}
],
"parameters":["A"],
"results":[
[[1],"ok",2.5,2.5,2.5,9]
]}
]}
)");
}

std::vector<RunRecord> three_subjects() {
  return {made_up_run("H100", "k", "8x8", {{{{"A", 1}}, 2}}),
          made_up_run("H100 PCIe", "k", "8x16", {{{{"A", 2}}, 3}}),
          made_up_run("A100", "other", "n=4", {{{{"B", 3}}, 4}})};
}

TEST(JsonExport, DoesNotDependOnTheOrderOfStoring) {
  std::vector<RunRecord> runs = three_subjects();
  const std::string text = Stored(runs).exported(export_json);
  std::ranges::reverse(runs);
  EXPECT_EQ(Stored(runs).exported(export_json), text);
}

TEST(Exports, AreFiltered) {
  Stored stored(three_subjects());
  const auto gpus = [&](const RunFilter& filter) {
    std::vector<std::string> names;
    for (const RunRecord& record : recording_of(stored.exported(export_json, filter)).runs) {
      names.push_back(record.run.gpu.name);
    }
    return joined(names);
  };
  EXPECT_EQ(gpus({.kernels = {"k"}}), "H100, H100 PCIe");
  EXPECT_EQ(gpus({.gpus = {"h100"}}), "H100");
  EXPECT_EQ(gpus({.gpus = {"pcie", "A100"}}), "H100 PCIe, A100");
  EXPECT_EQ(gpus({.sizes = {"y=16"}}), "H100 PCIe");
  EXPECT_EQ(gpus({.kernels = {"other"}, .gpus = {"H100"}}), "");
}

TEST(Exports, KeepTheFinalistsTheVariantsAndABoundedSpread) {
  const Spec spec = *builtin_spec("transpose");
  std::vector<std::pair<Config, double>> times;
  times.reserve(1000 + spec.variants.size());
  for (int i = 0; i < 1000; ++i)
    times.push_back({{{"A", i / 100}, {"B", i % 100 / 10}, {"C", i % 10}}, 10 + i / 3.0});
  for (const Variant& variant : spec.variants) times.emplace_back(variant.config, 50.1);
  RunRecord record = made_up_run("G", "transpose", "8", times);
  record.run.fingerprint = fingerprint(spec);
  record.results.push_back({.config = {{"A", -1}}, .status = Status::Crashed});
  Stored stored({record}, {to_stored(spec)});
  const auto kept = [&](std::size_t others) {
    return recording_of(stored.exported(export_json, {}, others)).runs.at(0);
  };

  EXPECT_EQ(kept(0).results.size(), 1 + spec.variants.size());
  EXPECT_EQ(kept(5000).results.size(), record.results.size());
  const RunRecord thin = kept(60);
  EXPECT_EQ(thin.finalists, record.finalists);
  EXPECT_EQ(thin.results.size(), 61 + spec.variants.size());
  EXPECT_EQ(thin.results.back().status, Status::Crashed);
  for (int a = 0; a < 10; ++a) {
    EXPECT_EQ(std::ranges::count(thin.results, Config{{"A", a}, {"B", 0}, {"C", 0}}, &Result::config), 1);
  }
  const auto is_slow = [](const Result& result) { return result.timing.median_us > 10 + 500 / 3.0; };
  EXPECT_NEAR(static_cast<double>(std::ranges::count_if(thin.results, is_slow)), 20, 2);
}

TEST(T4Export, ComesBackWithItsStatusesAndWinner) {
  const RunRecord record = full_run("");
  const std::string text = Stored({record}).exported(export_t4);
  const auto json = nlohmann::json::parse(text);
  EXPECT_EQ(json["results"][0]["measurements"][0]["value"], 0.00025);
  EXPECT_EQ(json["results"][0]["timestamp"], "2023-11-14T22:13:20.123+00:00");
  EXPECT_EQ(json["results"][1]["invalidity"], "compile");
  EXPECT_EQ(json["results"][1]["correctness"], 0);

  const RunRecord back = recording_of(text).runs.at(0);
  EXPECT_EQ(back.run.gpu.name, record.run.gpu.name);
  EXPECT_EQ(back.run.problem, record.run.problem);
  ASSERT_EQ(back.results.size(), record.results.size() + 1);
  for (std::size_t i = 0; i < record.results.size(); ++i)
    EXPECT_EQ(back.results[i].status, record.results[i].status);
  EXPECT_EQ(back.finalists.at(0).timing.median_us, 0.25);
}

TEST(T4Export, WarnsOfSeveralGpusKernelsOrSizesAndKeepsThemApart) {
  Stored stored(three_subjects());
  const Recording back = recording_of(stored.exported(export_t4));
  EXPECT_THAT(stored.summary.notes, ::testing::Contains(::testing::HasSubstr("mixes 3")));
  ASSERT_EQ(back.runs.size(), 3);
  EXPECT_EQ(back.runs[2].run.gpu.name, "H100 PCIe");
  EXPECT_EQ(back.runs[2].finalists.at(0).timing.median_us, 3);
}

TEST(CsvExport, TextThatStartsLikeAFormulaStaysText) {
  RunRecord record = made_up_run("=GPU()", "+k", "8x4", {{{{"@p", "-x"}, {"n", -5}, {"status", " =1"}}, 2}});
  record.run.id = "r";
  record.run.bytes = 8000;
  record.results.push_back({.config = {{"n", 1}}, .status = Status::Crashed, .message = "\t=a,\"b\"\n\xFF"});
  EXPECT_EQ(
      Stored({record}).exported(export_csv),
      "gpu,kernel,size,run,origin,cache,caveats,status,rank,tie,time_us,low_us,high_us,samples,gbps,energy_j,"
      "registers,spill_bytes,shared_bytes,occupancy,memory_bytes,compile_ms,measure_ms,at_s,message,'@p,n,"
      "param_status\r\n"
      "'=GPU(),'+k,\"x=8,y=4\",r,measured,cold,,ok,1,false,2,2,2,9,4,,0,0,0,0,0,0,0,0,,'-x,-5,' =1\r\n"
      "'=GPU(),'+k,\"x=8,y=4\",r,measured,cold,,crashed,,,,,,,,,0,0,0,0,0,0,0,0,\"'\t=a,\"\"b\"\"\n?\",,1,"
      "\r\n");
}

TEST(T4Export, EmulatedTimesComeBackAsEmulated) {
  RunRecord record = made_up_run("G", "k", "n=1", {{{{"A", 1}}, 2}});
  record.run.origin = Origin::Emulated;
  EXPECT_EQ(recording_of(Stored({record}).exported(export_t4)).runs.at(0).run.origin, Origin::Emulated);
}

TEST(Exports, CountWhatTheyLeaveOut) {
  Stored stored({made_up_run("G", "k", "n=1", {{{{"A", 1}}, 2}, {{{"A", 2}}, 3}, {{{"A", 3}}, 4}})});
  const RunRecord thin = recording_of(stored.exported(export_json, {}, 0)).runs.at(0);
  EXPECT_GT(thin.run.dropped, 0);
  EXPECT_EQ(thin.run.dropped + std::ssize(thin.results), 3);
}

}  // namespace
}  // namespace warptune::testing
