#include "db/lookup/call_log.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <warptune/lookup.hpp>

#include "tests/lookup/scale.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Recording : public ::testing::Test {
 protected:
  Recording() {
    add(database_, {tuned("1024x1024", {timed(tile(128), 10)})}, {scale_spec()});
    setenv("WARPTUNE_RECORD", log_.c_str(), 1);
  }
  ~Recording() override { unsetenv("WARPTUNE_RECORD"); }

  static void ask(const Database& db, std::int64_t rows, int times) {
    for (int i = 0; i < times; ++i) db.lookup("scale", {rows, 8}, nullptr, "Big");
  }

  std::map<std::string, double> calls() const {
    std::map<std::string, double> by_size;
    for (const RecordedCalls& each : read_call_log(log_)) by_size[each.kernel + " " + each.size] = each.calls;
    return by_size;
  }

  ScratchDir dir_;
  std::string database_ = dir_ / "a.db", log_ = dir_ / "calls.jsonl";
};

TEST_F(Recording, CountsEveryLookupOfEveryThread) {
  {
    const Database db(database_);
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) thread = std::jthread([&] { ask(db, 5, 10'000), ask(db, 6, 3); });
  }
  EXPECT_EQ(calls(), (std::map<std::string, double>{{"scale rows=5,cols=8,type=f32", 40'000},
                                                    {"scale rows=6,cols=8,type=f32", 12}}));
  EXPECT_LT(contents_of(log_).size(), 2000);
}

TEST_F(Recording, CountsOnceInForkedProcessesThatNeverCloseTheirHandle) {
  {
    const Database db(database_);
    ask(db, 5, 100);
    std::fflush(nullptr);
    std::vector<pid_t> children(4);
    for (pid_t& child : children) {
      child = fork();
      if (child != 0) continue;
      ask(db, 5, 1000);
      std::exit(0);
    }
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
  EXPECT_EQ(calls().at("scale rows=5,cols=8,type=f32"), 4100);
}

TEST_F(Recording, NeverWritesIntoAnotherKindOfFileAndIsOffWithoutTheVariable) {
  const std::string before = contents_of(database_);
  setenv("WARPTUNE_RECORD", database_.c_str(), 1);
  EXPECT_THAT([&] { Database{database_}; },
              ThrowsMessage<Failure>(HasSubstr("something other than recorded calls")));
  EXPECT_EQ(contents_of(database_), before);
  setenv("WARPTUNE_RECORD", (dir_ / "missing/calls").c_str(), 1);
  EXPECT_THAT([&] { Database{database_}; }, ThrowsMessage<Failure>(HasSubstr("cannot be written")));
  unsetenv("WARPTUNE_RECORD");
  ask(Database(database_), 5, 1);
  EXPECT_FALSE(std::filesystem::exists(log_));
}

}  // namespace
}  // namespace warptune::testing
