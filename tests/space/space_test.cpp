#include <gmock/gmock.h>

#include <set>

#include "db/base/error.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/job.hpp"
#include "db/spec/load/load.hpp"
#include "tests/space/toy_spec.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Value whole(std::int64_t number) { return number; }

bool legal(const Spec& spec, const Config& config, const Problem& problem = {}) {
  return !broken_rule(spec, make_scope(spec, typical_gpu(90), problem, config));
}

/// Tries every combination against the rules as lookup applies them.
void expect_same_as_brute_force(const Spec& spec) {
  std::vector<Config> all{{}};
  for (const Parameter& parameter : spec.parameters) {
    std::vector<Config> longer;
    for (const Config& config : all) {
      for (const Value& value : parameter.values) longer.emplace_back(config).set(parameter.name, value);
    }
    all = std::move(longer);
  }
  const Space space = toy_space(spec);
  std::set<Config> expected;
  for (const Config& config : all) {
    if (legal(spec, config)) expected.insert(config);
    ASSERT_EQ(space.locate(config).has_value(), expected.contains(config)) << to_text(config);
  }
  EXPECT_EQ(space.cartesian(), all.size());
  ASSERT_EQ(space.size(), expected.size());
  for (std::size_t index = 0; index < space.size(); ++index) {
    EXPECT_EQ(expected.erase(space.config(space.at(index))), 1);
    EXPECT_EQ(space.index_of(space.at(index)), index);
  }
}

TEST(Space, AgreesWithBruteForceOnRandomRules) {
  std::mt19937_64 random(1);
  const std::vector<std::string> names{"P0", "P1", "P2", "P3", "sum", "twice"};
  const auto name = [&] { return names[random_below(names.size(), random)]; };
  for (int round = 0; round < 60; ++round) {
    Spec spec = toy_spec(toy_parameters(4, "[1, 2, 3, 6]"));
    spec.derived = {{"sum", Expression("P3 + P0 - 1")}, {"twice", Expression("sum * P1")}};
    // The first values satisfy each of these, so the space is never empty.
    spec.parameters[random_below(4, random)].when = Expression(name() + " > 1");
    spec.constraints.emplace_back(name() + " % " + name() + " == 0");
    spec.constraints.emplace_back(name() + " * " + name() + " <= 12 * " + name());
    SCOPED_TRACE(round);
    expect_same_as_brute_force(spec);
  }
}

TEST(Space, AnInactiveParameterKeepsItsDefault) {
  Spec spec =
      toy_spec({toy_parameter("PAD", "[0, 1, 2]", "V == 'tiled'"), toy_parameter("V", "['naive', 'tiled']")});
  spec.parameters[0].default_value = whole(1);
  EXPECT_EQ(toy_space(spec).size(), 4);
  EXPECT_TRUE(toy_space(spec).locate({{"PAD", whole(1)}, {"V", "naive"}}));
  EXPECT_EQ(toy_space(spec, {{"PAD", whole(2)}}).size(), 1);
  EXPECT_THAT(
      [&] { toy_space(spec, {{"PAD", whole(2)}, {"V", "naive"}}); },
      ThrowsMessage<InputError>(AllOf(HasSubstr("with PAD=2 V=naive"), HasSubstr("of the parameter PAD"))));
}

TEST(Space, RulesSeeTheProblemAndTheGpu) {
  const Spec spec = toy_spec({toy_parameter("T", "[1, 2, 3, 4]")},
                             {"rows % T == 0", "T < 4 or gpu_arch >= 90 and type == 'f16'"});
  const Problem problem{{{"rows", 8}}, {{"type", "f16"}}};
  EXPECT_EQ(Space(spec, typical_gpu(90), problem).size(), 3);
  EXPECT_EQ(Space(spec, typical_gpu(80), problem).size(), 2);
}

TEST(Space, AGuardCountsEvenIfItIsAppliedLater) {
  expect_same_as_brute_force(
      toy_spec(toy_parameters(4, "[0, 1, 2]"), {"P0 * P1 * P2 * P3 > 0", "2 % P0 == 0"}));
}

