// Files as other tuners write them. kernel_tuner/write_files.py has Kernel Tuner write those in its folder.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "db/formats/import/import.hpp"
#include "tests/formats/made_up_runs.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<std::string> config_texts(const RunRecord& record) {
  std::vector<std::string> texts;
  texts.reserve(record.results.size());
  for (const Result& result : record.results) texts.push_back(to_text(result.config));
  return texts;
}

TEST(OtherTuners, FilesThatKernelTunerWroteGiveItsWinnerAndFailures) {
  for (const char* name : {"1.4.0.cache.json", "1.4.0.t4.json", "1.5.0.cache.json", "1.5.0.t4.json"}) {
    SCOPED_TRACE(name);
    const Recording recording = read_recording(source_dir() / "tests/formats/kernel_tuner" / name);
    const RunRecord& record = recording.runs.at(0);
    EXPECT_THAT(recording.notes, ElementsAre());
    ASSERT_EQ(record.results.size(), 6);
    EXPECT_EQ(to_text(record.results[1].config), "GAIN=1.0 LANES=16 MODE=tiled");
    EXPECT_EQ(std::ranges::count(record.results, Status::CompileFailed, &Result::status), 2);
    ASSERT_EQ(record.finalists.size(), 4);
    EXPECT_EQ(to_text(record.finalists[0].config), "GAIN=0.5 LANES=32 MODE=tiled");
    EXPECT_EQ(record.finalists[0].timing, (Timing{1500, 1500, 1500, 3}));
  }
}

TEST(OtherTuners, SeveralObjectivesAreNoted) {
  EXPECT_THAT(
      recording_of(R"({"objective": ["time", "energy"], "tune_params_keys": ["a"], "cache": {}})").notes,
      Contains("it was tuned for 'time' and 'energy', and is ranked by time here"));
}

TEST(OtherTuners, WholeFloatsAreIntegersUnlessTheParameterHasFractions) {
  const auto cache = [](std::string_view a) {
    return fmt::format(R"({{"tune_params": {{"a": [16.0], "gain": [0.5, 1.0], "huge": [1e30]}},
        "cache": {{"k": {{"a": {}, "gain": 1.0, "huge": 1e30, "time": 1}}}}}})",
                       a);
  };
  const RunRecord plain = recording_of(cache("16")).runs.at(0);
  EXPECT_EQ(plain.finalists.at(0).config, (Config{{"a", 16}, {"gain", 1.0}, {"huge", 1e30}}));
  for (const char* spelling : {"16.0", "1.6e1", R"("16.0")", R"("16.000000")"})
    EXPECT_EQ(recording_of(cache(spelling)).runs.at(0).run, plain.run) << spelling;
}

Recording t4_with(std::string_view members, std::string_view metadata = "") {
  return recording_of(fmt::format(
      R"({{"metadata": {{{}}}, "results": [{{"configuration": {{"a": 1}}, "invalidity": "correct", {}}}]}})",
      metadata, members));
}

TEST(OtherTuners, T4RuntimesTakeTheUnitThatTheFileShows) {
  const auto timing = [](std::string_view name, std::string_view value, std::string_view unit,
                         std::string_view metadata = "") {
    const std::string members = fmt::format(
        R"("times": {{"runtimes": [39, 40, 41]}}, "measurements": [{{"name": "{}", "value": {}, "unit": "{}"}}])",
        name, value, unit);
    return t4_with(members, metadata).runs.at(0).finalists.at(0).timing;
  };
  const Timing microseconds{40, 39, 41, 3}, milliseconds{40e3, 39e3, 41e3, 3};
  EXPECT_EQ(timing("TotalDuration", "40", "Microseconds"), microseconds);
  EXPECT_EQ(timing("TotalDuration", "40", "Microseconds", R"("timeunit": "ms")"), microseconds);
  EXPECT_EQ(timing("KernelDuration", "40", "us"), microseconds);
  EXPECT_EQ(timing("time", "40", "", R"("TimeUnit": "Microseconds")"), microseconds);
  EXPECT_EQ(timing("time", "40000", "us"), milliseconds);
  EXPECT_EQ(timing("compile_time", "2", "s"), milliseconds);
  EXPECT_EQ(timing("idle", "40", "s", R"("timeunit": "ms")"), milliseconds);
}

TEST(OtherTuners, AnIncorrectT4ResultNeverWins) {
  const auto with_correctness = [](std::string_view value) {
    return t4_with(fmt::format(R"("correctness": {}, "times": {{"runtimes": [1]}})", value));
  };
  for (const char* zero : {"0", "0.0", "false", R"("0")", R"("False")"}) {
    const Recording recording = with_correctness(zero);
    EXPECT_EQ(recording.runs.at(0).results.at(0).status, Status::WrongOutput) << zero;
    EXPECT_EQ(recording.runs.at(0).finalists.size(), 0) << zero;
    EXPECT_THAT(recording.notes, Contains(HasSubstr("'correctness' is 0")));
  }
  for (const char* other : {"1", "true", "null"})
    EXPECT_EQ(with_correctness(other).runs.at(0).finalists.size(), 1) << other;
  EXPECT_THAT([&] { with_correctness(R"("no")"); }, ThrowsMessage<InputError>(HasSubstr("found 'no'")));
}

