#include <gmock/gmock.h>

#include "db/spec/format/builtin.hpp"
#include "tuner/backend/workload_plan.hpp"
#include "tuner/finals/check_sizes.hpp"
#include "tuner/history/toolchain_change.hpp"
#include "tuner/tuning/fit_memory.hpp"

namespace warptune {
namespace {

Spec transposing() { return builtin_spec("transpose").value(); }

std::string check_size_for(const char* size, const char* changes) {
  const Spec spec = transposing();
  const Config config = completed(spec, parse_bindings(changes)).value();
  return to_text(check_sizes(spec, typical_gpu(90), parse_problem(size, spec), config).at(0));
}

TEST(CheckSizes, AreAsAwkwardAsTheConstraintsAllow) {
  EXPECT_EQ(check_size_for("4096x4096", ""), "rows=819,cols=821,type=f32");
  EXPECT_EQ(check_size_for("4096x4096", "VEC=4"), "rows=820,cols=828,type=f32");
  EXPECT_EQ(check_size_for("4096x3", "VARIANT=skinny"), "rows=819,cols=3,type=f32");
}

TEST(CheckSizes, ChangeEachDimensionThatTheConstraintsLeaveFree) {
  const auto under = [](const char* constraint, const char* size) {
    Spec spec = transposing();
    spec.constraints.emplace_back(constraint);
    std::string text;
    for (Problem other :
         check_sizes(spec, typical_gpu(90), parse_problem(size, spec), default_config(spec))) {
      other.labels.clear();
      text += to_text(other);
    }
    return text;
  };
  EXPECT_EQ(under("cols % 1024 == 0", "64x1024"), "rows=49,cols=1024");
  EXPECT_EQ(under("cols % 96 == 0", "64x960"), "rows=49,cols=288");
  EXPECT_EQ(under("rows >= 4000", "4096x4096"), "rows=4095,cols=821");
  EXPECT_EQ(under("rows == cols", "4096x4096"), "rows=819,cols=819");
  EXPECT_EQ(under("rows & (rows - 1) == 0", "4096x4096"), "rows=512,cols=821");
  EXPECT_EQ(under("rows == 64 and cols == 32", "64x32"), "");
}

TEST(FittingMemory, ShrinksOnlyASuggestedSize) {
  constexpr std::int64_t free_bytes = 300 << 20;
  PlannedTask planned{
      {std::make_shared<const Spec>(transposing()), parse_problem("8191x8193", transposing())}};
  EXPECT_THAT([&] { fit_memory(planned, typical_gpu(90), free_bytes); },
              ::testing::ThrowsMessage<InputError>(::testing::ContainsRegex("needs 799 MiB.* 300 MiB free")));
  planned.may_shrink = true;
  const Task task = fit_memory(planned, typical_gpu(90), free_bytes).task;
  EXPECT_EQ(to_text(task.problem), "rows=4095,cols=2049,type=f32");
  EXPECT_LE(memory_needed(task, typical_gpu(90)), free_bytes / 2);
}

class ToolchainChange : public ::testing::Test {
 protected:
  static Timing exactly(double us) { return {us, us, us, 9}; }
  static Space twenty_points() {
    std::vector<Config> configs(20);
    for (std::int64_t i = 0; i < 20; ++i) configs[i].set("x", i);
    return Space(configs);
  }

  ToolchainChange() {
    for (std::uint32_t i = 0; i < 20; ++i) history_.outdated[{i}] = exactly(10 + i);
    for (const Point& point : outdated_leaders(history_))
      history_.known[point] = exactly(2 * (10 + point[0]));
  }

  const Space space_ = twenty_points();
  History history_;
};

TEST_F(ToolchainChange, WithTheSameOrderScalesTheOtherResults) {
  EXPECT_EQ(history_.known.size(), 8);
  EXPECT_TRUE(settle_outdated(history_, space_));
  EXPECT_EQ(history_.known.at({19}), exactly(58));
  EXPECT_TRUE(history_.priors.empty());
}

TEST_F(ToolchainChange, WithAnotherOrderLeavesOnlyAPrior) {
  history_.known[{0}] = exactly(30);
  EXPECT_FALSE(settle_outdated(history_, space_));
  EXPECT_EQ(history_.known.size(), 8);
  EXPECT_EQ(history_.priors.at(0).results.size(), 20);
}

TEST(Failures, AreGroupedWithoutTheirNumbers) {
  FailureTally tally;
  for (const char* message : {"got 5 of 'a' wrong: [3] is nan, not 1", "got 71 of 'a' wrong: [0] is 2, not 1",
                              "got 5 of 'b' wrong"}) {
    tally.add({{}, Status::WrongOutput, {}, message});
  }
  for (const char* message :
       {"k.cu(3): error: size 5", "k.cu(3): error: size 66", "k.cu(4): error: size 5"}) {
    tally.add({{}, Status::CompileFailed, {}, message});
  }
  tally.add({});
  using ::testing::Field;
  const auto counted = [](int count) { return Field(&FailureTally::Cause::count, count); };
  EXPECT_THAT(tally.causes(), ::testing::ElementsAre(counted(2), counted(2), counted(1), counted(1)));
  EXPECT_EQ(tally.total(), 6);
}

}  // namespace
}  // namespace warptune
