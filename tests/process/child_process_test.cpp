#include "tuner/process/child_process.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "db/base/error.hpp"
#include "tests/support/shell.hpp"

namespace warptune {
namespace {

using ::testing::HasSubstr;

class ChildScript : public ::testing::Test {
 protected:
  /// Writes a shell script to run as a child. Its channel is descriptor 3.
  std::filesystem::path script(const std::string& commands) const {
    std::filesystem::path path = dir_.write("child", "#!/bin/sh\n" + commands + "\n");
    permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  ChildExit run_to_end(const std::string& commands) {
    ChildProcess child(script(commands));
    EXPECT_EQ(child.channel().receive(received_), Transfer::Closed);
    return child.reap();
  }

  testing::ScratchDir dir_;
  std::string received_;
};

TEST_F(ChildScript, ExchangesMessagesWithItsParent) {
  ChildProcess child(script("exec cat <&3 >&3"));
  ASSERT_EQ(child.channel().send("hello"), Transfer::Done);
  ASSERT_EQ(child.channel().receive(received_), Transfer::Done);
  EXPECT_EQ(received_, "hello");
}

TEST_F(ChildScript, ReportsItsExitStatusAndStderrButNotItsStdout) {
  const ChildExit ending = run_to_end("echo ignored; echo the cause >&2; exit 7");
  EXPECT_FALSE(ending.killed);
  EXPECT_EQ(ending.description, "exit status 7: the cause");
}

TEST_F(ChildScript, OnlySigkillCountsAsKilled) {
  EXPECT_TRUE(run_to_end("kill -KILL $$").killed);
  const ChildExit ending = run_to_end("kill -USR1 $$");
  EXPECT_FALSE(ending.killed);
  EXPECT_THAT(ending.description, ::testing::StartsWith("signal " + std::to_string(SIGUSR1)));
}

TEST_F(ChildScript, DoesNotOutliveItsOwner) {
  pid_t pid = 0;
  {
    ChildProcess child(script("echo $$ >\"$0.pid\"; exec cat <&3 >&3"));
    child.channel().send("started");
    ASSERT_EQ(child.channel().receive(received_), Transfer::Done);
    pid = std::stoi(testing::contents_of(dir_ / "child.pid"));
    EXPECT_EQ(getpgid(pid), pid);
  }
  EXPECT_EQ(getpgid(pid), -1);
}

TEST_F(ChildScript, ItsProcessorTimeCanEndAWait) {
  ChildProcess child(script("while :; do :; done"));
  EXPECT_EQ(child.channel().receive(received_, [&] { return child.cpu_s() > 0.05; }), Transfer::Stopped);
  EXPECT_TRUE(child.reap().killed);
  EXPECT_THROW(child.reap(), std::logic_error);
}

TEST_F(ChildScript, AMissingProgramIsNamed) {
  EXPECT_THAT([&] { const ChildProcess child(dir_ / "absent"); },
              ::testing::ThrowsMessage<Error>(HasSubstr("absent: No such file")));
}

TEST(HelperProgram, RefusesToBeRunByAUser) {
  const testing::Exit exit = testing::run_program(
      {"/bin/sh", "-c", "exec \"$0\" 3>&-", helper_program("warptune-compiler", "WARPTUNE_COMPILER")});
  EXPECT_NE(exit.status, 0);
  EXPECT_THAT(exit.err, HasSubstr("this program is a part of warptune"));
}

}  // namespace
}  // namespace warptune