constexpr std::string_view wisdom_heading =
    R"({"version": "1.0", "objective": "time", "tunable_parameters": ["y", "x"], "key": "paint"})"
    "\n";

std::string wisdom_line(std::string_view config, std::string_view size, double time_ms,
                        std::string_view gpu) {
  return fmt::format(R"({{"config": {}, "problem_size": {}, "time": {}, )"
                     R"("environment": {{"device_name": "{}", "date": "2024-03-01T00:00:00.250000"}}}})"
                     "\n",
                     config, size, time_ms, gpu);
}

std::vector<RunRecord> imported_wisdom(const std::string& lines, const RunNames& names = {}) {
  const ScratchDir dir;
  const std::vector<std::string> files{dir.write("paint.wisdom", std::string(wisdom_heading) + lines)};
  return read_imports(files, names).at(0).runs;
}

TEST(Wisdom, GivesARunForEachGpuAndSize) {
  const std::vector<RunRecord> runs = imported_wisdom(
      wisdom_line("[1, 32]", "[64, 8]", 2, "A") + "\n# A comment with a \" and a {\n" +
      wisdom_line("[1, 32]", "[64, 8]", 5, "B") + wisdom_line("[2.0, 64]", "[64, 8]", 1.5, "A") +
      wisdom_line("[4, 16]", "[128, 8]", 3, "A") + "# The end");
  ASSERT_EQ(runs.size(), 3);
  const warptune::Run& run = runs[0].run;
  EXPECT_EQ(run.gpu.name, "A");
  EXPECT_EQ(run.kernel, "paint");
  EXPECT_EQ(to_text(run.problem), "x=64,y=8");
  EXPECT_EQ(run.origin, Origin::Imported);
  EXPECT_EQ(run.started_ms, 1709251200250);
  EXPECT_THAT(config_texts(runs[0]), ElementsAre("x=32 y=1", "x=64 y=2"));
  EXPECT_EQ(runs[0].finalists.at(0).config, runs[0].results[1].config);
  EXPECT_EQ(runs[0].finalists.at(0).timing.median_us, 1500);
  EXPECT_EQ(to_text(runs[1].run.problem), "x=128,y=8");
  EXPECT_EQ(runs[2].run.gpu.name, "B");
  // A file that has grown adds only its new runs.
  EXPECT_EQ(imported_wisdom(wisdom_line("[1, 32]", "[64, 8]", 5, "B")).at(0).run.id, runs[2].run.id);
}

TEST(Wisdom, OptionsFillInAndRenameButNeverMixRuns) {
  const std::string first = wisdom_line("[1, 32]", "[64]", 2, "A");
  const std::string two_gpus = first + wisdom_line("[1, 32]", "[64]", 2, "B");
  const std::string one_nameless = first + wisdom_line("[1, 32]", "[64]", 2, "");
  for (const RunRecord& record : imported_wisdom(two_gpus, {.kernel = "k"}))
    EXPECT_EQ(record.run.kernel, "k");
  EXPECT_THAT([&] { imported_wisdom(two_gpus, {.gpu = "C"}); },
              ThrowsMessage<InputError>(HasSubstr("--gpu does not apply")));
  EXPECT_THAT([&] { imported_wisdom(one_nameless); },
              ThrowsMessage<InputError>(HasSubstr("name it with --gpu")));
  const std::vector<RunRecord> runs = imported_wisdom(one_nameless, {.gpu = "C"});
  EXPECT_EQ(runs.at(0).run.gpu.name, "C");
  EXPECT_EQ(runs.at(1).run.gpu.name, "A");
}

TEST(Wisdom, ABadLineIsRefusedWithItsNumber) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {wisdom_line("[1]", "[64]", 2, "A"), "1 values for the 2"},
      {wisdom_line("[1, 2]", "[0]", 2, "A"), "'problem_size'"},
      {R"({"problem_size": [1], "time": 1})", "no 'config'"},
      {R"({"config": [1, 2], "problem_size": [1], "energy": 1})", "no 'time'"},
      {R"({"config": [1, 2], "problem_size": [1], "time": 0.)", "ends too early"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { imported_wisdom(each.first); },
                ThrowsMessage<InputError>(::testing::AllOf(HasSubstr("line 2"), HasSubstr(each.second))));
  }
  EXPECT_EQ(imported_wisdom("").size(), 0);
}

}  // namespace
}  // namespace warptune::testing
