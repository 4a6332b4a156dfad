#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "db/formats/timestamp.hpp"
#include "tests/formats/made_up_runs.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

Config with_bx(std::int64_t bx) { return {{"bx", bx}, {"mode", "a"}}; }

std::string three_entries() {
  return std::string(cache_opening) +
         cache_entry(
             16, R"("time": 2.0, "times": [1.9, 2.0, 2.1], "compile_time": 80, "GB/s": NaN, "x": {"y": [1]},
                            "timestamp": "2024-03-01 01:00:00.250000+01:00")") +
         cache_entry(32, R"("time": 1.5, "times": [1.4, 1.5, 1.6], "timestamp": "2024-03-01T00:00:02.75Z")") +
         cache_entry(64, R"("time": "CompilationFailedConfig")");
}

std::string closed(const std::string& open_cache) {
  return open_cache.substr(0, open_cache.rfind(',')) + "}\n}";
}

std::string refusal_of(std::string_view text) {
  try {
    recording_of(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was accepted";
}

TEST(KernelTunerCache, GivesOneRunWithItsWinner) {
  const Recording recording = recording_of(closed(three_entries()));
  ASSERT_EQ(recording.runs.size(), 1);
  const auto& [run, results, finalists] = recording.runs[0];
  EXPECT_EQ(run.gpu.name, "Test GPU");
  EXPECT_EQ(run.kernel, "axpy");
  EXPECT_EQ(to_text(run.problem), "x=640,y=480");
  EXPECT_EQ(run.origin, Origin::Imported);
  EXPECT_EQ(run.started_ms, 1709251200250);
  EXPECT_TRUE(run.finished);
  EXPECT_TRUE(run.caveats.unverified);
  EXPECT_EQ(recording.parameters.at(0).second, (std::vector<Value>{64, 32, 16}));
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0].config, with_bx(16));
  EXPECT_EQ(results[0].timing, (Timing{2000, 1900, 2100, 3}));
  EXPECT_EQ(results[0].compile_ms, 80);
  EXPECT_EQ(results[1].at_s, 2.5);
  EXPECT_EQ(results[2].status, Status::CompileFailed);
  ASSERT_EQ(finalists.size(), 2);
  EXPECT_EQ(finalists[0].config, with_bx(32));
  EXPECT_FALSE(finalists[1].tie);
}

TEST(KernelTunerCache, AnInterruptedOneIsTheSameRun) {
  const RunRecord whole = recording_of(closed(three_entries())).runs.at(0);
  const std::string open = three_entries();
  for (const std::string& text : {open, open.substr(0, open.rfind(',')), open + "}"}) {
    const RunRecord record = recording_of(text).runs.at(0);
    EXPECT_EQ(record.run.id, whole.run.id);
    EXPECT_EQ(record.results, whole.results);
    EXPECT_FALSE(record.run.finished);
  }
  EXPECT_TRUE(recording_of(cache_opening).runs.at(0).results.empty());
  EXPECT_THAT(refusal_of(open + R"("8,a": {"bx": 8, "mode": "a", "time": 0.1)"), HasSubstr("ends too early"));
}

TEST(KernelTunerCache, ReadsTheSameHoweverItWasSaved) {
  const auto cache = [](std::string_view entry) {
    return std::string(cache_opening) + std::string(entry) + "}}";
  };
  const std::string plain = cache(R"("k": {"bx": 16, "mode": "é", "time": 2.5, "GB/s": 3, "note": "x"})");
  const RunRecord expected = recording_of(plain).runs.at(0);
  for (const std::string& text :
       {nlohmann::json::parse(plain).dump(2, ' ', true),  // Sorted keys, so the entries come first.
        cache(R"("k": {"bx": "16", "mode": "é", "time": "2.5"})"),
        cache("// first\r\n"
              R"("k": /* * */ {"time": 25e-1, "mode": "\u00e9", "bx": 16,},)")}) {
    const RunRecord record = recording_of(text).runs.at(0);
    EXPECT_EQ(record.run, expected.run) << text;
    EXPECT_EQ(record.results, expected.results) << text;
  }
}

