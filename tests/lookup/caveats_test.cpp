#include "db/lookup/caveats.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <warptune/lookup.hpp>

#include "db/lookup/catalog.hpp"
#include "tests/lookup/scale.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class AnswerCaveats : public ::testing::Test {
 protected:
  Choice ask(const std::string& size, const std::string& where = "") {
    add(file_, {record_}, {to_stored(spec_)});
    return Catalog(open_for_reading(database_paths(file_)))
        .choose(
            {.kernel = record_.run.kernel, .size = size, .gpu_name = "Big", .pins = parse_bindings(where)});
  }

  ScratchDir dir_;
  std::string file_ = dir_ / "a.db";
  Spec spec_ = from_stored(scale_spec());
  RunRecord record_ = tuned("1024x1024", {timed(tile(128), 10), timed(tile(64), 11)});
};

TEST_F(AnswerCaveats, NameADimensionThatNoCheckedSizeVaried) {
  record_.finalists[0].checked_sizes = {parse_problem("rows=205,cols=1024,type=f32")};
  EXPECT_THAT(ask("1024x1024").caveats, IsEmpty());
  EXPECT_THAT(ask("777x1024").caveats, IsEmpty());
  const Choice wider = ask("777x2048");
  EXPECT_THAT(wider.caveats, ElementsAre("unchecked_size"));
  EXPECT_THAT(explain_caveat("unchecked_size", wider), HasSubstr("another value of cols."));
}

TEST_F(AnswerCaveats, CountAConfigurationFromBeyondTheFinalsAsUnchecked) {
  EXPECT_THAT(ask("512x512").caveats, IsEmpty()) << "an older release checked its finalists";
  EXPECT_THAT(ask("512x512", "TILE=64").caveats, ElementsAre("unchecked_size"));
  EXPECT_THAT(ask("1024x1024", "TILE=64").caveats, IsEmpty());
}

TEST_F(AnswerCaveats, CountAnOldWinnerAsUncheckedIfItsSpecHadNoCheckSizes) {
  spec_.check_sizes.emplace();
  EXPECT_THAT(ask("512x512").caveats, ElementsAre("unchecked_size"));
}

TEST_F(AnswerCaveats, CountAnOldWinnerAsUncheckedIfItsSpecHadDataFiles) {
  spec_.arguments[1].fill = {.kind = Fill::Kind::File, .path = dir_.write("in.bin", "data")};
  record_.run.fingerprint = fingerprint(spec_);
  EXPECT_THAT(ask("512x512").caveats, ElementsAre("unchecked_size"));
}

TEST_F(AnswerCaveats, CountAnImportAsUnchecked) {
  record_ = imported("64x64", {timed(tile(7), 1)}, big_gpu().name);
  EXPECT_THAT(ask("64x64").caveats, IsEmpty());
  EXPECT_THAT(ask("32x32").caveats, ElementsAre("unchecked_size"));
}

TEST_F(AnswerCaveats, NameAValueThatTheSpecNoLongerLists) {
  std::erase(spec_.parameters[0].values, Value{std::int64_t{128}});
  const Choice choice = ask("");
  EXPECT_THAT(choice.caveats, ElementsAre("unlisted_value"));
  EXPECT_THAT(explain_caveat("unlisted_value", choice), HasSubstr("TILE=128"));
}

TEST_F(AnswerCaveats, ReachTheLibraryWithTheWinnersOtherFigures) {
  record_.run.caveats.zeros_would_pass = true;
  Finalist& winner = record_.finalists[0];
  winner.kernel_time_us = 7.5;
  winner.max_error = 0;
  winner.checked_sizes = {parse_problem("rows=205,cols=1024,type=f32")};
  add(file_, {record_}, {scale_spec()});
  const Database db(file_);
  const Answer answer = db.lookup("scale", "64x64", "Big");
  EXPECT_EQ(answer.kernel_time_us(), 7.5);
  EXPECT_EQ(answer.max_error(), 0);
  EXPECT_THAT(answer.checked_sizes().value(), ElementsAre("rows=205,cols=1024,type=f32"));
  EXPECT_THAT(answer.caveats(), ElementsAre("zeros_would_pass", "unchecked_size"));
  const Answer unmeasured = db.lookup("scale", "type=f64", "Big");
  EXPECT_FALSE(unmeasured.kernel_time_us() || unmeasured.max_error() || unmeasured.checked_sizes());
  EXPECT_THAT(unmeasured.caveats(), IsEmpty());
}

TEST(RunCaveats, AllHaveAnExplanation) {
  Caveats all;
  std::memset(static_cast<void*>(&all), 1, sizeof all);
  for (const std::string& name : names_of(all)) EXPECT_NE(explain_caveat(name), "") << name;
}

}  // namespace
}  // namespace warptune::testing
