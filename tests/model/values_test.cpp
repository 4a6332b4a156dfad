#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "db/base/error.hpp"
#include "db/base/units.hpp"
#include "db/expr/element_type.hpp"
#include "db/model/records.hpp"

namespace warptune {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Values, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_value("010"), Value(std::int64_t{10}));
  EXPECT_EQ(parse_value("-0.5"), Value(-0.5));
  EXPECT_EQ(parse_value("True"), Value(true));
  EXPECT_EQ(parse_value("nan"), Value("nan"));
  EXPECT_EQ(parse_value("32x"), Value("32x"));
  EXPECT_EQ(to_text(Value(2.0)), "2.0");
}

TEST(Values, HaveOneJsonTextWhateverTheirOrder) {
  EXPECT_EQ(to_json(parse_bindings("b=2, a=x")), R"({"a":"x","b":2})");
  EXPECT_EQ(to_json(Value("q\"\\\n")), R"("q\"\\\u000a")");
  EXPECT_TRUE(parse_bindings("a=1,b=2").includes(parse_bindings("a=true")));
  EXPECT_FALSE(parse_bindings("a=1,b=2").includes(parse_bindings("c=1")));
  for (const char* bad : {"a", "a=", "=1", "a=1,a=2", "a=1,,b=2"})
    EXPECT_THROW(parse_bindings(bad), InputError) << bad;
}

TEST(Sizes, OverrideTheDefaultsThatTheyName) {
  const Problem base = parse_problem("rows=1,cols=2,type=f32");
  EXPECT_EQ(to_text(parse_problem("7X9,type=u8", base)), "rows=7,cols=9,type=u8");
  EXPECT_EQ(to_text(parse_problem(" cols = 4294967297 ", base)), "rows=1,cols=4294967297,type=f32");
  EXPECT_EQ(to_text(parse_problem("4x5x6x7")), "x=4,y=5,z=6,d3=7");
  for (const char* bad :
       {"0x4", "4x", "1x2x3", "rows=1.5", "rows=-1", "rows=99999999999999999999", "4x4,rows=3", "rows"}) {
    EXPECT_THROW(parse_problem(bad, base), InputError) << bad;
  }
  EXPECT_THAT([&] { parse_problem("rwos=4", base); },
              ThrowsMessage<InputError>(HasSubstr("did you mean 'rows'")));
}

TEST(Sizes, HaveALogarithmicDistanceThatIsInfiniteAcrossLabels) {
  EXPECT_DOUBLE_EQ(distance(parse_problem("8x16"), parse_problem("64x1")), 5);
  EXPECT_TRUE(std::isinf(distance(parse_problem("8,t=a"), parse_problem("8,t=b"))));
}

TEST(Elements, NeverWrap) {
  using enum ElementType;
  const auto stored = [](ElementType type, const Value& value) {
    return element_text(type, encode_element(type, value));
  };
  EXPECT_EQ(stored(I8, std::int64_t{-128}), "-128");
  EXPECT_EQ(stored(U32, std::int64_t{4294967295}), "4294967295");
  EXPECT_EQ(stored(I32, 8.0), "8");
  EXPECT_EQ(stored(F16, -65504.0), "-65504");
  EXPECT_EQ(encode_element(F16, 0x1p-24), std::string("\x01\x00", 2));
  EXPECT_EQ(encode_element(F16, 2049.0), encode_element(F16, 2048.0));
  EXPECT_EQ(stored(BF16, 1.5), "1.5");
  EXPECT_THROW(encode_element(I32, std::int64_t{1} << 31), InputError);
  EXPECT_THROW(encode_element(U64, std::int64_t{-1}), InputError);
  EXPECT_THROW(encode_element(I32, 3.7), InputError);
  EXPECT_THROW(encode_element(F16, 65520.0), InputError);
  EXPECT_THROW(encode_element(F32, 1e39), InputError);
}

TEST(Statistics, LeaveOutInvalidTimes) {
  EXPECT_EQ(summarize(std::vector<double>{0, -1, NAN, 3, INFINITY, 1, 2}), (Timing{2, 1, 3, 3}));
  EXPECT_FALSE(summarize(std::vector<double>{0, NAN}).valid());
  EXPECT_EQ(compare({}, {2, 2, 2, 9}, 0), Verdict::Unclear);
}

TEST(Statistics, ResolveLessThanATick) {
  EXPECT_DOUBLE_EQ(summarize(std::vector<double>{5, 5, 5, 6}).median_us, 5.25);
}

TEST(Statistics, IntervalsCoverTheTrueMedianAsOftenAsTheyClaim) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> skewed(0, 0.5);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> samples(30);
    for (double& sample : samples) sample = skewed(random);
    const Timing timing = summarize(samples);
    covered += timing.low_us <= 1 && 1 <= timing.high_us ? 1 : 0;
  }
  EXPECT_NEAR(covered / 2000.0, 0.95, 0.02);
}

TEST(Statistics, AVerdictNeedsBothGapAndMargin) {
  EXPECT_EQ(compare({100, 99, 101, 9}, {110, 109, 111, 9}, 0.03), Verdict::Faster);
  EXPECT_EQ(compare({110, 109, 111, 9}, {100, 99, 101, 9}, 0.03), Verdict::Slower);
  EXPECT_EQ(compare({100, 90, 110, 9}, {110, 109, 111, 9}, 0.03), Verdict::Unclear);
  EXPECT_EQ(compare({100, 100, 100, 9}, {102, 102, 102, 9}, 0.03), Verdict::Unclear);
}

TEST(Units, AreScaled) {
  EXPECT_EQ(format_time(7.041), "7.04 µs");
  EXPECT_EQ(format_time(1250), "1.250 ms");
  EXPECT_EQ(format_bytes(64 * 1024 * 1024), "64.0 MiB");
}

}  // namespace
}  // namespace warptune
