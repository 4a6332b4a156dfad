#include "db/expr/expression.hpp"

#include <limits>
#include <sstream>

#include "db/base/locations.hpp"
#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

Bindings case_scope() {
  return {{"a", std::int64_t{12}},
          {"b", std::int64_t{-7}},
          {"x", 2.5},
          {"yes", true},
          {"word", std::string{"tile"}}};
}

/// As expression_cases.py prints it.
std::string outcome_of(const std::string& text) {
  const Expression expression{text};
  try {
    const Value value = expression.evaluate(case_scope());
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "bool True" : "bool False";
    return std::array{"int ", "float ", "", "str "}.at(value.index()) + to_text(value);
  } catch (const InputError&) {
    return "error";
  }
}

std::string evaluation_error(const std::string& text) {
  return refusal([&] { Expression{text}.evaluate(case_scope()); });
}

std::string times(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST(Expression, AgreesWithPythonOnRandomExpressions) {
  constexpr int count = 10'000;
  // Another seed explores further.
  const std::string seed = environment_variable("WARPTUNE_TEST_SEED").value_or("1");
  const Exit python = run_program({"/usr/bin/env", "python3", source_dir() / "tests/spec/expression_cases.py",
                                   seed, std::to_string(count)});
  if (python.status == 127) GTEST_SKIP() << "python3 is not installed";
  ASSERT_EQ(python.status, 0) << python.err;

  int cases = 0, errors = 0;
  std::istringstream lines{python.out};
  for (std::string text, expected; std::getline(lines, text, '\t') && std::getline(lines, expected);
       ++cases) {
    ASSERT_EQ(outcome_of(text), expected) << text;
    errors += expected == "error" ? 1 : 0;
  }
  EXPECT_EQ(cases, count);
  EXPECT_GT(errors, count / 20);
  EXPECT_LT(errors, count / 3);
}

TEST(Expression, HasFunctionsOfItsOwn) {
  EXPECT_EQ(outcome_of("ceil_div(a, 5)"), "int 3");
  EXPECT_EQ(outcome_of("ceil_div(b, 2)"), "int -3");
  EXPECT_EQ(outcome_of("ceil_div(a / 2, 3)"), "int 2");
  EXPECT_EQ(outcome_of("ceil_div(9223372036854775807, 2)"), "int 4611686018427387904");
  EXPECT_EQ(outcome_of("round_up(a, 8)"), "int 16");
  EXPECT_EQ(outcome_of("log2(1024)"), "float 10.0");
  EXPECT_EQ(outcome_of("sizeof('f16') + sizeof('double')"), "int 10");
  EXPECT_EQ(outcome_of("ctype('u32')"), "str unsigned int");
  EXPECT_EQ(outcome_of("(a, b) in [(1, 2), (12, -7)] and true"), "bool True");
  EXPECT_EQ(outcome_of("sum(i for i in range(5))"), "int 10");
}

TEST(Expression, NamesTheFaultAndTheValues) {
  EXPECT_EQ(evaluation_error("a // (b + 7)"), R"x(division by zero in "a // (b + 7)" with a=12, b=-7)x");
  for (const char* text :
       {"2**63", "1 << 63", "-(-2**62 * 2)", "(-2**62 * 2) // -1", "abs(-2**62 * 2)", "int(1e19)",
        "1e308 * 10", "9223372036854775808", "round_up(9223372036854775807, 2)"}) {
    EXPECT_THAT(evaluation_error(text), HasSubstr("overflow")) << text;
  }
  EXPECT_THAT(evaluation_error("wrod"), HasSubstr("did you mean 'word'?"));
  EXPECT_THAT(evaluation_error("ceildiv(1, 2)"), HasSubstr("did you mean 'ceil_div'?"));
  EXPECT_THAT(evaluation_error("a > 1 && b > 1"), HasSubstr("write 'and'"));
  EXPECT_THAT(evaluation_error("a = 1"), HasSubstr("write '=='"));
  EXPECT_THAT(evaluation_error("010"), HasSubstr("octal"));
  EXPECT_THAT(evaluation_error("1.0f"), HasSubstr("'1.0f' is not a number"));
  EXPECT_THAT(evaluation_error("(a + 1"), HasSubstr("expected ')' at the end"));
  EXPECT_THAT(evaluation_error("a b"), HasSubstr("found 'b' at character 3"));
  EXPECT_THAT(evaluation_error("word < 3"), HasSubstr("the string 'tile'"));
  EXPECT_THAT(evaluation_error("min()"), HasSubstr("cannot take 0 arguments"));
}

TEST(Expression, TakesWholeFloatsAsIntegersButNoFractions) {
  EXPECT_EQ(Expression{"a / 4"}.integer(case_scope()), 3);
  EXPECT_THAT(refusal([] { Expression{"a / 8"}.integer(case_scope()); }),
              HasSubstr("expected an integer but got 1.5"));
}

TEST(Expression, RefusesInputThatExceedsItsLimits) {
  for (const std::string& text :
       {times("(", 100'000), times("-", 100'000) + "1", "1" + times("+1", 100'000), times("not ", 100'000),
        times("[", 100'000), times("2**", 100'000), "[0]" + times("[0]", 100'000)}) {
    EXPECT_THAT(evaluation_error(text), HasSubstr("levels of nesting"));
  }
  for (const char* text : {"range(10**18)", "[0] * 10**18", "'ab' * 600000"})
    EXPECT_THAT(evaluation_error(text), HasSubstr("longer than 1000000"));
  EXPECT_THAT(evaluation_error("[[0 for i in range(10**5)] for j in range(10**5)]"),
              HasSubstr("steps of work"));
  EXPECT_THAT(evaluation_error("[[[0] * 9999] * 9999] * 9999 == [[[0] * 9999] * 9999] * 9999"),
              HasSubstr("steps of work"));
  EXPECT_EQ(outcome_of("a == 0" + times(" or a == 0", 5000)), "bool False");
}

TEST(Expression, PutsConstantsIntoItsText) {
  const Constants constants{{"k", Value{std::int64_t{-3}}},
                            {"names", std::vector<Value>{"it's", 0.5}},
                            {"low", Value{std::numeric_limits<std::int64_t>::min()}}};
  const Expression expression{"[k ** 2, [k for k in [a]][0], names[0], low]", constants};
  EXPECT_THAT(expression.names(), ElementsAre("a"));
  EXPECT_THAT(Expression{expression.text()}.list(case_scope()),
              ElementsAre(Value{std::int64_t{9}}, Value{std::int64_t{12}}, Value{"it's"},
                          std::get<Value>(constants.at("low"))));
}

TEST(Expression, BindsNamesToSlots) {
  const std::vector<std::string> names{"unused", "tile", "mode"};
  const BoundExpression bound = Expression{"tile * 2 if mode == 'wide' else tile"}.bind(names);
  EXPECT_EQ(bound.evaluate(std::vector<Value>{0.5, std::int64_t{8}, "wide"}), Value{std::int64_t{16}});
  EXPECT_FALSE(bound.holds(std::vector<Value>{0.5, std::int64_t{0}, "narrow"}));
  EXPECT_THAT(refusal([&] { Expression{"tiles"}.bind(names); }), HasSubstr("did you mean 'tile'?"));
}

TEST(TextTemplate, ExpandsExpressionsAndKeepsDoubledBraces) {
  const TextTemplate text{"k<{a // 2}, {yes}, {'}' + word}>{{{a}}}"};
  EXPECT_EQ(text.expand(case_scope()), "k<6, true, }tile>{12}");
  EXPECT_THAT(text.names(), ElementsAre("a", "yes", "word"));
  EXPECT_THAT(refusal([] { TextTemplate{"k<{a>"}; }), HasSubstr("unmatched '{'"));
  EXPECT_THAT(refusal([] { TextTemplate{"k}"}; }), HasSubstr("unmatched '}'"));
}

}  // namespace
}  // namespace warptune::testing
