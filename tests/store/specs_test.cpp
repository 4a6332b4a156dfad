// Which spec a database serves, and how it keeps the source files.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/store/samples.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

/// Returns everything that lookup reads from a store about the runs that have a winner.
std::string what_lookup_reads(const Store& store) {
  std::string text;
  for (const auto& [kernel, fingerprint] : store.spec_keys()) {
    const StoredSpec spec = store.spec(kernel, fingerprint).value();
    text += fmt::format("{} {} {}\n", fingerprint, spec.rules, spec.files);
  }
  for (const CurrentWinner& winner : store.current_winners()) {
    text += fmt::format("{}, {} failures:", winner.run.id, store.failures(winner.run.id).size());
    for (const RankedConfig& entry : store.ranking(winner.run.id))
      text += fmt::format(" {} {}", to_json(entry.config), entry.timing.median_us);
  }
  return text;
}

class StoredSpecs : public ::testing::Test {
 protected:
  void tune(RunRecord record, const StoredSpec& spec) {
    record.run.fingerprint = spec.fingerprint;
    store_.begin_run(record.run, spec);
    store_.add_results(record.run.id, record.results);
    store_.end_run(record.run, record.finalists);
  }

  ScratchDir dir_;
  std::filesystem::path file_ = dir_ / "a.db";
  Store store_{file_, Store::Access::Write};
};

TEST_F(StoredSpecs, ARunWithoutFinalsChangesNothingThatLookupReads) {
  tune(sample_record("old", 1, {timed(tile(1), 10)}), {"scale", "v0", "old", "[]"});
  tune(sample_record("won", 2, {timed(tile(1), 10), timed(tile(2), 11), failed(tile(3))}),
       opaque_spec("first"));
  const std::string before = what_lookup_reads(store_);

  std::int64_t now_ms = 2;
  for (const char* fingerprint : {"v0", "v1", "v2"}) {
    for (const bool killed : {true, false}) {
      ++now_ms;
      RunRecord record = sample_record(std::to_string(now_ms), now_ms,
                                       {timed(tile(2), 1), timed(tile(3), 2), timed(tile(4), 3)}, 0);
      record.run.fingerprint = fingerprint;
      store_.begin_run(record.run, {"scale", fingerprint, "edited", R"([["moved.cu",""]])"});
      store_.add_results(record.run.id, record.results);
      if (!killed) store_.end_run(record.run, {});
      EXPECT_EQ(what_lookup_reads(store_), before) << fingerprint;

      Store backup(dir_ / record.run.id, Store::Access::Write);
      backup.merge({&store_, 1});
      EXPECT_EQ(what_lookup_reads(backup), before) << fingerprint;
    }
  }

  tune(sample_record("resumed", 20, {timed(tile(2), 1)}), opaque_spec("edited"));
  EXPECT_EQ(store_.spec("scale", "v1").value().rules, "edited");
  EXPECT_EQ(store_.ranking("resumed").size(), 4);
  EXPECT_EQ(store_.failures("resumed").size(), 0);
}

TEST_F(StoredSpecs, MergingARunWithoutFinalsReplacesNoSpec) {
  tune(sample_record("won", 1, {timed(tile(1), 10)}), opaque_spec("a"));
  store_.add_records(std::vector{sample_record("killed", 2, {timed(tile(2), 1)}, 0)},
                     std::vector{opaque_spec("z")});
  EXPECT_EQ(store_.spec("scale", "v1").value().rules, "a");
}

TEST_F(StoredSpecs, WithoutAnyWinnerTheFirstVersionIsServedAndImportsGetNone) {
  tune(sample_record("a", 1, {}, 0), opaque_spec());
  tune(sample_record("b", 2, {}, 0), {"scale", "v0", "{}", "[]"});
  EXPECT_EQ(store_.spec_keys().at(0).second, "v1");

  RunRecord imported = sample_record("imported", 0, {timed(tile(1), 10)});
  imported.run.origin = Origin::Imported;
  tune(imported, {});
  EXPECT_TRUE(store_.spec_keys().empty());
}

TEST_F(StoredSpecs, AHeaderIsStoredOnceCompressedAndIsPrunedWithItsLastSpec) {
  std::string header;
  for (int line = 0; line < 20'000; ++line)
    header += fmt::format(R"(template <> struct Tile<{}> {{}};  // \"é\"\u000a)", line);
  const auto version = [&](const std::string& name) {
    return StoredSpec{"scale", name, "{}",
                      fmt::format(R"([["{0}.cu","{0}"],["{0}/big.h","{1}"],["empty.h",""]])", name, header)};
  };
  const std::uintmax_t empty_bytes = std::filesystem::file_size(file_);
  for (int i = 0; i < 3; ++i)
    tune(sample_record(std::to_string(i), i + 1, {timed(tile(1), 10)}), version(std::to_string(i)));
  EXPECT_LT(std::filesystem::file_size(file_) - empty_bytes, header.size() / 10);
  EXPECT_TRUE(store_.spec("scale", "0") == version("0"));

  EXPECT_EQ(sql(file_, "SELECT count(*) FROM sources"), "5\n");
  store_.prune(std::nullopt, false);
  EXPECT_EQ(sql(file_, "SELECT count(*) FROM sources"), "3\n");
  EXPECT_TRUE(store_.spec("scale", "2") == version("2"));
}

TEST_F(StoredSpecs, FilesInAnyOtherFormComeBackByteForByte) {
  for (const char* files : {"", "[]", R"([ ["a.cu", "x\n"] ])", R"([["a.cu"]])", "[[\"a.cu\",\"\xff\"]]"}) {
    const StoredSpec spec{"scale", "v1", "{}", files};
    tune(sample_record("a", 1, {timed(tile(1), 10)}), spec);
    EXPECT_EQ(store_.spec("scale", "v1"), spec);
  }
}

}  // namespace
}  // namespace warptune::testing
