// SIGKILL at random moments. WARPTUNE_FAULT_KILLS and WARPTUNE_FAULT_SEED choose the run.

#include <sqlite3.h>

#include <csignal>
#include <random>

#include "db/base/locations.hpp"
#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"

namespace warptune::testing {
namespace {

int setting(const char* variable, int fallback) {
  return std::stoi(environment_variable(variable).value_or(std::to_string(fallback)));
}

std::string integrity_of(const std::filesystem::path& file) {
  sqlite3* connection = nullptr;
  sqlite3_open(file.c_str(), &connection);
  std::string verdict;
  const auto note = [](void* text, int, char** row, char**) {
    static_cast<std::string*>(text)->append(row[0]);
    return 0;
  };
  sqlite3_exec(connection, "PRAGMA integrity_check; PRAGMA foreign_key_check", note, &verdict, nullptr);
  sqlite3_close(connection);
  return verdict;
}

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
      EXPECT_EQ(integrity_of(database), "ok");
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
  int kills_left_ = setting("WARPTUNE_FAULT_KILLS", 12);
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

}  // namespace
}  // namespace warptune::testing
