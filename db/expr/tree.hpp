#pragma once

// The parsed form of an expression. Only for expression*.cpp and the translation to C.

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/expression.hpp"

namespace warptune::expr {

/// A value during evaluation. It fits two registers and owns nothing: its text or items live in the tree,
/// in the caller's scope or in the evaluation's Arena.
struct Term {
  enum class Type : std::uint8_t { Int, Bool, Float, Text, List };

  Type type = Type::Int;
  union {
    std::int64_t integer = 0;  ///< Int and Bool.
    double real;
    const std::string* text;
    const std::vector<Term>* items;
  };

  bool is_integer() const { return type <= Type::Bool; }
  bool is_number() const { return type <= Type::Float; }
  double as_real() const { return type == Type::Float ? real : static_cast<double>(integer); }
};

inline Term int_term(std::int64_t value) { return {.type = Term::Type::Int, .integer = value}; }
inline Term bool_term(bool value) { return {.type = Term::Type::Bool, .integer = value ? 1 : 0}; }
inline Term text_term(const std::string& value) { return {.type = Term::Type::Text, .text = &value}; }

/// What is wrong, without the expression's text, which Expression adds.
struct Fault {
  std::string message;
};

/// Holds the strings and lists that an evaluation makes, and bounds its time and memory.
class Arena {
 public:
  Term text(std::string value);
  Term list(std::vector<Term> items);

  /// Throws Fault unless a list or a string may be this long.
  static void check_length(std::uint64_t length);

  /// Throws Fault once the evaluation has taken too many steps.
  void spend(std::size_t steps);

 private:
  std::forward_list<std::string> texts_;
  std::forward_list<std::vector<Term>> lists_;
  std::size_t steps_ = 0;
};

// clang-format off
enum class Op : std::uint8_t {
  Literal, Name, Local, List, Comprehension, Index, Call, Conditional, And, Or, Not, Chain,
  Negate, Positive, Invert,
  Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power, ShiftLeft, ShiftRight, BitAnd, BitOr, BitXor,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual, In, NotIn
};
// clang-format on

struct BuiltinFunction {
  std::string_view name;
  std::size_t at_least, at_most;  ///< Arguments.
  Term (*call)(std::span<const Term> arguments, Arena& arena);
};

std::span<const BuiltinFunction> functions();

/// Operands are in source order, except:
/// - Conditional: the test, then the two outcomes.
/// - Comprehension: the list that it runs over, the element and, if there is one, the filter.
/// - Chain (a < b < c): the first operand, then a comparison for each link that holds only its right side.
struct Node {
  Op op = Op::Literal;
  int depth = 1;
  /// Name: a position in ExpressionTree::names. Local: how many comprehensions lie between it and its own.
  /// Call: a position in functions().
  std::size_t index = 0;
  Term literal;
  std::vector<Node> operands;
  std::string_view word;  ///< A name, or a comprehension's variable, within ExpressionTree::text.
};

/// Where names get their values: `bindings`, or else `slots` by way of `slot_of_name`.
struct Scope {
  const Bindings* bindings = nullptr;
  const Value* slots = nullptr;
  const std::size_t* slot_of_name = nullptr;
};

/// Throws Fault.
std::shared_ptr<const ExpressionTree> parse(std::string_view text, std::string_view place);
Term evaluate(const ExpressionTree& tree, const Scope& scope, Arena& arena);

}  // namespace warptune::expr

namespace warptune {

/// Never moved, because its nodes point into it.
struct ExpressionTree {
  std::string text;
  std::string place;
  expr::Node root;
  expr::Arena literals;
  std::vector<std::string> names;
  std::vector<std::string_view> uses;  ///< Every occurrence of one of `names`, within `text`.
};

}  // namespace warptune
