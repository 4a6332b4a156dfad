// What an open handle answers while its file changes.

#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <thread>
#include <warptune/lookup.hpp>

#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;

class OpenHandle : public ::testing::Test {
 protected:
  OpenHandle() {
    add(file_, {tuned("1024x1024", {timed(tile(128), 10), timed(tile(64), 11)})}, {scale_spec()});
    RunRecord later = tuned("1024x1024", {timed(tile(256), 5), timed(tile(64), 6)});
    later.run.id = "later";
    later.run.started_ms += 1;
    later.run.fingerprint = edited_.fingerprint;
    add(other_, {later}, {edited_});
  }

  /// Returns the time of an exact answer, which tells from which file it came.
  static double time_from(const Database& db, const char* where = nullptr) {
    Request request("scale");
    request.gpu = "Big";
    request.where = where;
    const Answer answer = db.lookup(request);
    EXPECT_EQ(answer.match(), WARPTUNE_MATCH_EXACT);
    EXPECT_EQ(answer.launch_count(), 1);
    return answer.time_us();
  }

  void merge_and_prune() const {
    Store store(file_, Store::Access::Write);
    store.merge(open_for_reading(database_paths(other_)));
    store.prune(std::nullopt, false);
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "a.db", other_ = dir_ / "b.db";
  StoredSpec edited_ = stored_spec(scale_rules, "// edited");
};

TEST_F(OpenHandle, KeepsItsWinnersAndSpecsAfterAPruneUntilItIsRefreshed) {
  Database db(file_);
  EXPECT_FALSE(db.refresh());
  merge_and_prune();
  EXPECT_EQ(time_from(db), 10);
  EXPECT_TRUE(db.refresh());
  EXPECT_EQ(time_from(db), 5);
  EXPECT_FALSE(db.refresh());
}

TEST_F(OpenHandle, MovesToTheNewStateAsAWholeIfItNeedsResultsFromAChangedFile) {
  const std::string original = contents_of(file_);
  for (const bool copied_over : {false, true}) {
    std::ofstream(file_) << original;
    fs::last_write_time(file_, fs::last_write_time(file_) - std::chrono::minutes(1));
    Database db(file_);
    EXPECT_EQ(time_from(db), 10);
    if (copied_over) std::ofstream(file_) << contents_of(other_);
    if (!copied_over) merge_and_prune();
    EXPECT_EQ(time_from(db, "TILE=64"), 6);
    EXPECT_EQ(time_from(db), 5);
    EXPECT_TRUE(db.refresh());
  }
}

TEST_F(OpenHandle, KeepsItsWholeStateIfTheFileIsRenamedOverOrDeleted) {
  Database first(file_);
  fs::rename(other_, file_);
  EXPECT_EQ(time_from(first, "TILE=64"), 11);
  EXPECT_TRUE(first.refresh());
  fs::remove(file_);
  EXPECT_THAT([&] { first.refresh(); },
              ::testing::Throws<Failure>(::testing::Property(&Failure::status, WARPTUNE_DB_MISSING)));
  EXPECT_EQ(time_from(first, "TILE=64"), 6);
}

TEST_F(OpenHandle, KeepsItsWinnersIfTheFileIsRuined) {
  Database db(file_);
  std::ofstream(file_) << "not a database";
  EXPECT_THROW(time_from(db, "TILE=64"), Failure);
  EXPECT_THROW(db.refresh(), Failure);
  EXPECT_EQ(time_from(db), 10);
}

TEST_F(OpenHandle, RefreshesFromTheSameFileAfterAChangeOfFolder) {
  const fs::path start = fs::current_path();
  fs::current_path(dir_.path());
  Database db("a.db");
  fs::current_path(start);
  merge_and_prune();
  EXPECT_TRUE(db.refresh());
  EXPECT_EQ(time_from(db), 5);
}

TEST_F(OpenHandle, NeverGoesBackInTimeWhileThreadsLookUpAndRefresh) {
  Database db(file_);
  std::atomic<bool> done = false;
  const auto keep_asking = [&](const char* where) {
    for (double before = 11; !done; std::this_thread::yield()) {
      const double now = time_from(db, where);
      EXPECT_LE(now, before);
      before = now;
    }
  };
  std::thread plain(keep_asking, nullptr), pinned(keep_asking, "TILE=64");
  for (int step = 1; step <= 8; ++step) {
    RunRecord faster = tuned("1024x1024", {timed(tile(128), 10 - step), timed(tile(64), 11 - step)});
    faster.run.id = std::to_string(step);
    faster.run.started_ms += step;
    add(file_, {faster});
    EXPECT_TRUE(db.refresh());
    EXPECT_EQ(time_from(db), 10 - step);
  }
  done = true;
  plain.join();
  pinned.join();
}

TEST_F(OpenHandle, CallsAMeasuredResultWithoutItsSpecDamage) {
  sql(file_, "DELETE FROM specs");
  EXPECT_THAT([&] { time_from(Database(file_)); },
              ::testing::Throws<Failure>(::testing::Property(&Failure::status, WARPTUNE_DB_DAMAGED)));
}

}  // namespace
}  // namespace warptune::testing
