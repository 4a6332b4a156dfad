#include "db/lookup/catalog.hpp"

#include <gmock/gmock.h>

#include "db/model/gpu_names.hpp"
#include "db/spec/format/builtin.hpp"
#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Lookup : public ::testing::Test {
 protected:
  void store(const std::vector<RunRecord>& records) { add(dir_ / "user.db", records, {scale_spec()}); }
  void ship(const std::vector<RunRecord>& records) { add(dir_ / "shipped.db", records, {scale_spec()}); }

  Choice ask(const std::string& size) {
    question_.size = size;
    return Catalog(open_for_reading({dir_ / "user.db", dir_ / "shipped.db"})).choose(question_);
  }

  std::string answer(const std::string& size) {
    const Choice choice = ask(size);
    return std::string(name_of(choice.match)) + " " + to_text(choice.config);
  }

  ScratchDir dir_;
  LookupRequest question_{.kernel = "scale", .gpu_name = big_gpu().name};
};

TEST_F(Lookup, ShapesOfEqualAreaHaveSeparateWinnersAndTheNearestShapeAnswers) {
  store({tuned("64x65536", {timed(tile(64), 1)}), tuned("65536x64", {timed(tile(128), 2)}),
         tuned("2048x2048", {timed(tile(256), 3)})});
  EXPECT_EQ(answer("65536x64"), "exact TILE=128 VEC=1");
  EXPECT_EQ(answer("100x50000"), "nearest_size TILE=64 VEC=1");
  EXPECT_EQ(answer("20000x100"), "nearest_size TILE=128 VEC=1");
  const Choice choice = ask("3000x1500");
  EXPECT_EQ(choice.config, tile(256));
  EXPECT_EQ(choice.source->timing.median_us, 3);
  EXPECT_EQ(choice.job.timed.at(0).grid[0], 17579);
}

TEST_F(Lookup, ARoundSizePrefersARoundNeighbourAndAnOddOneAnOdd) {
  store({tuned("8192x8192", {timed(tile(64), 1)}), tuned("8191x8193", {timed(tile(128), 1)})});
  EXPECT_EQ(ask("6000x9000").config, tile(64));
  EXPECT_EQ(ask("9001x6001").config, tile(128));
}

TEST_F(Lookup, SizesThatAFloatCannotTellApartKeepTheirOwnWinners) {
  store({tuned("1000000000x4", {timed(tile(64), 1)}), tuned("1000000004x4", {timed(tile(128), 1)})});
  EXPECT_EQ(answer("1000000000x4"), "exact TILE=64 VEC=1");
  EXPECT_EQ(answer("1000000004x4"), "exact TILE=128 VEC=1");
}

TEST_F(Lookup, SaysHowFarAnAnswerIsAndRefusesOneThatIsTooFar) {
  EXPECT_EQ(Catalog({}).choose({.kernel = "transpose", .arch = 90}).distance(), std::nullopt);
  store({tuned("1024x1024", {timed(tile(64), 1)})});
  EXPECT_EQ(ask("1024x1024").distance(), 0);
  EXPECT_EQ(ask("8192x64").distance(), 5);
  question_.max_distance = 2;
  EXPECT_EQ(answer("4096x1024"), "nearest_size TILE=64 VEC=1");
  EXPECT_THAT([&] { ask("8192x1024"); }, ThrowsMessage<NoAnswer>(HasSubstr("within a distance of 2")));
}

TEST_F(Lookup, PrefersANeighbourWhoseBlocksAreNotMostlyIdle) {
  store({tuned("1x1024", {timed(tile(1024), 1)}), tuned("1x4096", {timed(tile(32), 1)})});
  EXPECT_EQ(ask("1x512").config, tile(1024));
  EXPECT_EQ(ask("1x64").config, tile(32));
}

TEST_F(Lookup, ARuleSkipsWhatIsIllegalOrHasFailedAndAppliesOnlyToItsVersion) {
  RunRecord sampled = tuned("1024x1024", {timed(tile(32), 1), timed(tile(64, 4), 2), timed(tile(128), 3)});
  for (const Result& result : std::span(sampled.results).subspan(1))
    sampled.finalists.push_back({result.config, result.timing});
  sampled.run.sampled = true;
  sampled.run.portfolio = {parse_size_range("1..2048x1..2048", sampled.run.problem),
                           {{"rows <= 1024", tile(64, 4)}, {"True", tile(128)}}};
  RunRecord failure = tuned("8x8", {failed(tile(64, 4))});
  failure.finalists.clear();
  store({sampled, failure});
  EXPECT_EQ(answer("1024x1024"), "nearest_size TILE=64 VEC=4");
  EXPECT_EQ(ask("1024x1024").source->timing.median_us, 2);
  EXPECT_EQ(answer("1024x1023"), "nearest_size TILE=128 VEC=1");
  EXPECT_EQ(answer("1025x1024"), "nearest_size TILE=128 VEC=1");
  EXPECT_EQ(answer("8x8"), "nearest_size TILE=128 VEC=1");
  EXPECT_EQ(answer("2049x1024"), "nearest_size TILE=32 VEC=1");
  question_.fingerprint = stored_spec(scale_rules, "// edited").fingerprint;
  EXPECT_EQ(answer("1025x1024"), "nearest_size TILE=32 VEC=1");
}

