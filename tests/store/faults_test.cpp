#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "tests/store/samples.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using Cause = StoreError::Cause;

/// Runs `work` in a child, whose exit status is zero if it returns true.
pid_t start_child(const std::function<bool()>& work) {
  const pid_t pid = fork();
  if (pid != 0) return pid;
  try {
    _exit(work() ? 0 : 1);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(2);
  }
}

int status_of_child(pid_t pid) {
  int status = -1;
  waitpid(pid, &status, 0);
  return status;
}

std::optional<Cause> cause_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const StoreError& error) {
    return error.cause();
  }
}

void read_everything(const fs::path& file) {
  const Store store(file, Store::Access::Read);
  for (const Run& run : store.runs()) {
    results_of(store, run.id);
    store.ranking(run.id);
    store.failures(run.id);
    store.spec(run.kernel, run.fingerprint);
  }
  store.current_winners();
  store.key_summaries();
  store.failing_runs();
  store.blocking_records();
  store.for_each_winner([](Store::WinnerRow&&) {});
}

class StoreFaults : public ::testing::Test {
 protected:
  StoreFaults() {
    add(file_, {sample_record("a", 1, {timed(tile(1), 10), failed(tile(2))})},
        {{"scale", "v1", "{}", R"([["a.cu","code"]])"}});
  }

  void expect_refused_untouched(const fs::path& file, Cause cause) {
    const std::string before = contents_of(file);
    EXPECT_EQ(cause_of([&] { read_everything(file); }), cause);
    EXPECT_EQ(cause_of([&] { add(file, {sample_record("b", 2, {timed(tile(1), 10)})}); }), cause);
    EXPECT_TRUE(contents_of(file) == before);
  }

  ScratchDir dir_;
  fs::path file_ = dir_ / "a.db";
};

TEST_F(StoreFaults, SixteenWritersAndSixteenReadersOnANewFileLoseNothing) {
  constexpr int batches = 6;
  const fs::path file = dir_ / "new/shared.db";
  std::vector<pid_t> children;
  for (int i = 0; i < 16; ++i) {
    children.push_back(start_child([&] {
      const RunRecord record = sample_record(std::to_string(i), i, {timed(tile(0), 10)});
      Store store(file, Store::Access::Write);
      store.begin_run(record.run, {"scale", "v1", "{}", "[]"});
      for (int n = 0; n < batches; ++n) store.add_results(record.run.id, std::vector{timed(tile(n), 10 + n)});
      store.end_run(record.run, record.finalists);
      return true;
    }));
    children.push_back(start_child([&] {
      for (int wait = 0; wait < 10'000 && !fs::exists(file); ++wait) usleep(1000);
      for (int n = 0; n < batches; ++n) read_everything(file);
      return true;
    }));
  }
  for (const pid_t child : children) EXPECT_EQ(status_of_child(child), 0);
  EXPECT_EQ(
      sql(file, "SELECT count(*) FROM results; SELECT run_id FROM best_configs; PRAGMA integrity_check"),
      std::to_string(16 * batches) + "\n15\nok\n");
}

TEST_F(StoreFaults, AFullDiskLosesNoCommittedRowAndTheStoreGoesOnOnceThereIsRoom) {
  const pid_t child = start_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit limit{fs::file_size(file_) + 8192, RLIM_INFINITY};
    setrlimit(RLIMIT_FSIZE, &limit);
    Store store(file_, Store::Access::Write);
    store.add_results("a", std::vector{timed(tile(3), 12)});
    Result long_winded = failed(tile(4));
    long_winded.message.resize(100'000, 'x');
    const bool full = cause_of([&] { store.add_results("a", std::vector{long_winded}); }) == Cause::Full;
    const bool tidy = !fs::exists(file_.string() + "-journal");
    store.add_results("a", std::vector{timed(tile(5), 13)});
    return full && tidy;
  });
  EXPECT_EQ(status_of_child(child), 0);
  EXPECT_THAT(
      results_of(Store(file_, Store::Access::Read), "a"),
      ::testing::ElementsAre(timed(tile(1), 10), failed(tile(2)), timed(tile(3), 12), timed(tile(5), 13)));
}

TEST_F(StoreFaults, AReadOnlyFolderCanBeReadAndIsRefusedForWritingAtOnce) {
  const std::string before = contents_of(file_);
  chmod(file_.c_str(), 0666);
  chmod(dir_.path().c_str(), 0555);
  constexpr int cannot_drop_root = 77;
  const int status = status_of_child(start_child([&] {
    if (geteuid() == 0 && setuid(65534) != 0) _exit(cannot_drop_root);
    read_everything(file_);
    return cause_of([&] { Store(file_, Store::Access::Write); }) == Cause::ReadOnly &&
           cause_of([&] { Store(dir_ / "new.db", Store::Access::Write); }) == Cause::ReadOnly &&
           cause_of([&] { Store(dir_ / "new/new.db", Store::Access::Write); }) == Cause::ReadOnly;
  }));
  chmod(dir_.path().c_str(), 0700);
  if (WEXITSTATUS(status) == cannot_drop_root)
    GTEST_SKIP() << "root ignores permissions, and is the only user";
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(contents_of(file_) == before);
}