TEST(Space, ADerivedNameThatFailsMattersOnlyWhereItIsReached) {
  Spec spec = toy_spec(toy_parameters(2, "[0, 1, 2]"), {"P0 == 0 or half >= 1", "safe < 2"});
  spec.derived = {{"unused", Expression("1 // 0")},
                  {"ratio", Expression("P1 // P0")},
                  {"half", Expression("ratio * 1")},
                  {"safe", Expression("ratio if P0 else 0")}};
  expect_same_as_brute_force(spec);

  spec.constraints = {Expression("half >= 0")};
  EXPECT_THAT([&] { toy_space(spec); }, ThrowsMessage<InputError>(AllOf(
                                            HasSubstr("'half >= 0'"), HasSubstr("P0=0"), HasSubstr("zero"))));
}

TEST(Space, NamesTheConstraintThatEmptiedIt) {
  for (const char* culprit : {"P0 + P1 > 7", "P2 > 9", "gpu_arch > 900"}) {
    const Spec spec = toy_spec(toy_parameters(3, "[1, 2, 4]"), {"P0 < 4", culprit, "P0 * P1 * P2 > 1"});
    EXPECT_THAT([&] { toy_space(spec); }, ThrowsMessage<InputError>(HasSubstr(culprit)));
  }
}

TEST(Space, WithoutParametersHasOnePoint) {
  const Space space = toy_space(toy_spec({}));
  ASSERT_EQ(space.size(), 1);
  EXPECT_TRUE(space.config(space.at(0)).empty());
  EXPECT_TRUE(space.locate({}));
}

TEST(Space, LocatesOnlyWhatItHolds) {
  const Space space = toy_space(toy_spec({toy_parameter("A", "[1, 2, 3]")}, {"A != 2"}));
  EXPECT_EQ(space.locate({{"A", 3.0}}), Point{2});
  EXPECT_FALSE(space.locate({{"A", whole(2)}}));
  EXPECT_EQ(space.positions({{"A", whole(2)}}), Point{1});
  EXPECT_FALSE(space.locate({{"A", whole(4)}}));
  EXPECT_FALSE(space.locate({{"B", whole(1)}}));
  EXPECT_FALSE(space.locate({{"A", whole(1)}, {"B", whole(1)}}));
  EXPECT_FALSE(space.contains({4}));
  EXPECT_FALSE(space.contains({0, 0}));
}

TEST(Space, OfConfigurationsSortsValuesAndDropsRepeats) {
  std::vector<Config> configs;
  for (const Value& value : {whole(16), Value("x"), Value(2.5), whole(2), Value(16.0)})
    configs.push_back({{"A", value}});
  const Space space(configs);
  EXPECT_EQ(space.axes()[0].values, (std::vector<Value>{whole(2), 2.5, whole(16), "x"}));
  EXPECT_EQ(space.size(), 4);

  configs.push_back({{"B", whole(1)}});
  EXPECT_THAT([&] { Space{configs}; }, ThrowsMessage<InputError>(HasSubstr("different parameters")));
  EXPECT_THROW(Space(std::span<const Config>{}), InputError);
}

TEST(LargeSpace, IsListedIfFewOfItsCombinationsAreLegal) {
  std::vector<Parameter> parameters;
  parameters.reserve(41);
  for (int i = 0; i < 40; ++i) {
    parameters.push_back(
        toy_parameter("P" + std::to_string(i), "[1, 2, 3, 4]", "V == " + std::to_string(i / 4)));
  }
  parameters.push_back(toy_parameter("V", "list(range(10))"));
  const Space space = toy_space(toy_spec(parameters));
  EXPECT_GT(space.cartesian(), 1e25);
  ASSERT_EQ(space.size(), 10 * 256);
  for (std::size_t index = 0; index < space.size(); ++index)
    ASSERT_EQ(space.index_of(space.at(index)), index);
}