TEST_F(Lookup, NeverCrossesLabels) {
  store({tuned("1024x1024", {timed(tile(64), 1)})});
  EXPECT_EQ(answer("1024x1024,type=f64"), "default TILE=32 VEC=2");
  EXPECT_THROW(ask("type=f16"), InputError);
}

TEST_F(Lookup, AnIllegalWinnerYieldsToACloseRunnerUpOrElseToAFartherWinner) {
  store({tuned("1024x1024", {timed(tile(64, 4), 10), timed(tile(64, 2), 10.1), timed(tile(64, 1), 20)}),
         tuned("4096x4096", {timed(tile(256), 100)})});
  EXPECT_EQ(answer("1024x1026"), "nearest_size TILE=64 VEC=2");
  EXPECT_EQ(ask("1024x1026").source->timing.median_us, 10.1);
  EXPECT_EQ(answer("1024x1025"), "nearest_size TILE=256 VEC=1");
}

TEST_F(Lookup, AnswersKeepToTheGpusArchitectureAndSharedMemory) {
  store({tuned("1024x1024", {timed(tile(1024), 10), timed(tile(512), 11), timed(tile(256), 12)})});
  question_.gpu_name = "Tesla T4";
  EXPECT_EQ(answer(""), "similar_gpu TILE=256 VEC=1");
  question_.gpu_name = "Mystery";
  EXPECT_EQ(answer(""), "similar_gpu TILE=256 VEC=1");
  question_.arch = 90;
  EXPECT_EQ(answer(""), "similar_gpu TILE=1024 VEC=1");
}

TEST_F(Lookup, AnUnknownGpuPrefersTheSameArchitectureToACloserSize) {
  store({tuned("8192x8192", {timed(tile(64), 1)}), tuned("1024x1024", {timed(tile(128), 1)}, small_gpu())});
  question_.device = Gpu{"Acme Bigger", 90, 144, 232448};
  EXPECT_EQ(answer("1024x1024"), "similar_gpu TILE=64 VEC=1");
  question_.device = big_gpu();
  EXPECT_EQ(answer("1024x1024"), "nearest_size TILE=64 VEC=1");
  question_.device->sm_count = 16;
  EXPECT_EQ(answer("8192x8192"), "similar_gpu TILE=64 VEC=1");
}

TEST_F(Lookup, PinsAndAlignmentReachBeyondTheFinals) {
  store({tuned("1024x1024", {timed(tile(64, 4), 10), timed(tile(128, 1), 40), timed(tile(128, 2), 30)}),
         tuned("1024x1028", {timed(tile(128, 4), 10)})});
  question_.pins = parse_bindings("TILE=128");
  EXPECT_EQ(answer(""), "exact TILE=128 VEC=2");
  question_.alignment = 4;
  EXPECT_EQ(answer(""), "exact TILE=128 VEC=1");
  question_.pins = parse_bindings("TILE=256");
  EXPECT_EQ(answer(""), "default TILE=256 VEC=1");
  question_.pins = parse_bindings("TIEL=256");
  EXPECT_THAT([&] { ask(""); }, ThrowsMessage<InputError>(HasSubstr("did you mean 'TILE'")));
}

TEST_F(Lookup, AnIllegalDefaultIsAdjustedOrRefused) {
  store({});
  EXPECT_EQ(answer("33x31"), "default TILE=32 VEC=1");
  EXPECT_THAT([&] { ask("13x32"); }, ThrowsMessage<NoAnswer>(HasSubstr("rows != 13")));
  EXPECT_THROW(ask("4611686018427387904x4"), NoAnswer);
}

TEST_F(Lookup, AcceptRefusesWeakerMatches) {
  store({tuned("1024x1024", {timed(tile(64), 1)})});
  question_.accept = Match::Exact;
  EXPECT_EQ(ask("1024x1024").match, Match::Exact);
  EXPECT_THROW(ask("512x512"), NoAnswer);
  question_.accept = Match::NearestSize;
  EXPECT_EQ(ask("512x512").match, Match::NearestSize);
  question_.device = small_gpu();
  EXPECT_THROW(ask("1024x1024"), NoAnswer);
  question_.accept = Match::SimilarGpu;
  EXPECT_THROW(ask("type=f64"), NoAnswer);
}

