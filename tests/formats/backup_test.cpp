// An export must bring back the same answers, and must not pass damage on.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "db/formats/import/import.hpp"
#include "db/formats/import/parameter_types.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/store/store_error.hpp"
#include "tests/formats/made_up_runs.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<RunRecord> imported_again(std::string_view text) {
  const ScratchDir dir;
  return read_imports(std::vector<std::string>{dir.write("export.json", text)}, {}).at(0).runs;
}

std::string with_replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

/// The user has a run that is older than a shipped one of the same size, and has another winner.
class Backup : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::vector<std::string> filter{"--kernel", "transpose", "--gpu",
                                          "H200",     "--size",    "8192x8192,type=f32"};
    std::vector<std::string> words{"export", "--keep", "0"};
    words.insert(words.end(), filter.begin(), filter.end());
    Recording shipped = recording_of(in_home("old", words));
    std::erase_if(shipped.runs, [](const RunRecord& record) { return record.finalists.size() < 2; });
    RunRecord own = shipped.runs.at(0);
    own.run.id = "own";
    own.run.started_ms = 1000;
    for (Finalist& finalist : own.finalists) finalist.timing = scaled(finalist.timing, 2);
    std::swap(own.finalists.front().config, own.finalists.back().config);
    const std::string shipped_answer = own_answer("old");
    Store(dir_ / "old/warptune/results.db", Store::Access::Write)
        .add_records(std::vector{own}, shipped.specs);
    ASSERT_NE(own_answer("old"), shipped_answer);
  }

  std::string in_home(std::string_view home, const std::vector<std::string>& words,
                      const std::string& database = "") const {
    const Exit exit = run_warptune(words, {{"XDG_DATA_HOME", dir_ / home}, {"WARPTUNE_DB", database}});
    EXPECT_EQ(exit.status, 0) << exit.err;
    return exit.out;
  }

  std::string own_answer(std::string_view home, const std::string& database = "") const {
    return in_home(home, {"best", "transpose", "--gpu", "H200", "--size", "8192x8192", "--format", "defines"},
                   database);
  }

  ScratchDir dir_;
  std::string backup_ = dir_ / "backup.json.gz";
};

TEST_F(Backup, WithoutTheShippedRunsRestoresTheSameDatabaseAnywhere) {
  in_home("old", {"export", "--no-shipped", "-o", backup_});
  EXPECT_EQ(read_recording(backup_).runs.size(), 1);
  in_home("new", {"import", backup_});
  in_home("unused", {"import", backup_}, dir_ / "named.db");
  EXPECT_EQ(own_answer("new"), own_answer("old"));
  EXPECT_EQ(in_home("unused", {"export"}, dir_ / "named.db"), in_home("old", {"export", "--no-shipped"}));
}

TEST_F(Backup, WithTheShippedRunsRestoresOnlyTheUsersOwn) {
  in_home("old", {"export", "--kernel", "transpose", "-o", backup_});
  const auto summary = nlohmann::json::parse(in_home("new", {"import", backup_, "--json"}));
  EXPECT_EQ(summary["added"], 1);
  EXPECT_EQ(summary["shipped"], read_recording(backup_).runs.size() - 1);
  EXPECT_EQ(own_answer("new"), own_answer("old"));
  EXPECT_EQ(in_home("new", {"export", "--no-shipped"}), in_home("old", {"export", "--no-shipped"}));
}

TEST_F(Backup, RestoredIntoANamedDatabaseKeepsBothKindsOfAnswer) {
  const std::string named = dir_ / "named.db";
  in_home("old", {"export", "--kernel", "transpose", "-o", backup_});
  in_home("unused", {"import", backup_}, named);
  EXPECT_EQ(own_answer("unused", named), own_answer("old"));
  const std::vector<std::string> other{"best", "transpose", "--gpu", "H100", "--format", "defines"};
  EXPECT_EQ(in_home("unused", other, named), in_home("old", other));
}

RunRecord run_with_inconclusive_failure() {
  RunRecord record = made_up_run("G", "k", "n=8", {{{{"A", 1}}, 2}, {{{"A", 2}}, 3}});
  record.results.push_back({.config = {{"A", 3}}, .status = Status::TimedOut, .inconclusive = true});
  return record;
}

