#include "db/text/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "db/base/error.hpp"
#include "db/text/text_file.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using Contents = OutputFile::Contents;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Runs each test for a writer of bytes and for a writer that needs a path.
class OutputFileTest : public ::testing::TestWithParam<Contents> {
 protected:
  static void fill(OutputFile& file, std::string_view text) {
    if (GetParam() == Contents::Text) {
      file.write(text);
    } else {
      std::ofstream(file.draft_path()) << text;
    }
  }
  static void save(const fs::path& path, std::string_view text) {
    OutputFile file(path, GetParam());
    fill(file, text);
    file.commit();
  }
  auto file_count() const { return std::distance(fs::directory_iterator(dir_.path()), {}); }

  ScratchDir dir_;
};

INSTANTIATE_TEST_SUITE_P(TextAndDatabase, OutputFileTest,
                         ::testing::Values(Contents::Text, Contents::Database));

TEST_P(OutputFileTest, KeepsAChainOfLinksAndTheMode) {
  fs::permissions(dir_.write("real", "old"), fs::perms{0640});
  fs::create_symlink("real", dir_ / "near");
  fs::create_symlink(dir_ / "near", dir_ / "far");
  save(dir_ / "far", "new");
  EXPECT_TRUE(fs::is_symlink(dir_ / "far") && fs::is_symlink(dir_ / "near"));
  EXPECT_EQ(contents_of(dir_ / "real"), "new");
  EXPECT_EQ(fs::status(dir_ / "real").permissions(), fs::perms{0640});
  EXPECT_EQ(file_count(), 3);
}

TEST_P(OutputFileTest, CreatesTheMissingTargetOfALink) {
  fs::create_symlink("real", dir_ / "link");
  save(dir_ / "link", "new");
  EXPECT_TRUE(fs::is_symlink(dir_ / "link"));
  EXPECT_EQ(contents_of(dir_ / "real"), "new");
}

TEST_P(OutputFileTest, RefusesWhatIsNotAFile) {
  fs::create_symlink("loop", dir_ / "loop");
  EXPECT_THAT([&] { save(dir_ / "loop", ""); }, ThrowsMessage<InputError>(HasSubstr("symbolic links")));
  EXPECT_THAT([&] { save(dir_.path(), ""); }, ThrowsMessage<InputError>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { save("", ""); }, ThrowsMessage<InputError>(HasSubstr("not the name of a file")));
  EXPECT_EQ(file_count(), 1);
}

TEST_P(OutputFileTest, ContinuesAnOpenDescriptorAtItsPosition) {
  const int log = open((dir_ / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  ASSERT_EQ(write(log, "before ", 7), 7);
  save("/dev/fd/" + std::to_string(log), "new");
  ASSERT_EQ(write(log, " after", 6), 6);
  close(log);
  EXPECT_EQ(contents_of(dir_ / "log"), "before new after");
}

TEST_P(OutputFileTest, WritesIntoANamedPipe) {
  ASSERT_EQ(mkfifo((dir_ / "pipe").c_str(), 0600), 0);
  const int reader = open((dir_ / "pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  save(dir_ / "pipe", "new");
  std::string text(3, ' ');
  EXPECT_EQ(read(reader, text.data(), text.size()), 3);
  close(reader);
  EXPECT_EQ(text, "new");
  EXPECT_TRUE(fs::is_fifo(dir_ / "pipe"));
}

TEST_P(OutputFileTest, RefusesTheNamesOfADatabasesJournals) {
  dir_.write("a.db", std::string(database_signature));
  for (const char* name : {"a.db-journal", "a.db-wal", "a.db-shm"})
    EXPECT_THAT([&] { save(dir_ / name, "new"); }, ThrowsMessage<InputError>(HasSubstr("journal")));
  save(dir_ / "lab-journal", "new");
  EXPECT_EQ(file_count(), 2);
}

TEST_P(OutputFileTest, ASignalEndsTheProgramAndLeavesOnlyTheOldFile) {
  const fs::path path = dir_.write("out", "old");
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto interrupted_write = [&] {
      std::signal(number, SIG_DFL);
      try {
        OutputFile file(path, GetParam());
        fill(file, "new");
        raise(number);
        file.commit();
      } catch (const Error&) {
        _exit(1);
      }
    };
    EXPECT_EXIT(interrupted_write(), ::testing::KilledBySignal(number), "");
    EXPECT_EQ(contents_of(path), "old");
    EXPECT_EQ(file_count(), 1);
  }
}

TEST_P(OutputFileTest, AnIgnoredSignalDoesNotStopTheWrite) {
  const auto earlier = std::signal(SIGHUP, SIG_IGN);
  OutputFile file(dir_ / "out", GetParam());
  raise(SIGHUP);
  fill(file, "new");
  file.commit();
  std::signal(SIGHUP, earlier);
  EXPECT_EQ(contents_of(dir_ / "out"), "new");
}

TEST(OutputFile, TextNeverReplacesADatabase) {
  const ScratchDir dir;
  fs::create_symlink(dir.write("a.db", std::string(database_signature)), dir / "link.json");
  for (const char* name : {"a.db", "link.json"})
    EXPECT_THAT([&] { write_text_file(dir / name, ""); },
                ThrowsMessage<InputError>(HasSubstr("is a database")));
  EXPECT_EQ(contents_of(dir / "a.db"), database_signature);
}

TEST(OutputFile, ANewDatabaseDoesNotInheritAJournal) {
  const ScratchDir dir;
  dir.write("a.db-journal", "old pages");
  EXPECT_THAT([&] { OutputFile(dir / "a.db", Contents::Database).commit(); },
              ThrowsMessage<Error>(HasSubstr("a.db-journal exists")));
  EXPECT_FALSE(fs::exists(dir / "a.db"));
}

TEST(OutputFile, KnowsTheNamesOfStandardOutput) {
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"})
    EXPECT_TRUE(is_standard_output(name));
  for (const char* name : {"1", "/dev/stderr", "/dev/null"}) EXPECT_FALSE(is_standard_output(name));
}

TEST(OutputFile, LongTextIsGzippedUnderAnEndingInCapitals) {
  const ScratchDir dir;
  std::minstd_rand random(1);
  std::string text(500'000, ' ');
  for (char& c : text) c = static_cast<char>('!' + random() % 90);
  write_text_file(dir / "OUT.GZ", text);
  EXPECT_TRUE(contents_of(dir / "OUT.GZ").starts_with("\x1F\x8B"));
  EXPECT_TRUE(read_text_file(dir / "OUT.GZ", text.size()) == text);
}

}  // namespace
}  // namespace warptune::testing
