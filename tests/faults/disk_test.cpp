// A compile cache that is damaged, full, read-only or open to others, and a database whose disk fills.

#include <unistd.h>

#include <fstream>

#include "tests/e2e/fixture/command_fixture.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;

class Disk : public CommandFixture {
 protected:
  /// Tunes from nothing. A wrong entry taken for the right one would turn the verdicts round.
  void expect_right_verdicts() {
    fs::remove(database);
    EXPECT_EQ(tune(faulty({"wrong"}))["winner"]["config"]["FAULT"], "none");
    EXPECT_TRUE(failed_as(result_for("FAULT=wrong"), Status::WrongOutput, "[77]"));
  }

  Exit run_under(Words command, const Words& arguments) {
    command.push_back(build_dir() / "bin/warptune");
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_program(command, environment);
  }

  /// No file can grow past the size, as on a full disk.
  Exit run_with_room(std::uintmax_t bytes, const Words& arguments) {
    const std::string script = "trap '' XFSZ; ulimit -S -f " + std::to_string(bytes / 512) + "; exec \"$@\"";
    return run_under({"/bin/sh", "-c", script, "sh"}, arguments);
  }

  static void overwrite(const fs::path& file, const std::string& bytes) {
    std::ofstream(file, std::ios::binary) << bytes;
  }
};

TEST_F(Disk, DamagedCacheEntriesAreCompiledAgain) {
  const fs::path cache = use_own_cache();
  expect_right_verdicts();
  const std::vector<fs::path> entries = entries_in(cache);
  ASSERT_GE(entries.size(), 4);
  std::vector<std::string> whole;
  whole.reserve(entries.size());
  for (const fs::path& entry : entries) whole.push_back(contents_of(entry));

  const std::map<std::string, std::function<std::string(std::size_t)>> damages{
      {"truncated", [&](std::size_t i) { return whole[i].substr(0, i * whole[i].size() / whole.size()); }},
      {"a flipped bit",
       [&](std::size_t i) {
         std::string bytes = whole[i];
         bytes[bytes.size() / 2] ^= 1;
         return bytes;
       }},
      {"another entry's contents", [&](std::size_t i) { return whole[(i + 1) % whole.size()]; }}};
  for (const auto& [name, damaged] : damages) {
    SCOPED_TRACE(name);
    for (std::size_t i = 0; i < entries.size(); ++i) overwrite(entries[i], damaged(i));
    expect_right_verdicts();
    for (std::size_t i = 0; i < entries.size(); ++i) EXPECT_TRUE(contents_of(entries[i]) != damaged(i));
  }
}

TEST_F(Disk, TheCacheIsPrivateAndDistrustsWhatOthersCouldHaveWritten) {
  const fs::path cache = use_own_cache();
  const auto is_private = [](const fs::path& path) {
    return (fs::status(path).permissions() & ~fs::perms::owner_all) == fs::perms::none;
  };
  fs::create_directories(cache);
  fs::permissions(cache, fs::perms::all);
  json_of({"check", faulty()});
  EXPECT_TRUE(is_private(cache));
  ASSERT_THAT(entries_in(cache), SizeIs(2));
  for (const fs::path& entry : entries_in(cache)) {
    EXPECT_TRUE(is_private(entry));
    fs::permissions(entry, fs::perms::all);
  }
  // Entries that are private again were compiled again.
  json_of({"check", faulty()});
  for (const fs::path& entry : entries_in(cache)) EXPECT_TRUE(is_private(entry));
}

TEST_F(Disk, ACacheThatCannotBeCreatedIsDoneWithout) {
  environment["WARPTUNE_CACHE_DIR"] = folder.write("file", "") / "cache";
  expect_right_verdicts();
}

TEST_F(Disk, AReadOnlyCacheIsLeftAsItIs) {
  // Root has to give up its right to write everywhere.
  const Words unprivileged =
      geteuid() == 0 ? Words{"env", "setpriv", "--bounding-set", "-dac_override"} : Words{};
  if (run_under(unprivileged, {"--version"}).status != 0)
    GTEST_SKIP() << "no folder is read-only for root here";
  const fs::path cache = use_own_cache();
  json_of({"check", faulty()});
  const std::vector<fs::path> before = entries_in(cache);
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_THAT(run_under(unprivileged, {"check", faulty({"wrong"})}).out, HasSubstr("2 compiled, 0 failed"));
  EXPECT_EQ(entries_in(cache), before);
  fs::permissions(cache, fs::perms::owner_all);
}

TEST_F(Disk, AFullCacheCostsOnlyTimeAndKeepsNoHalfEntry) {
  const fs::path cache = use_own_cache();
  const Exit exit = run_with_room(1024, {"check", faulty({"wrong"})});
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("2 compiled, 0 failed"));
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Disk, TheCacheStaysUnderItsLimit) {
  const fs::path cache = use_own_cache();
  environment["WARPTUNE_CACHE_MB"] = "0.02";
  const std::string file = spec("faulty", {{"parameters", {{"UNUSED", {{"values", "list(range(12))"}}}}}});
  EXPECT_EQ(json_of({"check", file})["compiled"], 12);
  std::uintmax_t bytes = 0;
  for (const fs::path& entry : entries_in(cache)) bytes += fs::file_size(entry);
  EXPECT_GT(bytes, 0);
  EXPECT_LE(bytes, 0.02 * 1024 * 1024);
}

TEST_F(Disk, AFullDatabaseStopsTheRunWithTheCauseAndItResumes) {
  const std::string file = faulty({}, "list(range(1, 100000))");
  tune(file, {"--max-evals", "5"});
  // The CPU device writes files of its own.
  wrap_helper("WARPTUNE_WORKER", "bin/warptune-cpu-worker", "ulimit -S -f unlimited");
  const Exit exit = run_with_room(fs::file_size(database) + 8192, {"tune", file, "--strategy", "exhaustive"});
  EXPECT_TRUE(refused(exit, 1, {"results.db"}));
  const std::size_t kept = results().size();
  EXPECT_GE(kept, 5 + last_saved_count(exit.err));
  EXPECT_EQ(winner_count(), 1);
  EXPECT_EQ(tune(file, {"--max-evals", "5"})["reused"], kept);
}

}  // namespace
}  // namespace warptune::testing