TEST_F(StoreFaults, AReaderRecoversFromAWriterKilledInMidWrite) {
  status_of_child(start_child([&] {
    const PlainSqlite writer(file_);
    writer(
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM winners; UPDATE results SET message = hex(zeroblob(1e5))");
    return raise(SIGKILL) == 0;
  }));
  ASSERT_TRUE(fs::exists(file_.string() + "-journal"));
  const Store store(file_, Store::Access::Read);
  EXPECT_EQ(store.current_winners().size(), 1);
  EXPECT_EQ(results_of(store, "a").at(1), failed(tile(2)));
}

TEST_F(StoreFaults, WaitingForALockTimesOut) {
  const PlainSqlite other(file_);
  other("BEGIN EXCLUSIVE");
  EXPECT_EQ(cause_of([&] { Store(file_, Store::Access::Read, std::chrono::milliseconds(20)); }),
            Cause::Locked);
}

TEST_F(StoreFaults, ANewerFormatIsRefusedEvenByAStoreThatIsAlreadyOpen) {
  Store open(file_, Store::Access::Write);
  sql(file_, "PRAGMA user_version = 999");
  expect_refused_untouched(file_, Cause::Newer);
  EXPECT_EQ(cause_of([&] { open.add_results("a", std::vector{timed(tile(3), 1)}); }), Cause::Newer);
}

TEST_F(StoreFaults, OtherFilesAreRefused) {
  expect_refused_untouched(dir_.write("text", std::string(5000, 'x')), Cause::NotOurs);
  expect_refused_untouched(dir_.write("one byte", "x"), Cause::NotOurs);
  sql(dir_ / "other", "CREATE TABLE runs (a)");
  expect_refused_untouched(dir_ / "other", Cause::NotOurs);
  expect_refused_untouched(dir_.write("cut", contents_of(file_).substr(0, 10'000)), Cause::Damaged);
  ASSERT_EQ(mkfifo((dir_ / "pipe").c_str(), 0600), 0);
  EXPECT_EQ(cause_of([&] { read_everything(dir_ / "pipe"); }), Cause::NotOurs);
  EXPECT_EQ(cause_of([&] { add(dir_.path(), {}); }), Cause::NotOurs);
  EXPECT_EQ(cause_of([&] { read_everything(dir_ / "none"); }), Cause::Missing);
  EXPECT_FALSE(fs::exists(dir_ / "none"));
}

TEST_F(StoreFaults, AFileThatLostItsEndIsDamagedEvenForAStoreThatIsAlreadyOpen) {
  const std::string sound = contents_of(file_);
  for (const std::size_t lost : {1, 100, 512, 4095, 4096, 4097})
    expect_refused_untouched(dir_.write("cut", sound.substr(0, sound.size() - lost)), Cause::Damaged);

  const Store source(file_, Store::Access::Read);
  Store backup(dir_ / "backup", Store::Access::Write);
  fs::resize_file(file_, sound.size() - 1);
  EXPECT_EQ(cause_of([&] { backup.merge({&source, 1}); }), Cause::Damaged);
  EXPECT_TRUE(backup.runs().empty());
}

TEST_F(StoreFaults, MeasuredResultsWithoutTheirSpecAreNotCopied) {
  sql(file_, "DELETE FROM specs");
  const Store source(file_, Store::Access::Read);
  Store backup(dir_ / "backup", Store::Access::Write);
  EXPECT_EQ(cause_of([&] { backup.merge({&source, 1}); }), Cause::Damaged);
  EXPECT_EQ(cause_of([&] { write_winners_only({&source, 1}, dir_ / "ship"); }), Cause::Damaged);
  EXPECT_TRUE(backup.runs().empty());
}

TEST_F(StoreFaults, AFileThatIsMovedDeletedOrReplacedIsNamedAsSuch) {
  const std::string sound = contents_of(file_);
  const std::vector<std::function<void()>> changes{[&] { fs::rename(file_, dir_ / "moved"); },
                                                   [&] { fs::remove(file_); },
                                                   [&] { fs::rename(dir_.write("other", sound), file_); }};
  for (const auto& change : changes) {
    Store store(dir_.write("a.db", sound), Store::Access::Write);
    change();
    EXPECT_THAT([&] { store.add_results("a", std::vector{timed(tile(3), 1)}); },
                ::testing::ThrowsMessage<StoreError>(::testing::HasSubstr("moved, deleted or replaced")));
  }
  EXPECT_TRUE(contents_of(file_) == sound);
  EXPECT_TRUE(contents_of(dir_ / "moved") == sound);
}

TEST_F(StoreFaults, AStoreThatReportsLongWaitsOutlastsAnyLockAndReportsOnce) {
  for (const char* lock : {"BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT count(*) FROM runs"}) {
    const PlainSqlite other(file_);
    other(lock);
    std::vector<std::string> notes;
    std::jthread release;
    Store store(file_, Store::Access::Write, std::chrono::milliseconds(2), [&](const std::string& note) {
      notes.push_back(note);
      release = std::jthread([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        other("ROLLBACK");
      });
    });
    const Result result{{{"LOCK", std::string(lock)}}, Status::Ok, timing_of(1)};
    store.add_results("a", {&result, 1});
    EXPECT_THAT(notes, ::testing::ElementsAre(::testing::HasSubstr("is locked by another process")));
    EXPECT_EQ(results_of(store, "a").back(), result);
  }
}

TEST_F(StoreFaults, ASignalRollsAWriteBackBeforeItEndsTheProgram) {
  const std::string before = contents_of(file_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const int status = status_of_child(start_child([&] {
      std::signal(number, SIG_DFL);
      Connection connection(file_, Connection::Mode::Write, {});
      Transaction writing(connection, Connection::Mode::Write);
      connection.execute("PRAGMA cache_size = 1; UPDATE results SET message = hex(zeroblob(1e5))");
      raise(number);
      writing.commit();
      return true;
    }));
    EXPECT_EQ(WTERMSIG(status), number);
    EXPECT_FALSE(fs::exists(file_.string() + "-journal"));
    EXPECT_TRUE(contents_of(file_) == before);
  }
}

TEST_F(StoreFaults, WithoutLocksReadingWorksAndWritingFailsAtOnce) {
  for (const int error : {ENOLCK, ENOSYS, EOPNOTSUPP}) {
    const pid_t child = start_child([&] {
      static const int lock_error = error;
      const auto refuse_locks = +[](int /*descriptor*/, int /*command*/) {
        errno = lock_error;
        return -1;
      };
      sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
      system->xSetSystemCall(system, "fcntl", reinterpret_cast<sqlite3_syscall_ptr>(refuse_locks));
      read_everything(file_);
      const auto gives_advice =
          ::testing::ThrowsMessage<StoreError>(::testing::HasSubstr("has no locks; use --db"));
      return ::testing::Value([&] { add(file_, {}); }, gives_advice) &&
             ::testing::Value([&] { add(dir_ / "new.db", {}); }, gives_advice);
    });
    EXPECT_EQ(status_of_child(child), 0) << error;
    EXPECT_TRUE(fs::exists(file_));
    EXPECT_FALSE(fs::exists(dir_ / "new.db"));
  }
}

TEST_F(StoreFaults, AnEmptyFileIsAnEmptyDatabase) {
  EXPECT_TRUE(Store(dir_.write("empty", ""), Store::Access::Read).runs().empty());
  EXPECT_EQ(fs::file_size(dir_ / "empty"), 0);
}

TEST_F(StoreFaults, AnEndlessViewInATablesPlaceIsRefused) {
  sql(file_,
      "DROP TABLE winners; CREATE VIEW winners AS "
      "WITH RECURSIVE n(run) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT run, 0 AS rank FROM n");
  expect_refused_untouched(file_, Cause::Damaged);
}

TEST_F(StoreFaults, TriggersDoNotRun) {
  sql(file_, "CREATE TRIGGER t AFTER INSERT ON runs BEGIN DELETE FROM results; END");
  add(file_, {sample_record("b", 2, {}, 0)});
  EXPECT_EQ(sql(file_, "SELECT count(*) FROM results"), "2\n");
}

TEST_F(StoreFaults, InvalidAndHugeValuesAreReportedAsDamage) {
  const std::string sound = contents_of(file_);
  for (const char* change :
       {"UPDATE runs SET arch = 'x'", "UPDATE runs SET arch = 1e12", "UPDATE runs SET problem = 'rows=0'",
        "UPDATE runs SET origin = 'dreamt'", "UPDATE finalists SET median_us = -1",
        "UPDATE results SET config = '[]'", "UPDATE winners SET checked_sizes = '[1]'", "DELETE FROM specs",
        "DELETE FROM sources", "DROP TABLE sources", "UPDATE sources SET bytes = 3",
        "UPDATE sources SET compressed = x'00'", "UPDATE specs SET file_hashes = '[[]]'",
        ("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
         "UPDATE results SET message = CAST(zeroblob(135e6) AS TEXT) WHERE position = 0")}) {
    sql(dir_.write("changed", sound), change);
    EXPECT_EQ(cause_of([&] { read_everything(dir_ / "changed"); }), Cause::Damaged) << change;
  }
}

TEST_F(StoreFaults, RandomDamageGivesAnErrorOrAReadingButNoCrash) {
  const std::string sound = contents_of(file_);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = sound;
    // Most of a small file is empty space, where a change shows nothing.
    for (int changed = 0; changed < 3;) {
      char& byte = bytes[random() % bytes.size()];
      if (byte == 0) continue;
      byte = static_cast<char>(random());
      ++changed;
    }
    refused += cause_of([&] { read_everything(dir_.write("damaged", bytes)); }).has_value() ? 1 : 0;
  }
  EXPECT_GT(refused, 150);
}

}  // namespace
}  // namespace warptune::testing
