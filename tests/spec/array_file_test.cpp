#include "db/spec/load/array_file.hpp"

#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

constexpr std::string_view six_shorts = "aAbBcCdDeEfF";
constexpr std::string_view npy_header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }    \n";

std::string npy_file(std::string_view header, std::string_view data = six_shorts, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY" + std::string{version, '\0'} + length + std::string{header} + std::string{data};
}

std::string read_shorts(std::string_view name, std::string_view bytes) {
  const ScratchDir dir;
  return read_array_file(dir.write(name, bytes), ElementType::I16, 6);
}

TEST(ArrayFile, ReadsRawAndNumPyFiles) {
  EXPECT_EQ(read_shorts("a.bin", six_shorts), six_shorts);
  EXPECT_EQ(read_shorts("a.npy", npy_file(npy_header)), six_shorts);
  EXPECT_EQ(read_shorts("a.dat", npy_file(edited(npy_header, "(2, 3)", "(6,)"), six_shorts, 2)), six_shorts);
  EXPECT_EQ(read_shorts("a.npy", npy_file(edited(npy_header, "<", ">"))), "AaBbCcDdEeFf");
  EXPECT_EQ(read_shorts("a.npy", npy_file(edited(edited(npy_header, "False", "True"), "2, 3", "6, 1"))),
            six_shorts);
}

TEST(ArrayFile, RefusesWhatItWouldMisread) {
  const std::vector<Mistake> mistakes{{"<i2", "<f2", "NumPy's type '<f2', but the spec says i16"},
                                      {"2, 3", "2, 4", "8 elements, shaped (2, 4), but the spec says 6"},
                                      {"2, 3", "2**62, 4", "shape is damaged"},
                                      {"False", "True", "Fortran order"},
                                      {"'<i2'", "[('a', '<i2')]", "records"},
                                      {"shape", "form", "lacks 'shape'"}};
  for (const Mistake& mistake : mistakes) {
    const std::string file = npy_file(edited(npy_header, mistake.old_part, mistake.new_part));
    EXPECT_THAT(refusal([&] { read_shorts("a.npy", file); }),
                AllOf(HasSubstr("a.npy: "), HasSubstr(std::string{mistake.message})));
  }
  EXPECT_THAT(refusal([] { read_shorts("a.npy", npy_file(npy_header, "short")); }),
              HasSubstr("5 bytes of data"));
  EXPECT_THAT(refusal([] { read_shorts("a.npy", npy_file(npy_header).substr(0, 20)); }),
              HasSubstr("damaged"));
  EXPECT_THAT(refusal([] { read_shorts("a.npy", six_shorts); }), HasSubstr("not a .npy file"));
  EXPECT_THAT(refusal([] { read_shorts("a.bin", "aAbBcCdDeEfFg"); }), HasSubstr("13 bytes of data"));
  EXPECT_THAT(refusal([] { read_array_file("/no/such.npy", ElementType::U8, 1); }),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace warptune::testing
