// A tuner whose database another process keeps locked.

#include <csignal>

#include "tests/e2e/fixture/command_fixture.hpp"
#include "tests/e2e/fixture/processes.hpp"
#include "tests/store/samples.hpp"

namespace warptune::testing {
namespace {

using LongLock = CommandFixture;

TEST_F(LongLock, IsReportedOnceAndOutlastedUnlessTheTunerIsInterrupted) {
  const std::string file = faulty({}, {40, 30, 20});
  add(database, {});
  const PlainSqlite other(database);
  other("BEGIN IMMEDIATE");
  // With a lock folder of its own, the second tuner does not wait for the first one's device.
  Running patient = start({"tune", file});
  environment["WARPTUNE_LOCK_DIR"] = folder.write("locks/empty", "").parent_path();
  Running stopped = start({"tune", file});
  const std::string note = "is locked by another process; waiting";
  for (const Running* tuner : {&patient, &stopped})
    ASSERT_TRUE(eventually([&] { return tuner->err_so_far().find(note) != std::string::npos; }));

  kill(stopped.pid(), SIGINT);
  EXPECT_EQ(stopped.wait().status, 130);
  other("ROLLBACK");
  const Exit exit = patient.wait();
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(exit.err.find(note), exit.err.rfind(note));
  EXPECT_THAT(results(), SizeIs(3));
  EXPECT_EQ(winner_count(), 1);
}

}  // namespace
}  // namespace warptune::testing
