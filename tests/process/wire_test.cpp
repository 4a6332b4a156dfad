#include "tuner/process/wire.hpp"

#include <gmock/gmock.h>

#include "db/model/records.hpp"

namespace warptune {
namespace {

TEST(Wire, CarriesAResultAndRefusesEveryShorterMessage) {
  const Result result{
      parse_bindings("a=1,b=x,c=0.5,d=true"), Status::Crashed, {2, 1, 3, 4}, "why", {1, 2, 3}, 0.5, 7};
  const std::string bytes = encode(result);
  EXPECT_EQ(decode<Result>(bytes), result);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode<Result>(bytes.substr(0, size)), Error);
}

TEST(Wire, CarriesNestedContainersAndAnyBytes) {
  using Nested = std::map<std::string, std::vector<std::variant<int, std::optional<std::string>>>>;
  const Nested value{{"", {}}, {"a", {-1, std::nullopt, std::string("\0\xff", 2)}}};
  EXPECT_EQ(decode<Nested>(encode(value)), value);
}

template <class... Members>
struct Outer {
  int id;
  std::vector<std::tuple<Members...>> items;
};

TEST(Wire, AChangeAnywhereInATypeChangesItsVersion) {
  // The list is empty, so only the version tells these types apart.
  const std::string bytes = encode(Outer<int, double>{7, {}});
  EXPECT_EQ((decode<Outer<int, double>>(bytes).id), 7);
  EXPECT_THROW((decode<Outer<int>>(bytes)), VersionMismatch);
  EXPECT_THROW((decode<Outer<int, double, bool>>(bytes)), VersionMismatch);
  EXPECT_THROW((decode<Outer<double, int>>(bytes)), VersionMismatch);
  EXPECT_THROW((decode<Outer<unsigned, double>>(bytes)), VersionMismatch);
  EXPECT_THROW((decode<Outer<int, std::optional<double>>>(bytes)), VersionMismatch);
}

TEST(Wire, AnotherVersionIsReportedWithItsSender) {
  std::string bytes = encode(1);
  bytes[0] ^= 1;
  EXPECT_THAT([&] { decode<int>(bytes, "the worker"); },
              ::testing::ThrowsMessage<VersionMismatch>(
                  ::testing::StartsWith("the worker belongs to another version of warptune")));
}

TEST(Wire, AnAlternativeIsEncodedLikeItsVariant) {
  using Choice = std::variant<int, std::string>;
  EXPECT_EQ(encode_as<Choice>(7), encode(Choice(7)));
  EXPECT_EQ(encode_as<Choice>(std::string("text")), encode(Choice("text")));
}

TEST(Wire, RefusesAnUnknownAlternative) {
  using Choice = std::variant<int, float>;
  std::string bytes = encode(Choice(1));
  bytes[sizeof(std::uint64_t)] = 2;
  EXPECT_THAT([&] { decode<Choice>(bytes); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("unknown kind")));
}

}  // namespace
}  // namespace warptune
