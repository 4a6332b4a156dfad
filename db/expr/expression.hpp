#pragma once

// This folder evaluates the expressions in a spec, such as "ceil_div(n, THREADS)". They are a subset of
// Python.
//
// An Expression is parsed once, and is then evaluated against Bindings, which map names to Values
// (value.hpp). A BoundExpression is its faster form for inner loops: it reads the values from an array
// instead of finding them by name. A TextTemplate is text that contains expressions. All three are immutable,
// so threads may share them. tree.hpp, lexer.hpp and operators.hpp are the implementation.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "db/expr/value.hpp"

namespace warptune {

/// Maps each name that is already known when an expression is parsed to its value, or to a list of values.
using Constants = std::map<std::string, std::variant<Value, std::vector<Value>>, std::less<>>;

inline constexpr std::size_t max_expression_bytes = std::size_t{1} << 20;
inline constexpr int max_expression_depth = 200;
inline constexpr std::size_t max_list_length = 1'000'000;

/// Returns the text of an expression that evaluates to `value`.
std::string literal_text(const Value& value);

/// Returns whether `word` can be a name in an expression, which is true of any identifier but a keyword.
bool is_expression_name(std::string_view word);

struct ExpressionTree;
class BoundExpression;

/// A parsed expression, which means what it would in Python (see docs/specs.md). It is cheap to copy. Parsing
/// and evaluating throw InputError, with a message that quotes the expression.
class Expression {
 public:
  /// Makes an empty expression, which stands for a key that a spec omits. It must not be evaluated.
  Expression() = default;
  explicit Expression(std::string_view text);
  /// Replaces the names of `constants` with their values. `place` says where the expression was written, such
  /// as "spec.json:4:9: bytes", and every error message starts with it.
  Expression(std::string_view text, const Constants& constants, std::string_view place = {});

  bool empty() const { return tree_ == nullptr; }

  /// Returns the expression's text, in which the constants have been replaced with their values.
  const std::string& text() const;
  std::string_view place() const;

  /// Returns the names that the expression uses, without duplicates.
  const std::vector<std::string>& names() const;

  /// Throws InputError, with a suggested spelling, if the expression uses a name that is not in `known`.
  void check_names(std::span<const std::string> known) const;

  Value evaluate(const Bindings& scope) const;
  bool holds(const Bindings& scope) const;  ///< Returns whether Python would treat the result as true.
  std::int64_t integer(const Bindings& scope) const;  ///< Accepts a whole float such as 8.0, but no fraction.
  double number(const Bindings& scope) const;
  std::vector<Value> list(const Bindings& scope) const;  ///< The result must be a list or a range.

  /// Resolves each name to its position in `slots`, so that evaluating it needs no search by name.
  BoundExpression bind(std::span<const std::string> slots) const;

 private:
  std::shared_ptr<const ExpressionTree> tree_;
};

/// An expression that reads its names' values from fixed positions in an array. Integer arithmetic in it
/// allocates no memory.
class BoundExpression {
 public:
  Value evaluate(std::span<const Value> slots) const;
  bool holds(std::span<const Value> slots) const;

 private:
  friend class Expression;
  std::shared_ptr<const ExpressionTree> tree_;
  std::vector<std::size_t> slot_of_name_;
};

/// Text with expressions in braces, such as "gemm<{TILE}, {ctype(type)}>". "{{" and "}}" are literal braces.
class TextTemplate {
 public:
  TextTemplate() = default;
  explicit TextTemplate(std::string_view text, std::string_view place = {});

  const std::string& text() const { return text_; }
  const std::vector<std::variant<std::string, Expression>>& parts() const { return parts_; }
  std::vector<std::string> names() const;
  std::string expand(const Bindings& scope) const;

 private:
  std::string text_;
  std::vector<std::variant<std::string, Expression>> parts_;
};

}  // namespace warptune
