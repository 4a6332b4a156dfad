#include <gmock/gmock.h>

#include "db/store/schema.hpp"
#include "tests/store/detailed.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

/// Each test has its own copy of a file in the first format, which is never made again.
class FirstFormat : public ::testing::Test {
 protected:
  static std::vector<std::string_view> steps_with(std::initializer_list<std::string_view> later) {
    std::vector<std::string_view> steps(migrations().begin(), migrations().end());
    steps.insert(steps.end(), later);
    return steps;
  }

  ScratchDir dir_;
  std::string original_ = contents_of(source_dir() / "tests/store/format_1.db");
  std::filesystem::path file_ = dir_.write("old.db", original_);
};

TEST_F(FirstFormat, OpensWhole) {
  const RunRecord record = detailed_record();
  for (const Store::Access access : {Store::Access::Read, Store::Access::Write}) {
    const Store store(file_, access);
    EXPECT_EQ(store.runs().size(), 2);
    EXPECT_THAT(store.runs(record.run.kernel), ::testing::ElementsAre(record.run));
    EXPECT_EQ(results_of(store, record.run.id), record.results);
    EXPECT_EQ(store.current_winners(record.run.kernel).at(0).finalists, record.finalists);
    const CurrentWinner scale = store.current_winners("scale").at(0);
    EXPECT_EQ(scale.finalists.at(0).config, tile(128, 4));
    EXPECT_THAT(store.spec("scale", scale.run.fingerprint).value().files, ::testing::HasSubstr("__global__"));
  }
}

TEST(SecondFormat, OpensWhole) {
  const ScratchDir dir;
  const auto file = dir.write("old.db", contents_of(source_dir() / "tests/store/format_2.db"));
  RunRecord record = detailed_record();
  record.run.checks = "c1";
  for (const Store::Access access : {Store::Access::Read, Store::Access::Write}) {
    const Store store(file, access);
    EXPECT_THAT(store.runs(record.run.kernel), ::testing::ElementsAre(record.run));
    EXPECT_EQ(results_of(store, record.run.id), record.results);
    EXPECT_EQ(store.current_winners(record.run.kernel).at(0).finalists, record.finalists);
    EXPECT_EQ(store.current_winners("scale").at(0).finalists.at(0).config, tile(128, 4));
  }
}

TEST(SecondFormat, KeepsItsSourcesAndStillServesTheTimesOfAnInterruptedRun) {
  const ScratchDir dir;
  const auto file = dir.write("old.db", contents_of(source_dir() / "tests/store/format_2.db"));
  sql(file,
      "CREATE TEMP TABLE later AS SELECT * FROM runs WHERE kernel = 'scale';"
      "UPDATE later SET id = 99, checks = '0123456789ab', uid = 'interrupted', started_ms = started_ms + 1;"
      "INSERT INTO runs SELECT * FROM later;"
      "INSERT INTO results VALUES (99, 0, '{\"TILE\":7,\"VEC\":1}', 'ok', 1e6, 1e6, 1e6, 9, '', 0, 0, 0, 0, "
      "0, 0, 0, 0)");
  const std::string files = sql(file, "SELECT files FROM specs WHERE kernel = 'scale'");
  for (const Store::Access access : {Store::Access::Read, Store::Access::Write}) {
    const Store store(file, access);
    const warptune::Run run = store.current_winners("scale").at(0).run;
    EXPECT_EQ(store.ranking(run.id).back().config, tile(7));
    EXPECT_EQ(store.spec("scale", run.fingerprint).value().files + "\n", files);
  }
  EXPECT_EQ(sql(file, "SELECT files FROM specs WHERE kernel = 'scale'; SELECT count(*) > 0 FROM sources"),
            "\n1\n");

  Store backup(dir / "backup.db", Store::Access::Write);
  backup.merge(open_for_reading({file}));
  EXPECT_EQ(backup.ranking(backup.current_winners("scale").at(0).run.id).back().config, tile(7));
}