TEST(KernelTunerCache, TheIdFollowsTheContents) {
  const auto id_of = [](int bx, std::string_view time) {
    return recording_of(std::string(cache_opening) + cache_entry(bx, time)).runs.at(0).run.id;
  };
  EXPECT_NE(id_of(16, R"("time": 1)"), id_of(16, R"("time": 2)"));
  EXPECT_NE(id_of(16, R"("time": 1)"), id_of(32, R"("time": 1)"));
  const std::string a = cache_entry(16, R"("time": 1)"), b = cache_entry(32, R"("time": 2)");
  EXPECT_EQ(recording_of(std::string(cache_opening) + a + b).runs.at(0).run.id,
            recording_of(std::string(cache_opening) + b + a).runs.at(0).run.id);
}

TEST(KernelTunerCache, FailuresAndImpossibleTimesNeverWin) {
  for (const char* bad :
       {R"("time": 0)", R"("time": -1)", R"("time": NaN)", R"("time": -Infinity)", R"("time": Infinity)",
        R"("time": null)", R"("time": 1e999)", R"("time": 1e20)", R"("time": "nan")", R"("GB/s": 1)",
        R"("time": "RuntimeFailedConfig", "times": [0.1])", R"("time": 0, "times": [0.1])",
        R"("__error__": "InvalidConfig", "time": 0.1)", R"("time": 0.1, "GB/s": "RuntimeFailedConfig")"}) {
    const RunRecord record =
        recording_of(std::string(cache_opening) + cache_entry(16, bad) + cache_entry(32, R"("time": 7)"))
            .runs.at(0);
    EXPECT_EQ(record.results.at(0).status, Status::CannotLaunch) << bad;
    EXPECT_EQ(record.results.at(0).timing, Timing{}) << bad;
    ASSERT_EQ(record.finalists.size(), 1) << bad;
    EXPECT_EQ(record.finalists[0].config, with_bx(32));
  }
}

TEST(KernelTunerCache, OverlappingIntervalsAreATie) {
  const Recording recording = recording_of(std::string(cache_opening) +
                                           cache_entry(16, R"("time": 1.05, "times": [0.9, 1.05, 1.2])") +
                                           cache_entry(32, R"("time": 1.0, "times": [0.9, 1.0, 1.1])"));
  EXPECT_FALSE(recording.runs.at(0).finalists.at(0).tie);
  EXPECT_TRUE(recording.runs.at(0).finalists.at(1).tie);
}

TEST(KernelTunerCache, TheLastOfRepeatedEntriesCounts) {
  const Recording recording = recording_of(std::string(cache_opening) + cache_entry(16, R"("time": 1)") +
                                           cache_entry(16, R"("time": 3)"));
  ASSERT_EQ(recording.runs.at(0).results.size(), 1);
  EXPECT_EQ(recording.runs[0].finalists.at(0).timing.median_us, 3000);
  EXPECT_THAT(recording.notes, Contains(HasSubstr("repeat")));
}

TEST(KernelTunerCache, TakesEveryFormOfProblemSize) {
  for (const auto& [size, expected] :
       std::vector<std::pair<std::string, std::string>>{{"1e6", "x=1000000"},
                                                        {R"([4, "5", 6])", "x=4,y=5,z=6"},
                                                        {R"("callable")", ""},
                                                        {"null", ""},
                                                        {"[]", ""}}) {
    const auto text =
        fmt::format(R"({{"problem_size": {}, "tune_params_keys": ["a"], "cache": {{}}}})", size);
    EXPECT_EQ(to_text(recording_of(text).runs.at(0).run.problem), expected);
  }
}

