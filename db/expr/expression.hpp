#pragma once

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

/// Names whose values are known when an expression is parsed: a value, or a list of them.
using Constants = std::map<std::string, std::variant<Value, std::vector<Value>>, std::less<>>;

inline constexpr std::size_t max_expression_bytes = std::size_t{1} << 20;
inline constexpr int max_expression_depth = 200;
inline constexpr std::size_t max_list_length = 1'000'000;

/// Expression text that stands for `value`.
std::string literal_text(const Value& value);

/// Whether an expression can refer to `word`: an identifier that is not a keyword.
bool is_expression_name(std::string_view word);

struct ExpressionTree;
class BoundExpression;

/// An expression in a subset of Python, with Python's meaning (docs/specs.md). Immutable, cheap to copy and
/// safe to share between threads. Parsing and evaluating throw InputError, whose message quotes the text.
class Expression {
 public:
  Expression() = default;  ///< Empty: absent from its spec. It cannot be evaluated.
  explicit Expression(std::string_view text);
  /// `place` says where it was written, such as "spec.json:4:9: bytes", and starts each of its messages.
  Expression(std::string_view text, const Constants& constants, std::string_view place = {});

  bool empty() const { return tree_ == nullptr; }

  /// Text that parses to the same meaning without any constants.
  const std::string& text() const;
  std::string_view place() const;

  /// The names that it needs, each once.
  const std::vector<std::string>& names() const;

  /// Throws InputError, with a suggestion, if it needs a name that is not among `known`.
  void check_names(std::span<const std::string> known) const;

  Value evaluate(const Bindings& scope) const;
  bool holds(const Bindings& scope) const;            ///< Python's truth value.
  std::int64_t integer(const Bindings& scope) const;  ///< 8.0 passes; a fraction is an error.
  double number(const Bindings& scope) const;
  std::vector<Value> list(const Bindings& scope) const;  ///< Of a list or a range.

  /// For inner loops: resolves each name to its position in `slots`.
  BoundExpression bind(std::span<const std::string> slots) const;

 private:
  std::shared_ptr<const ExpressionTree> tree_;
};

/// An expression whose names are positions in an array of values. Integer work allocates nothing.
class BoundExpression {
 public:
  Value evaluate(std::span<const Value> slots) const;
  bool holds(std::span<const Value> slots) const;

 private:
  friend class Expression;
  std::shared_ptr<const ExpressionTree> tree_;
  std::vector<std::size_t> slot_of_name_;
};

/// Text with expressions in braces: "gemm<{TILE}, {ctype(type)}>". "{{" and "}}" are plain braces.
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
