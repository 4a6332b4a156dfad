#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <functional>

#include "db/base/error.hpp"
#include "tests/space/toy_spec.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune::testing {
namespace {

using Landscape = std::function<std::optional<double>(const Point&)>;

/// Keeps `in_flight` points going, as a live run does. Returns the points in the order told.
std::vector<Point> drive(Strategy& strategy, const Landscape& time_us, std::size_t evaluations,
                         std::size_t in_flight = 1) {
  std::vector<Point> told;
  std::deque<Point> flying;
  while (true) {
    const std::size_t left = evaluations - told.size() - flying.size();
    strategy.expect(static_cast<double>(left));
    for (Point& point : strategy.ask(std::min(left, in_flight - flying.size())))
      flying.push_back(std::move(point));
    if (flying.empty()) return told;
    strategy.tell(told.emplace_back(flying.front()), time_us(flying.front()));
    flying.pop_front();
  }
}

/// Its lowest point takes 1 µs, at position 2, 3, 4 and so on.
std::optional<double> bowl(const Point& point) {
  double time_us = 1;
  for (std::size_t axis = 0; axis < point.size(); ++axis)
    time_us += std::pow(point[axis] - 2.0 - static_cast<double>(axis), 2);
  return time_us;
}

double least_time_us(const std::vector<Point>& points, const Landscape& time_us) {
  double least_us = INFINITY;
  for (const Point& point : points) least_us = std::min(least_us, time_us(point).value_or(INFINITY));
  return least_us;
}

Space small_space() {
  return toy_space(toy_spec({toy_parameter("V", "['a', 'b', 'c']"), toy_parameter("X", "list(range(1, 9))"),
                             toy_parameter("Y", "[1, 2, 4, 8]", "V != 'a'")},
                            {"X % 5 != 0"}));
}

Space large_space() { return toy_space(toy_spec(toy_parameters(4, "list(range(10))"))); }

Prior prior_of(const Space& space, const Landscape& time_us, std::size_t count) {
  Prior prior;
  std::mt19937_64 random(9);
  for (std::size_t i = 0; i < count; ++i) {
    const Point point = space.sample(random);
    prior.results.emplace_back(space.config(point), time_us(point));
  }
  return prior;
}

class EveryStrategy : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, EveryStrategy, ::testing::ValuesIn(strategy_names()),
                         [](const auto& info) { return info.param; });

TEST_P(EveryStrategy, TriesEachPointOnceWhateverTheResults) {
  const Space space = small_space();
  const std::vector<Landscape> landscapes{
      bowl, [](const Point&) { return std::nullopt; }, [](const Point&) { return 5.0; },
      [](const Point& point) { return point[1] % 2 == 0 ? NAN : -1.0 * point[0]; }};
  for (const Landscape& landscape : landscapes) {
    for (const std::size_t in_flight : {1, 7, 100}) {
      const std::vector<Point> points =
          drive(*make_strategy(GetParam(), space, 1), landscape, 1000, in_flight);
      EXPECT_EQ(points.size(), space.size());
      EXPECT_EQ(PointSet(points.begin(), points.end()).size(), space.size());
      for (const Point& point : points) ASSERT_TRUE(space.contains(point));
    }
  }
}

TEST_P(EveryStrategy, LeavesOutWhatIsToldOrReserved) {
  const Space space = small_space();
  const auto strategy = make_strategy(GetParam(), space, 1, {prior_of(space, bowl, 200)});
  for (std::size_t index = 0; index < 20; ++index) strategy->tell(space.at(index), bowl(space.at(index)));
  for (std::size_t index = 20; index < 30; ++index) strategy->reserve(space.at(index));
  const std::vector<Point> points = drive(*strategy, bowl, 1000, 4);
  EXPECT_EQ(points.size(), space.size() - 30);
  for (const Point& point : points) EXPECT_GE(space.index_of(point), 30);
}