std::string t4_result(int bx, std::string_view invalidity, std::string_view value, std::string_view unit) {
  return fmt::format(R"({{"configuration": {{"bx": {}}}, "invalidity": "{}", "correctness": 1, "times": {{}},
      "measurements": [{{"value": 9, "name": "power", "unit": "W"}}, {{"name": "time", "value": {}, "unit": "{}"}}]}},)",
                     bx, invalidity, value, unit);
}

TEST(T4File, TakesTheUnitFromEitherPlace) {
  const auto time_us = [](std::string_view unit, std::string_view metadata) {
    const auto text = fmt::format(R"({{"results": [{}], "metadata": {{{}}}}})",
                                  t4_result(1, "correct", "2", unit), metadata);
    return recording_of(text).runs.at(0).finalists.at(0).timing.median_us;
  };
  EXPECT_EQ(time_us("ms", ""), 2000);
  EXPECT_EQ(time_us("Microseconds", ""), 2);
  EXPECT_EQ(time_us("", R"("timeunit": "miliseconds")"), 2000);
  EXPECT_EQ(time_us("", R"("timeunit": "seconds")"), 2e6);
  EXPECT_EQ(time_us("ns", R"("timeunit": "seconds")"), 0.002);
  EXPECT_THAT(recording_of(R"({"results": [)" + t4_result(1, "correct", "2", "") + "]}").notes,
              Contains(HasSubstr("read in milliseconds")));
}

TEST(Timestamps, AreReadWithTheirOffsetAndWrittenInUtc) {
  for (const char* text : {"2023-12-22 09:54:05.502", "2023-12-22T09:54:05.502917Z",
                           "2023-12-22 11:24:05.502+01:30", "2023-12-22T04:54:05.502-0500"})
    EXPECT_EQ(parse_timestamp_ms(text), 1703238845502) << text;
  for (const char* text : {"", "2023-12-22", "2023-02-30 09:54:05", "22/12/2023 09:54:05"})
    EXPECT_EQ(parse_timestamp_ms(text), std::nullopt) << text;
  EXPECT_EQ(format_timestamp(1703238845002), "2023-12-22T09:54:05.002+00:00");
}

TEST(T4File, InvalidityDecides) {
  const std::vector<std::pair<std::string, Status>> meanings{
      {"compile", Status::CompileFailed},    {"runtime", Status::CannotLaunch},
      {"constraints", Status::CannotLaunch}, {"timeout", Status::TimedOut},
      {"correctness", Status::WrongOutput},  {"correct", Status::Ok}};
  for (const auto& [invalidity, status] : meanings) {
    const RunRecord record =
        recording_of(R"({"results": [)" + t4_result(1, invalidity, "2", "ms") + "]}").runs.at(0);
    EXPECT_EQ(record.results.at(0).status, status) << invalidity;
    EXPECT_EQ(record.finalists.size(), status == Status::Ok ? 1 : 0);
  }
}

