#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tuner/ranges/portfolio_fit.hpp"
#include "tuner/ranges/size_picker.hpp"

namespace warptune {
namespace {

using ::testing::ElementsAre;

SizeRange range_of(std::string_view text) { return parse_size_range(text, parse_problem("rows=1,cols=1")); }
std::int64_t rows_of(const Problem& size) { return size.dimensions[0].second; }
std::int64_t cols_of(const Problem& size) { return size.dimensions[1].second; }
bool any_size(const Problem&) { return true; }

/// Returns the time of the configuration with this number, or nothing where it is not legal.
using TimeModel = std::function<std::optional<double>(int config, const Problem& size)>;

Portfolio fitted(const SizeRange& range, int config_count, const TimeModel& time,
                 const PortfolioGoal& goal = {}) {
  std::vector<Config> configs(config_count);
  for (int i = 0; i < config_count; ++i) configs[i].set("C", i);
  SizePicker picker(range, any_size, 1);
  std::vector<SizeLosses> table;
  for (int i = 0; i < 80; ++i) {
    const bool held_out = i >= 60;
    SizeLosses& row = table.emplace_back(
        SizeLosses{(held_out ? picker.random() : picker.in_largest_gap()).value(), held_out});
    double best = HUGE_VAL;
    for (int config = 0; config < config_count; ++config)
      best = std::min(best, time(config, row.size).value_or(best));
    for (int config = 0; config < config_count; ++config) {
      const std::optional<double> own = time(config, row.size);
      row.by_config.push_back(own ? std::optional(*own / best - 1) : std::nullopt);
    }
  }
  return fit_portfolio(range, configs, table, goal);
}

/// Configuration i is best at 2^i rows, and 2% slower for each doubling away from there.
std::optional<double> peak_per_doubling(int config, const Problem& size) {
  return 1 + 0.02 * std::abs(std::log2(rows_of(size)) - config);
}

TEST(Portfolios, HaveAsFewConfigurationsAsTheGoalAllows) {
  const SizeRange range = range_of("rows=1..16384");
  const Portfolio usual = fitted(range, 15, peak_per_doubling);
  EXPECT_EQ(usual.configs().size(), 3);
  EXPECT_TRUE(meets(usual.losses(false), {}));
  EXPECT_LT(usual.losses(true).mean, 0.025);
  EXPECT_EQ(usual.losses(true).sizes, 20);
  EXPECT_FALSE(meets(fitted(range, 15, peak_per_doubling, {.configs = 2}).losses(false), {}));
  EXPECT_EQ(fitted(range, 15, peak_per_doubling, {.mean_loss = 0.2, .worst_loss = 0.2}).configs().size(), 1);
  EXPECT_GT(fitted(range, 15, peak_per_doubling, {.mean_loss = 0.005}).configs().size(), 5);
}

TEST(Portfolios, TheBestSingleConfigurationNeedNotWinAnywhere) {
  const auto time = [](int config, const Problem& size) {
    return config == 2 ? 1.05 : (config == 0) == (rows_of(size) < 100) ? 1 : 2;
  };
  EXPECT_THAT(rule_lines(fitted(range_of("rows=1..16384"), 3, time, {.configs = 1})),
              ElementsAre("always: C=2"));
}

TEST(Portfolios, RulesFindAlignmentsAndAspectRatios) {
  const SizeRange range = range_of("rows=2..65536,cols=2..65536");
  const auto by_pitch = [](int config, const Problem& size) {
    return (config == 0) == (cols_of(size) % 4 == 0) ? 1 : 2;
  };
  EXPECT_THAT(rule_lines(fitted(range, 2, by_pitch)), ElementsAre("if cols % 4 == 0: C=0", "else: C=1"));
  const auto by_aspect = [](int config, const Problem& size) {
    return (config == 0) == (rows_of(size) < cols_of(size)) ? 1 : 2;
  };
  EXPECT_THAT(rule_lines(fitted(range, 2, by_aspect)), ElementsAre("if rows // cols <= 0: C=0", "else: C=1"));
}

TEST(Portfolios, NoRegionGoesToAMemberThatFailsBadlyAtSimilarSizes) {
  // Configuration 0 is legal only up to 64, and is needed up to 16. The others differ by noise.
  const auto time = [](int config, const Problem& size) -> std::optional<double> {
    const std::int64_t side = std::min(rows_of(size), cols_of(size));
    if (config == 0) return side > 64 ? std::nullopt : std::optional(side > 16 ? 1.2 : 1);
    const auto noise =
        static_cast<double>((rows_of(size) * 7 + cols_of(size) * 13 + std::int64_t{config} * config) % 11);
    return (side > 16 ? 1 : 5) + noise / 100;
  };
  const SizeRange range = range_of("rows=1..65536,cols=1..65536");
  const Portfolio portfolio = fitted(range, 6, time, {.mean_loss = 0.01, .worst_loss = 0.05});
  for (std::int64_t length = 1; length <= 65536; length += 1 + length / 8) {
    for (const char* shape : {"{}x4", "4x{}"}) {
      const Problem size = parse_problem(fmt::format(fmt::runtime(shape), length), range.low);
      EXPECT_EQ(to_text(portfolio.rule[portfolio.clauses_for(size).at(0)].config), "C=0") << to_text(size);
    }
  }
}

TEST(Portfolios, LegalityNeedsNoCondition) {
  const auto time = [](int config, const Problem& size) -> std::optional<double> {
    if (config == 1 && rows_of(size) % 3 != 0) return std::nullopt;
    return config == 1 ? 1 : 2;
  };
  const Portfolio portfolio = fitted(range_of("rows=1..16384"), 2, time);
  EXPECT_THAT(rule_lines(portfolio), ElementsAre("always: C=1", "  or where that is not legal: C=0"));
  EXPECT_EQ(portfolio.losses(true).worst, 0);
  EXPECT_GT(fitted(range_of("rows=1..16384"), 2, time, {.configs = 1}).losses(true).worst, 0.9);
}

TEST(Portfolios, SizesThatAreHeldOutDoNotShapeTheRule) {
  const SizeRange range = range_of("rows=1..100");
  const std::vector<Config> configs{{{"C", 0}}, {{"C", 1}}};
  const std::vector<SizeLosses> table{{range.low, false, {0, 1}}, {range.high, true, {0.5, 0}}};
  const Portfolio portfolio = fit_portfolio(range, configs, table, {});
  EXPECT_THAT(rule_lines(portfolio), ElementsAre("always: C=0"));
  EXPECT_EQ(portfolio.losses(true).worst, 0.5);
}

TEST(SizePicking, KeepsToTheRangeAndToWhatCanBeTuned) {
  const SizeRange range = range_of("rows=3..1000000,cols=5..9223372036854775807");
  const auto can_tune = [](const Problem& size) {
    return cols_of(size) % 8 == 0 && cols_of(size) < 1'000'000 / rows_of(size);
  };
  SizePicker picker(range, can_tune, 0);
  std::vector<Problem> sizes = picker.outline();
  EXPECT_GE(sizes.size(), 4);
  for (int i = 0; i < 20; ++i)
    sizes.push_back((i % 2 == 0 ? picker.random() : picker.in_largest_gap()).value());
  for (const Problem& size : sizes) EXPECT_TRUE(range.contains(size) && can_tune(size)) << to_text(size);
  EXPECT_EQ(std::set(sizes.begin(), sizes.end()).size(), sizes.size());
}

TEST(SizePicking, GoesFarFromTheKnownSizesInLengthAndInAlignment) {
  const SizeRange range = range_of("rows=1024..65536");
  SizePicker picker(range, any_size, 0);
  const auto far_from = [&](const SizePicker::SizesFor& known) {
    return rows_of(picker.far_from(known).value());
  };
  EXPECT_GT(far_from([&](const Problem&) { return std::vector{range.low}; }), 16384);
  // Nothing is known about the large sizes, so they come last.
  const std::int64_t rows = far_from([&](const Problem& size) {
    return rows_of(size) > 8192 ? std::vector<Problem>() : std::vector{range.low};
  });
  EXPECT_THAT(rows, ::testing::AllOf(::testing::Gt(2048), ::testing::Le(8192)));

  std::vector<Problem> round;
  for (int value = 1024; value <= 65536; value += 64) round.push_back(range_of(std::to_string(value)).low);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(far_from([&](const Problem&) { return round; }) % 2, 1);
}

TEST(SizePicking, FindsLandmarksAndMiddlesAndEndsInASmallRange) {
  const SizeRange range = range_of("rows=1..65536");
  SizePicker picker(range, any_size, 0);
  EXPECT_NEAR(rows_of(picker.landmark([](const Problem& size) { return rows_of(size) > 5000; }).value()),
              5120, 120);
  EXPECT_EQ(rows_of(picker.between(range_of("16").low, range_of("256").low).value()), 64);
  EXPECT_EQ(picker.between(range_of("15").low, range_of("255").low), std::nullopt);

  SizePicker small(range_of("rows=7..8"), any_size, 0);
  EXPECT_EQ(small.outline().size(), 2);
  EXPECT_EQ(small.random(), std::nullopt);
  EXPECT_EQ(small.in_largest_gap(), std::nullopt);
}

}  // namespace
}  // namespace warptune