TEST_P(EveryStrategy, GivesTheSamePointsForTheSameSeed) {
  const Space space = large_space();
  const auto trace = [&](std::uint64_t seed) {
    return drive(*make_strategy(GetParam(), space, seed), bowl, 40, 3);
  };
  EXPECT_EQ(trace(1), trace(1));
  EXPECT_NE(trace(1), trace(2));
}

TEST(Strategy, AnExhaustiveSearchOfALargeSpaceGoesBestFirst) {
  const Space space = large_space();
  const std::vector<Point> points = drive(*make_strategy("exhaustive", space, 1), bowl, 20'000, 8);
  EXPECT_EQ(points.size(), space.size());
  EXPECT_EQ(PointSet(points.begin(), points.end()).size(), space.size());
  EXPECT_EQ(least_time_us({points.begin(), points.begin() + 256}, bowl), 1);
}

TEST_P(EveryStrategy, CopesWithASinglePoint) {
  EXPECT_EQ(drive(*make_strategy(GetParam(), toy_space(toy_spec({})), 1), bowl, 10).size(), 1);
}

TEST(Strategy, ClimbsARivalPeakWhoseCandidatesAreSlowToTry) {
  std::vector<Parameter> parameters = toy_parameters(3, "list(range(10))");
  parameters.push_back(toy_parameter("UNROLL", "[0, 1]"));
  const Space space = toy_space(toy_spec(parameters));
  // Unrolled candidates cost ten times as much. They are far behind, except near a corner.
  const Landscape time_us = [](const Point& point) {
    const double from_corner = 27.0 - point[0] - point[1] - point[2];
    return point[3] == 0 ? 1 + bowl({point[0], point[1], point[2]}).value() / 100 : 0.9 + from_corner / 2;
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto strategy = make_strategy("auto", space, seed);
    std::vector<Point> tried;
    while (tried.size() < 80) {
      const Point& point = tried.emplace_back(strategy->ask(1).at(0));
      strategy->tell(point, time_us(point));
      strategy->tell_cost(point, point[3] == 0 ? 1 : 10);
    }
    EXPECT_EQ(least_time_us(tried, time_us), 0.9) << seed;
  }
}

TEST(Strategy, AnUnknownNameGetsASuggestion) {
  EXPECT_THAT([] { make_strategy("rnadom", small_space(), 0); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("did you mean 'random'")));
}

TEST(Strategy, SearchesASpaceTooLargeToList) {
  const Space space = toy_space(toy_spec(toy_parameters(8, "list(range(32))"), {"P0 < P7"}));
  ASSERT_FALSE(space.listed());
  EXPECT_THROW(make_strategy("exhaustive", space, 1), InputError);
  const auto least_us = [&](const char* name) {
    const std::vector<Point> points = drive(*make_strategy(name, space, 1), bowl, 250, 8);
    EXPECT_EQ(PointSet(points.begin(), points.end()).size(), 250);
    for (const Point& point : points) EXPECT_TRUE(space.contains(point));
    return least_time_us(points, bowl);
  };
  const double by_chance_us = least_us("random");
  EXPECT_LT(least_us("genetic"), by_chance_us / 2);
  EXPECT_LT(least_us("auto"), by_chance_us / 8);
}

TEST(Strategy, GoesOnWhereOnePointInTenThousandIsLegalAndNoneHasANeighbour) {
  std::string hash = "0";
  for (int axis = 0; axis < 14; ++axis) hash = fmt::format("({}) * 17 + P{}", hash, axis);
  const Space space =
      toy_space(toy_spec(toy_parameters(14, "list(range(8))"), {"(" + hash + ") % 10007 == 5"}));
  ASSERT_FALSE(space.listed());
  const std::vector<Point> points = drive(*make_strategy("random", space, 1), bowl, 40, 4);
  EXPECT_EQ(PointSet(points.begin(), points.end()).size(), 40);
}

TEST(Auto, FindsTheBestOfTenThousandPoints) {
  const Space space = large_space();
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    EXPECT_EQ(least_time_us(drive(*make_strategy("auto", space, seed), bowl, 70), bowl), 1);
    EXPECT_EQ(least_time_us(drive(*make_strategy("auto", space, seed), bowl, 200, 40), bowl), 1);
  }
}