TEST(ThirdFormat, OpensWhole) {
  const ScratchDir dir;
  const auto file = dir.write("old.db", contents_of(source_dir() / "tests/store/format_3.db"));
  RunRecord record = detailed_record();
  record.run.checks = "c1";
  record.results[1].inconclusive = true;
  record.finalists[0].kernel_time_us = 7.25;
  record.finalists[0].max_error = 0.5;
  record.finalists[0].checked_sizes = {parse_problem("n=33,type=f16")};
  for (const Store::Access access : {Store::Access::Read, Store::Access::Write}) {
    const Store store(file, access);
    EXPECT_THAT(store.runs(record.run.kernel), ::testing::ElementsAre(record.run));
    EXPECT_EQ(results_of(store, record.run.id), record.results);
    EXPECT_EQ(store.current_winners(record.run.kernel).at(0).finalists, record.finalists);
    const CurrentWinner scale = store.current_winners("scale").at(0);
    EXPECT_EQ(scale.finalists.at(0).config, tile(128, 4));
    EXPECT_THAT(store.spec("scale", scale.run.fingerprint).value().files, ::testing::HasSubstr("__global__"));
  }
}

TEST(EveryFormat, IsMigratedToTheSchemaOfANewFile) {
  const ScratchDir dir;
  const auto schema_of = [](const std::filesystem::path& file) {
    const Store migrated(file, Store::Access::Write);
    return sql(file, "SELECT name, sql FROM sqlite_master ORDER BY name");
  };
  for (std::size_t format = 1; format <= migrations().size(); ++format) {
    const std::string name = "format_" + std::to_string(format) + ".db";
    EXPECT_EQ(schema_of(dir.write(name, contents_of(source_dir() / "tests/store" / name))),
              schema_of(dir / "new.db"))
        << name;
  }
}

TEST_F(FirstFormat, ItsWinnersAreWorkedOutAgain) {
  sql(file_, "DELETE FROM winners");
  for (const Store::Access access : {Store::Access::Read, Store::Access::Write})
    EXPECT_EQ(Store(file_, access).current_winners().size(), 2);
}

TEST_F(FirstFormat, AColumnThatNoStepAddsIsRefused) {
  for (const char* column : {"extra TEXT", "checks TEXT AS (zeroblob(1e9))"}) {
    const auto file = dir_.write("altered.db", original_);
    sql(file, std::string("ALTER TABLE runs ADD COLUMN ") + column);
    EXPECT_THAT([&] { Store(file, Store::Access::Read); },
                ::testing::ThrowsMessage<StoreError>(::testing::HasSubstr("not the one that warptune made")));
  }
}

TEST_F(FirstFormat, ThePublicViewKeepsItsColumns) {
  add(dir_ / "new.db", {detailed_record()});
  for (const std::filesystem::path& file : {file_, dir_ / "new.db"}) {
    EXPECT_EQ(
        sql(file,
            "SELECT gpu, kernel, problem, json_extract(config, '$.I'), time_us, low_us, high_us, round(gbps, "
            "3), energy_j, "
            "arch, sm_count, cache, objective, origin, caveats, driver, compiler, fingerprint, tuned_at "
            "FROM best_configs WHERE run_id = 'detailed'"),
        "Acme Big 80GB|x'); DROP TABLE runs; --|n=5000000000,type=f16|-5000000000|9.5|9.25|9.75|0.431|"
        "0.125|90|132|warm|energy|imported|unverified,too_short|580.1|13.0|v1|2023-11-14 22:13:20\n");
  }
}

TEST_F(FirstFormat, AWriterMigratesTheFileOnce) {
  const auto steps =
      steps_with({"CREATE TABLE notes AS SELECT uid FROM runs;", "INSERT INTO notes VALUES ('x');"});
  for (int time = 0; time < 2; ++time) {
    Connection connection(file_, Connection::Mode::Write, {});
    prepare_schema(connection, Connection::Mode::Write, steps);
  }
  EXPECT_EQ(sql(file_, "SELECT count(*) FROM notes; PRAGMA user_version"),
            "3\n" + std::to_string(steps.size()) + "\n");
}

TEST_F(FirstFormat, AReaderMigratesACopy) {
  Connection connection(file_, Connection::Mode::Read, {});
  prepare_schema(connection, Connection::Mode::Read,
                 steps_with({"CREATE TABLE notes AS SELECT uid FROM runs;"}));
  EXPECT_EQ(query_integer(connection, "SELECT count(*) FROM notes"), 2);
  EXPECT_TRUE(contents_of(file_) == original_);
}

TEST_F(FirstFormat, AFailedMigrationLeavesTheFileAsItWas) {
  Connection connection(file_, Connection::Mode::Write, {});
  EXPECT_THROW(
      prepare_schema(connection, Connection::Mode::Write, steps_with({"DELETE FROM results;", "NONSENSE"})),
      StoreError);
  EXPECT_TRUE(contents_of(file_) == original_);
}

}  // namespace
}  // namespace warptune::testing
