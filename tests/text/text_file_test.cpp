#include "db/text/text_file.hpp"

#include <gmock/gmock.h>

#include "db/base/error.hpp"
#include "db/text/text_decoder.hpp"
#include "db/text/text_writer.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using namespace std::string_literals;

constexpr std::size_t ample_bytes = 1 << 20;

std::string utf16_bytes(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

std::vector<std::string> saved_forms() {
  return {"a é\n€ 😀\n\nz",
          "\uFEFFa é\r\n€ 😀\r\n\r\nz",
          "a é\r€ 😀\r\rz",
          "a \xE9\n€ 😀\n\nz",
          utf16_bytes(u"\uFEFFa é\r\n€ 😀\r\n\r\nz", true),
          utf16_bytes(u"\uFEFFa é\n€ 😀\n\nz", false),
          utf16_bytes(u"a é\n€ 😀\n\nz", true),
          utf16_bytes(u"a é\n€ 😀\n\nz", false)};
}

auto refused_with(const std::string& name, const std::string& cause) {
  return ThrowsMessage<InputError>(AllOf(HasSubstr(name), HasSubstr(cause)));
}

TEST(TextFile, EverySavedFormReadsTheSamePlainOrGzipped) {
  const ScratchDir dir;
  for (const std::string& bytes : saved_forms()) {
    for (const char* name : {"a b.txt", "ü.gz"}) {
      write_text_file(dir / name, bytes);
      EXPECT_EQ(read_text_file(dir / name, ample_bytes), "a é\n€ 😀\n\nz");
    }
    EXPECT_TRUE(contents_of(dir / "ü.gz").starts_with("\x1F\x8B"));
    EXPECT_EQ(contents_of(dir / "a b.txt"), bytes);
  }
  EXPECT_EQ(read_text_file(dir.write("empty", ""), ample_bytes), "");
}

TEST(TextFile, PiecesMayBeCutAnywhere) {
  for (const std::string& bytes : saved_forms()) {
    TextDecoder decoder(bytes);
    std::string text;
    for (const char& byte : bytes) ASSERT_TRUE(decoder.decode({&byte, 1}, text));
    ASSERT_TRUE(decoder.decode({}, text));
    EXPECT_EQ(text, "a é\n€ 😀\n\nz");
  }
}

TEST(TextFile, BytesThatOnlyLookLikeUtf8AreLatin1) {
  const ScratchDir dir;
  // These are an overlong form, a surrogate, a code point above U+10FFFF and a character that is cut short.
  EXPECT_EQ(read_text_file(dir.write("a", "\xC0\xA9 \xED\xA9\xA9 \xF4\xA9\xA9\xA9 \xE2\xA9"), ample_bytes),
            "À© í©© ô©©© â©");
}

TEST(TextFile, RefusesWhatItCannotRead) {
  const ScratchDir dir;
  const auto reading = [](fs::path file) {
    return [file = std::move(file)] { read_text_file(file, ample_bytes); };
  };
  EXPECT_THAT(reading(dir / "absent"), refused_with("absent", "No such file"));
  EXPECT_THAT(reading(dir.path()), refused_with(dir.path(), "Is a directory"));
  EXPECT_THAT(reading(dir.write("binary", "some bytes\0"s)), refused_with("binary", "not text"));
  EXPECT_THAT(reading(dir.write("results", "SQLite format 3\0"s)), refused_with("results", "--db"));
  EXPECT_THAT(reading(dir.write("half", utf16_bytes(u"a\xD83D", true))), refused_with("half", "not text"));
  for (const char16_t* unpaired : {u"a\xD83Dz", u"a\xDE00z", u"a\xDE00\xD83D"})
    EXPECT_THAT(reading(dir.write("lone", utf16_bytes(unpaired, false))), refused_with("lone", "not text"));
  EXPECT_THAT(reading(dir.write("odd", utf16_bytes(u"ab", true) + "c")), refused_with("odd", "not text"));

  write_text_file(dir / "whole.gz", std::string(5000, 'x'));
  std::string packed = contents_of(dir / "whole.gz");
  EXPECT_THAT(reading(dir.write("cut.gz", packed.substr(0, packed.size() - 6))),
              refused_with("cut.gz", "cut short"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(reading(dir.write("bad.gz", packed)), refused_with("bad.gz", "damaged"));

  for (const char* name : {"large", "large.gz"}) {
    write_text_file(dir / name, std::string(ample_bytes, ' '));
    EXPECT_EQ(read_text_file(dir / name, ample_bytes).size(), ample_bytes);
    write_text_file(dir / name, std::string(ample_bytes + 1, ' '));
    EXPECT_THAT(reading(dir / name), refused_with(name, "limit of 1 MiB"));
  }
}

TEST(TextFile, AnUnfinishedWriteLeavesTheOldFileAndNothingElse) {
  const ScratchDir dir;
  TextWriter(dir.write("out", "old")).write("new");
  EXPECT_EQ(contents_of(dir / "out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
}

TEST(TextFile, WritingKeepsLinksAndPermissions) {
  const ScratchDir dir;
  constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(dir.write("real", "old"), owner_only);
  fs::create_symlink("real", dir / "link");
  write_text_file(dir / "link", "new");
  EXPECT_TRUE(fs::is_symlink(dir / "link"));
  EXPECT_EQ(contents_of(dir / "real"), "new");
  EXPECT_EQ(fs::status(dir / "real").permissions(), owner_only);
}

TEST(TextFile, AFailedWriteNamesTheCause) {
  const ScratchDir dir;
  EXPECT_THAT([&] { write_text_file(dir / "absent/out", "text"); },
              refused_with("absent/out", "No such file"));
  EXPECT_THAT([] { write_text_file("/dev/full", "text"); }, ThrowsMessage<Error>(HasSubstr("No space")));
}

}  // namespace
}  // namespace warptune::testing