TEST(LargeSpace, IsSampledAndItsSizeEstimated) {
  // 4,950 of each 10,000 pairs are legal.
  const Spec spec = toy_spec(toy_parameters(6, "list(range(100))"), {"P0 < P5", "P1 < P4"});
  const Space space = toy_space(spec);
  ASSERT_FALSE(space.listed());
  EXPECT_EQ(space.cartesian(), 1e12);
  EXPECT_NEAR(space.valid() / (4950.0 * 4950 * 1e4), 1, 0.1);
  std::mt19937_64 random(1);
  PointSet seen;
  for (int draw = 0; draw < 300; ++draw) {
    const Point point = space.sample(random);
    ASSERT_TRUE(legal(spec, space.config(point)));
    ASSERT_EQ(space.locate(space.config(point)), point);
    seen.insert(point);
  }
  EXPECT_EQ(seen.size(), 300);
  EXPECT_FALSE(space.contains({5, 0, 0, 0, 1, 5}));
}

TEST(LargeSpace, IsSampledWhenOneCombinationInABillionIsLegal) {
  const Spec spec =
      toy_spec(toy_parameters(6, "list(range(1000))"), {"P0 == P3", "P1 + P4 == 999", "P5 == P2 // 2"});
  const Space space = toy_space(spec);
  ASSERT_FALSE(space.listed());
  std::mt19937_64 random(1);
  PointSet seen;
  for (int draw = 0; draw < 50; ++draw)
    ASSERT_TRUE(legal(spec, space.config(*seen.insert(space.sample(random)).first)));
  EXPECT_EQ(seen.size(), 50);
  EXPECT_EQ(space.repair({7, 1, 2, 0, 998, 1}, 0, random), (Point{7, 1, 2, 7, 998, 1}));
}

TEST(LargeSpace, IsExploredWhereRandomPathsRarelyFindALegalPoint) {
  // The first six parameters have 28 legal combinations among 262,144.
  const Spec spec = toy_spec(toy_parameters(16, "list(range(8))"), {"P0 + P1 + P2 + P3 + P4 + P5 <= 2"});
  const Space space = toy_space(spec);
  ASSERT_FALSE(space.listed());
  std::mt19937_64 random(1);
  PointSet seen;
  for (int draw = 0; draw < 1000; ++draw) {
    const Point point = space.sample(random);
    ASSERT_TRUE(legal(spec, space.config(point)));
    seen.emplace(point.begin(), point.begin() + 6);
  }
  EXPECT_EQ(seen.size(), 28);
}

TEST(LargeSpace, NamesTheConstraintThatEmptiedIt) {
  EXPECT_THAT([] { toy_space(toy_spec(toy_parameters(6, "list(range(100))"), {"P4 + P5 > 200"})); },
              ThrowsMessage<InputError>(HasSubstr("'P4 + P5 > 200' excludes all")));
}

TEST(BuiltInSpace, HoldsTheDefaultAndOnlyLegalPoints) {
  std::mt19937_64 random(1);
  for (const std::string& name : builtin_names()) {
    const Spec spec = builtin_spec(name).value();
    const Space space(spec, typical_gpu(90), default_problem(spec));
    EXPECT_TRUE(space.listed()) << name;
    EXPECT_TRUE(space.locate(default_config(spec))) << name;
    for (int draw = 0; draw < 50; ++draw) {
      EXPECT_TRUE(legal(spec, space.config(space.sample(random)), default_problem(spec))) << name;
    }
  }
}

TEST(PublicSpace, HasThePublishedCount) {
  if (!std::filesystem::exists(samples_dir() / "t1")) GTEST_SKIP() << "the public T1 files are absent";
  const std::vector<std::tuple<std::string, double, double>> counts{
      {"convolution_milo", 10'240, 4'362}, {"dedispersion_milo", 22'272, 11'130},
      {"gemm_milo", 663'552, 116'928},     {"hotspot_milo", 4'440'000, 82'984},
      {"GEMM-CAFF", 20'736, 10'312},       {"hotspot-CAFF", 22'200'000, 349'853}};
  for (const auto& [name, cartesian, valid] : counts) {
    const Spec spec = load_spec(samples_dir() / "t1" / (name + ".json"));
    const Space space(spec, typical_gpu(90), default_problem(spec));
    EXPECT_EQ(space.cartesian(), cartesian) << name;
    EXPECT_EQ(space.valid(), valid) << name;
  }
}

}  // namespace
}  // namespace warptune::testing