TEST(TrustInExports, JsonKeepsWhatIsKnownAndWhatIsNot) {
  RunRecord record = run_with_inconclusive_failure();
  record.finalists[0].kernel_time_us = 1.0 / 3;
  record.finalists[0].max_error = 0;
  record.finalists[0].checked_sizes = {parse_problem("n=7,type=f16"), parse_problem("n=1,type=f16")};
  record.finalists.push_back(
      {.config = {{"A", 2}}, .timing = {3, 3, 3, 9}, .checked_sizes = std::vector<Problem>{}});
  const RunRecord back = imported_again(Stored({record}).exported(export_json)).at(0);
  EXPECT_EQ(back.results, record.results);
  EXPECT_EQ(back.finalists, record.finalists);
}

TEST(TrustInExports, AnInconclusiveFailureIsNotBlamedOnTheCandidate) {
  Stored stored({run_with_inconclusive_failure()});
  EXPECT_EQ(imported_again(stored.exported(export_t4)).at(0).results.size(), 2);
  EXPECT_THAT(stored.summary.notes, ::testing::Contains(HasSubstr("may be the machine's were left out: 1")));
  EXPECT_THAT(stored.exported(export_csv), HasSubstr(",cold,inconclusive,timed_out,"));
}

TEST(TrustInExports, AMeasuredRunWithoutItsSpecIsDamage) {
  const StoredSpec spec = to_stored(*builtin_spec("transpose"));
  RunRecord record = made_up_run("G", "transpose", "8", {{{{"A", 1}}, 2}});
  record.run.fingerprint = spec.fingerprint;
  auto json = nlohmann::json::parse(Stored({record}, {spec}).exported(export_json));
  EXPECT_EQ(imported_again(json.dump()).size(), 1);
  json.erase("specs");
  EXPECT_THAT([&] { imported_again(json.dump()); }, ThrowsMessage<InputError>(HasSubstr("is damaged")));
  EXPECT_THAT([&] { Stored({record}).exported(export_json); },
              ThrowsMessage<StoreError>(HasSubstr("is damaged")));
}

TEST(TypesInExports, ARespelledValueOfARunWithoutASpecIsItselfAgain) {
  const RunRecord record =
      made_up_run("G", "k", "8", {{{{"A", 1}, {"F", 2.0}}, 2}, {{{"A", 2}, {"F", 2.0}}, 3}});
  const std::string text = Stored({record}).exported(export_json);
  const std::vector<std::pair<std::string, std::string>> respellings{
      {R"("A":1)", R"("A":1)"},   {R"("A":1)", R"("A":"1")"}, {R"("A":1)", R"("A":1.0)"},
      {R"("F":2.0)", R"("F":2)"}, {"[[2,", "[[2.0,"},         {"1700000000000", "1.7e12"}};
  for (const auto& [plain, respelled] : respellings) {
    const RunRecord back = imported_again(with_replaced(text, plain, respelled)).at(0);
    EXPECT_EQ(back.run, record.run) << respelled;
    EXPECT_EQ(back.results, record.results) << respelled;
    EXPECT_EQ(back.finalists, record.finalists) << respelled;
  }
}

TEST(TypesInExports, AWholeFloatSurvivesT4) {
  const RunRecord record = made_up_run("G", "k", "8", {{{{"A", 1}, {"F", 2.0}}, 2}});
  EXPECT_EQ(imported_again(Stored({record}).exported(export_t4)).at(0).results.at(0).config,
            record.results[0].config);
}

TEST(TypesInExports, TheSpecDecidesTheType) {
  Spec spec = *builtin_spec("transpose");
  const auto restored = [&](std::vector<Value> listed, const Value& value) {
    spec.parameters.at(0).values = std::move(listed);
    RunRecord record{.results = {{.config = {{spec.parameters[0].name, value}}}}};
    restore_types(record, spec);
    return record.results[0].config.begin()->second;
  };
  EXPECT_EQ(restored({1.0, 2.0}, 1.0), Value(1.0));
  EXPECT_EQ(restored({1.0, 2.0}, 1), Value(1.0));
  EXPECT_EQ(restored({0.5, 1}, 1.0), Value(1));
  EXPECT_EQ(restored({"auto", 1}, "1"), Value(1));
  EXPECT_EQ(restored({"1", "2"}, 1), Value("1"));
  EXPECT_EQ(restored({true, false}, "true"), Value(true));
  // These values are no longer listed.
  EXPECT_EQ(restored({1, 2}, "4.0"), Value(4));
  EXPECT_EQ(restored({1.0, 2.0}, 4), Value(4.0));
  EXPECT_EQ(restored({1, 2}, "auto"), Value("auto"));
}

}  // namespace
}  // namespace warptune::testing