TEST_F(Lookup, SaysWhatMadeAnAnswerStaleAndWhatChangedInTheToolchain) {
  store({tuned("1024x1024", {timed(tile(64), 1)})});
  question_.driver = "580.1";
  EXPECT_EQ(ask("").stale_reason + ask("").toolchain_change, "");
  question_.fingerprint = stored_spec(scale_rules, "// edited").fingerprint;
  question_.driver = "590.2";
  question_.compiler = "13.1";
  EXPECT_EQ(answer(""), "exact TILE=64 VEC=1");
  EXPECT_EQ(ask("").stale_reason, "the source changed");
  EXPECT_EQ(ask("").toolchain_change,
            "the driver changed from 580.1 to 590.2; the compiler changed from 13.0 to 13.1");
}

TEST_F(Lookup, TuningAnEditedKernelMakesItsOtherSizesStale) {
  const StoredSpec edited = stored_spec(scale_rules, "// edited");
  RunRecord later = tuned("64x64", {timed(tile(128), 1)});
  later.run.fingerprint = edited.fingerprint;
  later.run.started_ms += 1;
  add(dir_ / "user.db", {tuned("1024x1024", {timed(tile(64), 1)}), later}, {scale_spec(), edited});
  EXPECT_EQ(ask("1024x1024").stale_reason, "the source changed");
  EXPECT_EQ(ask("64x64").stale_reason, "");
}

TEST_F(Lookup, BuiltInKernelsHaveLegalDefaultsWithoutAnyDatabaseAndAreStaleAgainstTheirOwnSource) {
  question_.gpu_name = "";
  for (const std::string& name : builtin_names()) {
    question_.kernel = name;
    EXPECT_EQ(ask("").match, Match::Default) << name;
    EXPECT_FALSE(ask("33").job.timed.empty()) << name;
  }
  const Spec spec = builtin_spec(question_.kernel).value();
  RunRecord record = sample_record("a", 1, {timed(default_config(spec), 5)});
  record.run.kernel = spec.name;
  record.run.problem = default_problem(spec);
  store({record});
  EXPECT_EQ(ask("").match, Match::Exact);
  EXPECT_NE(ask("").stale_reason, "");
  question_.kernel = "transpoze";
  EXPECT_THAT([&] { ask(""); }, ThrowsMessage<UnknownKernel>(HasSubstr("did you mean 'transpose'")));
}

TEST_F(Lookup, AUsersKernelMayHaveABuiltInOnesNameButAnOldBuiltInIsStale) {
  question_.kernel = "transpose";
  Spec spec = from_stored(scale_spec());
  const auto tune = [&](std::int64_t started_ms) {
    spec.name = "transpose";
    RunRecord record =
        sample_record(std::to_string(started_ms), started_ms, {timed(default_config(spec), 5)});
    record.run.kernel = spec.name;
    record.run.problem = default_problem(spec);
    record.run.fingerprint = fingerprint(spec);
    add(dir_ / "user.db", {record}, {to_stored(spec)});
  };
  tune(1);
  EXPECT_EQ(answer(""), "exact TILE=32 VEC=2");
  EXPECT_EQ(ask("").stale_reason, "");
  spec = builtin_spec("transpose").value();
  spec.files[spec.source] += "// an earlier release";
  tune(2);
  EXPECT_EQ(ask("").stale_reason, "the source changed");
}

TEST_F(Lookup, TheUsersDatabaseTakesPrecedenceOverTheShippedOne) {
  ship({tuned("1024x1024", {timed(tile(64), 1)}), tuned("64x64", {timed(tile(256), 1)})});
  store({tuned("1024x1024", {timed(tile(128), 9)})});
  EXPECT_EQ(ask("1024x1024").config, tile(128));
  EXPECT_EQ(answer("64x64"), "exact TILE=256 VEC=1");
  EXPECT_EQ(ask("64x64").source->database, (dir_ / "shipped.db").string());
}

TEST_F(Lookup, WhatFailedForTheUserIsNotServedFromAnywhereElse) {
  ship({tuned("1024x1024", {timed(tile(64), 10), timed(tile(128), 11), timed(tile(256), 12)})});
  std::vector failures{tuned("1024x1024", {failed(tile(64))}), tuned("1000x1000", {failed(tile(128))}),
                       tuned("type=f64", {failed(tile(32, 2))})};
  for (RunRecord& record : failures) record.finalists.clear();
  store(failures);
  EXPECT_EQ(answer("1024x1024"), "exact TILE=128 VEC=1");
  EXPECT_EQ(answer("1000x1000"), "nearest_size TILE=256 VEC=1");
  EXPECT_EQ(answer("type=f64"), "default TILE=64 VEC=2");
}

