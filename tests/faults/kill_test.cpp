// Signals at random moments. WARPTUNE_FAULT_KILLS is the number of SIGKILLs, of which `tune`, `import`,
// `merge` and `prune` each get a quarter. WARPTUNE_FAULT_SEED chooses the moments.

#include <csignal>
#include <random>

#include "db/base/hash.hpp"
#include "db/base/locations.hpp"
#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"
#include "tests/store/samples.hpp"

namespace warptune::testing {
namespace {

int setting(const char* variable, int fallback) {
  return std::stoi(environment_variable(variable).value_or(std::to_string(fallback)));
}

int kills_per_command() { return (setting("WARPTUNE_FAULT_KILLS", 48) + 3) / 4; }

std::string integrity_of(const std::filesystem::path& file) { return sql(file, "PRAGMA integrity_check"); }

class Kills : public CommandFixture {
 protected:
  static constexpr std::size_t delays = 150, candidates = 4 * delays;

  /// One start of the tuner. Kills up to two helpers and then the tuner, while kills are left. Returns
  /// whether the run ended by itself.
  bool run_once() {
    const std::size_t stored_before = results().size();
    Running tuner = start({"tune", file_, "--strategy", "exhaustive", "--jobs", "2"});
    for (int helpers = pick(3); helpers >= 0 && kills_left_ > 0; --helpers) {
      // Mostly early, where starting, creating the database and compiling happen.
      if (eventually([&] { return has_ended(tuner.pid()); }, pick(pick(3) == 0 ? 1500 : 300) / 1e3)) break;
      const std::string victim = helpers == 0 ? "tuner" : pick(2) == 0 ? "warptune-cpu" : "warptune-comp";
      const std::vector<pid_t> found =
          helpers == 0 ? std::vector{tuner.pid()} : children_of(tuner.pid(), victim);
      if (found.empty()) continue;
      kill(found[pick(static_cast<int>(found.size()))], SIGKILL);
      --kills_left_;
      ++killed_[victim];
    }
    const Exit exit = tuner.wait();
    EXPECT_THAT(exit.status, ::testing::AnyOf(0, 128 + SIGKILL)) << exit.err;
    EXPECT_THAT(lingering_processes(), IsEmpty());
    EXPECT_GE(results().size(), stored_before + last_saved_count(exit.err));
    if (std::filesystem::exists(database)) {
      EXPECT_EQ(integrity_of(database), "ok\n");
    }
    return exit.status == 0;
  }

  /// What a run that nothing disturbed ends with. No candidate was tried twice, or blamed for a kill.
  void expect_whole_run() {
    const std::map<std::string, Status> expected{{"none", Status::Ok},
                                                 {"wrong", Status::WrongOutput},
                                                 {"syntax", Status::CompileFailed},
                                                 {"trap", Status::Crashed}};
    std::set<Config> configs;
    for (const Result& result : results()) {
      EXPECT_TRUE(configs.insert(result.config).second) << to_text(result.config);
      EXPECT_EQ(result.status, expected.at(to_text(*result.config.find("FAULT")))) << result.message;
    }
    EXPECT_EQ(configs.size(), candidates);
    EXPECT_EQ(json_of({"best", file_})["config"]["DELAY"], 1);
  }

  int pick(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  const std::string file_ =
      faulty({"wrong", "syntax", "trap"}, "list(range(" + std::to_string(delays) + ", 0, -1))");
  std::mt19937 random_{static_cast<unsigned>(setting("WARPTUNE_FAULT_SEED", 1))};
  int kills_left_ = kills_per_command();
  std::map<std::string, int> killed_;
};

TEST_F(Kills, OfTheTunerAWorkerOrACompilerLoseNothing) {
  const std::filesystem::path cache = use_own_cache();
  int searches = 0;
  for (; kills_left_ > 0 && !HasFailure(); ++searches) {
    std::filesystem::remove(database);
    std::filesystem::remove_all(cache);
    while (!run_once() && !HasFailure()) {
    }
    expect_whole_run();
  }
  std::cout << searches << " searches; kills: " << ::testing::PrintToString(killed_) << '\n';
}

/// Runs a command that writes many rows in one transaction, and stops it with a signal.
class BulkWrite : public CommandFixture {
 protected:
  BulkWrite() {
    add(original_, made_up_runs("own"));
    add(other_, made_up_runs("other"));
  }