TEST(Recordings, BadOnesAreRefusedWithPlaceAndCause) {
  const auto cache = [](std::string_view members) {
    return std::string(cache_opening) + cache_entry(16, members);
  };
  const auto t4 = [](const std::string& results) { return R"({"results": [)" + results + "]}"; };
  const auto ours = [](const std::string& members) {
    return R"({"format": "warptune", "runs": [{"id": "i", "gpu": "g", "kernel": "k", )" + members + "}]}";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "results.json: line 1, column 1: the file ends too early"},
      {"[]", "not a Kernel Tuner cache"},
      {"{}", "it has no 'cache'"},
      {"{} {}", "expected the end of the file"},
      {R"({"ConfigurationSpace": {}})", "T1"},
      {"{\n  \"a\": 1\n  \"b\": 2}", "line 3, column 3: expected ',' or '}'"},
      {R"({"a": tru})", "found 'tru'"},
      {R"({"a": "\q"})", "backslash"},
      {R"({"a": "\ud800"})", "surrogate"},
      {R"({"a": )" + std::string(100000, '['), "deeper than the limit of 64"},
      {R"({"a": )" + std::string(100000, '1') + "}", "a shorter number"},
      {R"({"cache": {}})", "no 'tune_params_keys'"},
      {R"({"cache": {"k": {"time": 1}}, "tune_params_keys": ["a"]})", "lacks the parameter 'a'"},
      {cache(R"("time": 1, "time": 2)"), "line 4, column 44: the key 'time' is given twice"},
      {cache(R"("time": "1,5")"), "'1,5' is not a plain number"},
      {cache(R"("time": [1])"), "expected a number, but found a list"},
      {std::string(cache_opening) + R"("k": {"bx": 1, "time": 1})", "has only 1 of the 2 parameters"},
      {std::string(cache_opening) + R"("k": {"bx": 99999999999999999999})", "at most 64 bits"},
      {t4(t4_result(1, "corect", "1", "ms")), "did you mean 'correct'?"},
      {t4(t4_result(1, "correct", "1", "cycles")), "unknown unit of time 'cycles'"},
      {t4(R"({"invalidity": "correct"})"), "no 'configuration'"},
      {R"({"results": [)" + t4_result(1, "correct", "1", "ms"), "ends too early"},
      {R"({"format": "warptune", "format_version": 3, "runs": [7]})", "upgrade warptune"},
      {ours(R"("kernal": "k")"), "did you mean 'kernel'?"},
      {ours(R"("arch": 3.7)"), "expected a whole number"},
      {ours(R"("arch": 4294967297)"), "expected a whole number in range"},
      {ours(R"("origin": "guessed")"), "measured"},
      {ours(R"("parameters": ["a"], "results": [[[1, 2], "ok"]])"), "2 values for the 1"},
      {ours(R"("results": [[[1], "ok"], [[1], "ok"]], "parameters": ["a"])"), "a second result for a=1"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause));
}

TEST(Recordings, AnExportsWinnerNeedsATime) {
  const Recording recording =
      recording_of(R"({"format": "warptune", "runs": [{"id": "i", "gpu": "g", "kernel": "k",
      "finalists": [{"config": {"a": 1}, "time_us": NaN}, {"config": {"a": 2}, "time_us": -1},
                    {"config": {"a": 3}, "time_us": 5, "low_us": 5, "high_us": 5, "samples": 1, "tie": true}]}]})");
  EXPECT_EQ(recording.runs.at(0).finalists, (std::vector<Finalist>{{{{"a", 3}}, {5, 5, 5, 1}}}));
}

TEST(Recordings, PublicOnesHaveTheirKnownCountsAndBestTimes) {
  if (!exists(samples_dir() / "recordings")) GTEST_SKIP() << "the public recordings are not here";
  const std::vector<std::tuple<std::string, int, int, double>> known{
      {"convolution_A100", 4362, 161, 553.6},   {"convolution_A100.t4", 4362, 161, 553.6},
      {"convolution_A4000", 4362, 161, 1021.2}, {"convolution_MI250X", 4362, 0, 658.8},
      {"dedispersion_A100", 11130, 0, 68117},   {"dedispersion_A4000", 11130, 0, 147700},
      {"dedispersion_MI250X", 11130, 0, 49572}, {"gemm_RTX_2080_Ti", 17956, 0, 11483},
      {"gemm_RTX_3090", 17956, 0, 5657.8}};
  for (const auto& [name, entries, failed, best_us] : known) {
    const Recording recording = read_recording(samples_dir() / "recordings" / (name + ".json.gz"));
    const RunRecord& record = recording.runs.at(0);
    EXPECT_EQ(record.results.size(), entries) << name;
    EXPECT_EQ(entries - std::ranges::count(record.results, Status::Ok, &Result::status), failed) << name;
    EXPECT_NEAR(record.finalists.at(0).timing.median_us, best_us, best_us * 1e-4) << name;
  }
}

}  // namespace
}  // namespace warptune::testing