TEST_F(Lookup, PrefersTheCacheModeAndObjectiveAskedFor) {
  std::vector records{tuned("", {timed(tile(64), 1)}), tuned("1024", {timed(tile(128), 1)}),
                      tuned("1024x1024", {timed(tile(256), 1)})};
  records[1].run.cache = CacheMode::Warm;
  records[2].run.objective = Objective::Energy;
  store(records);
  EXPECT_EQ(ask("").config, tile(64));
  question_.cache = CacheMode::Warm;
  EXPECT_EQ(ask("").config, tile(128));
  question_.objective = Objective::Energy;
  EXPECT_EQ(ask("").config, tile(256));
}

TEST_F(Lookup, ReplaysNeverAnswerAndEmulationsOnlyForTheirOwnDevice) {
  std::vector records{tuned("", {timed(tile(64), 1)}), tuned("", {timed(tile(128), 1)}, {"CPU", 90, 2})};
  records[0].run.origin = Origin::Replayed;
  records[1].run.origin = Origin::Emulated;
  store(records);
  EXPECT_EQ(ask("").match, Match::Default);
  question_.gpu_name = "CPU";
  EXPECT_EQ(answer(""), "exact TILE=128 VEC=1");
}

TEST_F(Lookup, ImportsAnswerWithoutASpec) {
  store({imported("4096x4096", {timed(tile(7), 1), timed(tile(8, 2), 2)}, "NVIDIA A100-PCIE-40GB")});
  question_ = {.kernel = "foreign"};
  EXPECT_EQ(answer(""), "exact TILE=7 VEC=1");
  EXPECT_EQ(answer("2000x2000"), "nearest_size TILE=7 VEC=1");
  EXPECT_EQ(ask("").stale_reason, "");
  EXPECT_THROW(ask("1x2x3"), NoAnswer);
  EXPECT_THROW(ask("-5"), InputError);
  question_.pins = parse_bindings("VEC=2");
  EXPECT_EQ(answer(""), "exact TILE=8 VEC=2");
  question_.pins = parse_bindings("VEC=3");
  EXPECT_THROW(ask(""), NoAnswer);

  store({imported("4096x4096", {timed(tile(9), 1)}, "MI250X"),
         imported("64x64", {timed(tile(10), 1)}, "MI250X")});
  question_.pins = {};
  EXPECT_THAT([&] { ask(""); }, ThrowsMessage<InputError>(HasSubstr("MI250X, NVIDIA A100-PCIE-40GB")));
  question_.gpu_name = "mi250x";
  EXPECT_THAT([&] { ask(""); }, ThrowsMessage<InputError>(HasSubstr("several sizes")));
  question_.device = Gpu{"NVIDIA A100-PCIE-40GB", 80, 108};
  EXPECT_EQ(answer(""), "exact TILE=7 VEC=1");
  question_.device = Gpu{"NVIDIA A30", 80, 56};
  EXPECT_EQ(answer("64x64"), "similar_gpu TILE=7 VEC=1");
}

TEST(GpuNames, APartOfANameIsWholeWordsAndMustBeUnambiguous) {
  const std::vector<Gpu> known{{"NVIDIA H100 80GB HBM3"}, {"NVIDIA H200 NVL"}, {"NVIDIA A100-SXM4-80GB"}};
  EXPECT_EQ(gpu_with_words("h100", known), known[0]);
  EXPECT_EQ(gpu_with_words("A100 SXM4", known), known[2]);
  EXPECT_EQ(gpu_with_words("A10", known), std::nullopt);
  EXPECT_EQ(gpu_with_words("NVIDIA H200", known), std::nullopt);
  EXPECT_THAT([&] { gpu_with_words("80GB", known); }, ThrowsMessage<InputError>(HasSubstr("could be any")));
}

TEST(GpuNames, ImplyTheirArchitecture) {
  for (const auto& [name, arch] : std::map<std::string, int>{{"sm_120", 120},
                                                             {"NVIDIA H100 PCIe", 90},
                                                             {"NVIDIA RTX A4000", 86},
                                                             {"NVIDIA RTX 4000 Ada Generation", 89},
                                                             {"Quadro RTX 4000", 75},
                                                             {"GeForce_RTX_2080_Ti", 75},
                                                             {"NVIDIA A10", 86},
                                                             {"AMD Instinct MI250X", 0}}) {
    EXPECT_EQ(arch_from_name(name), arch) << name;
  }
}

}  // namespace
}  // namespace warptune::testing