  /// Sends the signal at random moments, until it has ended the command `count` times. Each time, the
  /// database must be either as it was or as the whole command leaves it.
  void expect_all_or_nothing(const Words& command, int signal, int count) {
    restore();
    const std::string before = hash_of_rows();
    const auto start_time = std::chrono::steady_clock::now();
    ASSERT_EQ(run(command).status, 0);
    const std::chrono::duration<double> duration = std::chrono::steady_clock::now() - start_time;
    const std::string after = hash_of_rows();

    int in_mid_write = 0;
    std::string state = after;
    for (int ended = 0, attempts = 0; ended < count && !HasFailure(); ++attempts) {
      ASSERT_LT(attempts, 100 * count) << "the signal never ends the command";
      if (state != before) restore();
      Running running = start(command);
      // Every second signal is aimed at the write, so that a slow start does not use most of them up.
      const bool aimed = attempts % 2 == 0;
      while (aimed && !has_unfinished_write() && !has_ended(running.pid())) pause_s(1e-4);
      const double share = std::uniform_real_distribution(0.0, 1.0)(random_);
      pause_s(duration.count() * (aimed ? share * share * share : share));
      in_mid_write += has_unfinished_write() ? 1 : 0;
      kill(running.pid(), signal);
      const Exit exit = running.wait();
      ASSERT_THAT(exit.status, ::testing::AnyOf(0, 128 + signal)) << exit.err;
      ended += exit.status == 0 ? 0 : 1;

      EXPECT_TRUE(signal == SIGKILL || !has_unfinished_write());
      state = hash_of_rows();
      EXPECT_TRUE(state == after || (state == before && exit.status != 0));
      // SQLite ignores a journal that was not written far enough to be needed, but leaves it in place.
      std::filesystem::remove(database.string() + "-journal");
    }
    std::cout << command[0] << ": " << count << " signals, " << in_mid_write << " during a write\n";
  }

  Words import_command() const {
    json_of({"export", "--db", other_, "-o", folder / "other.json"});
    return {"import", folder / "other.json"};
  }
  Words merge_command() const { return {"merge", other_}; }
  static Words prune_command() { return {"prune", "--older-than", "1d"}; }

 private:
  /// The messages make the runs larger than SQLite's cache, so that the file changes before the commit.
  static std::vector<RunRecord> made_up_runs(const std::string& name) {
    std::vector<RunRecord> records;
    for (int i = 1; i <= 12; ++i) {
      RunRecord& record =
          records.emplace_back(sample_record(name + std::to_string(i), i, {timed(tile(i), 10)}));
      record.run.origin = Origin::Imported;
      record.run.fingerprint.clear();
      for (int width = 100; width < 120; ++width)
        record.results.emplace_back(failed(tile(width))).message.resize(10'000, 'x');
    }
    return records;
  }

  void restore() const {
    std::filesystem::copy_file(original_, database, std::filesystem::copy_options::overwrite_existing);
  }

  bool has_unfinished_write() const {
    return std::ranges::any_of(std::filesystem::directory_iterator(folder.path()), [](const auto& entry) {
      const std::string name = entry.path().filename();
      return name.ends_with("-journal") || name.starts_with(".warptune-");
    });
  }

  /// warptune opens the file first, so that it is the one that recovers from a kill.
  std::string hash_of_rows() const {
    EXPECT_EQ(Store(database, Store::Access::Read).current_winners().size(), 1);
    EXPECT_EQ(integrity_of(database), "ok\n");
    return hash_text(
        sql(database,
            "SELECT * FROM runs; SELECT * FROM results; SELECT * FROM finalists; SELECT * FROM winners"));
  }

  const std::filesystem::path original_ = folder / "original.db";
  const std::filesystem::path other_ = folder / "other.db";
  std::mt19937 random_{static_cast<unsigned>(setting("WARPTUNE_FAULT_SEED", 1))};
};

using KillsOfABulkWrite = BulkWrite;

TEST_F(KillsOfABulkWrite, LeaveAllOfAnImportOrNothing) {
  expect_all_or_nothing(import_command(), SIGKILL, kills_per_command());
}

TEST_F(KillsOfABulkWrite, LeaveAllOfAMergeOrNothing) {
  expect_all_or_nothing(merge_command(), SIGKILL, kills_per_command());
}

TEST_F(KillsOfABulkWrite, LeaveAllOfAPruneOrNothing) {
  expect_all_or_nothing(prune_command(), SIGKILL, kills_per_command());
}

TEST_F(BulkWrite, ThatIsInterruptedLeavesNoJournalAndNoDraft) {
  // A shell makes its background jobs ignore SIGINT, and the commands would inherit that.
  std::signal(SIGINT, SIG_DFL);
  const Words winners_only{"prune", "--winners-only", folder / "ship.db"};
  for (const Words& command : {import_command(), merge_command(), prune_command(), winners_only}) {
    for (const int signal : {SIGINT, SIGTERM}) expect_all_or_nothing(command, signal, 2);
  }
}

}  // namespace
}  // namespace warptune::testing