TEST(Auto, LearnsWhichRegionFails) {
  const Landscape half_failing = [](const Point& point) {
    return point[0] >= 5 ? std::nullopt : bowl(point);
  };
  const std::vector<Point> points = drive(*make_strategy("auto", large_space(), 1), half_failing, 100);
  EXPECT_LT(std::ranges::count_if(points, [&](const Point& point) { return !half_failing(point); }), 20);
}

TEST(Auto, FindsATinyVariantWhoseOtherPointsAreSlow) {
  const Space space = toy_space(
      toy_spec({toy_parameter("V", "['big', 'tiny']"), toy_parameter("T", "list(range(8))", "V == 'tiny'"),
                toy_parameter("A", "list(range(20))", "V == 'big'"),
                toy_parameter("B", "list(range(20))", "V == 'big'"),
                toy_parameter("C", "list(range(20))", "V == 'big'")}));
  const Landscape time_us = [](const Point& point) {
    return point[0] == 0 ? *bowl(point) : point[1] == 5 ? 0.5 : 900;
  };
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const std::vector<Point> points = drive(*make_strategy("auto", space, seed), time_us, 100, 16);
    EXPECT_NE(points[0][0], points[1][0]);
    EXPECT_EQ(least_time_us(points, time_us), 0.5);
  }
}

TEST(Auto, EndsByTryingTheNeighboursOfTheBest) {
  const std::vector<Point> points = drive(*make_strategy("auto", large_space(), 1), bowl, 150);
  const PointSet tried(points.begin(), points.end());
  for (std::size_t axis = 0; axis < 4; ++axis) {
    for (const int step : {-1, 1}) {
      Point neighbour{2, 3, 4, 5};
      neighbour[axis] += step;
      EXPECT_TRUE(tried.contains(neighbour));
    }
  }
}

TEST(Auto, StartsWithTheBestLegalPointOfTheMostRelevantPrior) {
  const Space space = toy_space(toy_spec(toy_parameters(2, "list(range(10))"), {"P0 != 2"}));
  const Prior far{{{space.config({7, 7}), 1.0}}, 0.3};
  const Prior near{{{space.config({2, 2}), 1.0},
                    {{{"P0", std::int64_t{99}}, {"P1", std::int64_t{1}}}, 1.0},
                    {{{"other", true}}, 1.0},
                    {space.config({4, 4}), std::nullopt},
                    {space.config({5, 5}), 3.0},
                    {space.config({3, 3}), 2.0}}};
  EXPECT_EQ(make_strategy("auto", space, 1, {far, near, {}})->ask(2), (std::vector<Point>{{3, 3}, {7, 7}}));
}

TEST(Auto, GainsFromAPriorThatLacksTheOptimum) {
  const Space space = large_space();
  const Prior prior = prior_of(space, [](const Point& point) { return 3 * *bowl(point); }, 100);
  double with_us = 0;
  double without_us = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    with_us += least_time_us(drive(*make_strategy("auto", space, seed, {prior}), bowl, 10), bowl);
    without_us += least_time_us(drive(*make_strategy("auto", space, seed), bowl, 10), bowl);
  }
  EXPECT_LT(2 * with_us, without_us);
}

TEST(Auto, RecoversFromAPriorThatSaysTheOpposite) {
  const Space space = large_space();
  const Prior prior = prior_of(space, [](const Point& point) { return 1 / *bowl(point); }, 3000);
  EXPECT_EQ(least_time_us(drive(*make_strategy("auto", space, 1, {prior}), bowl, 90), bowl), 1);
}

}  // namespace
}  // namespace warptune::testing
