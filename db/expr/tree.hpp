#pragma once

// Defines the parsed form of an expression. Only this folder and the translation to C include this header.

#include <cstdint>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/expression.hpp"

namespace warptune::expr {

/// A value during an evaluation. It fits in two registers and owns nothing. A string or a list that it points
/// to belongs to the tree, to the caller's scope or to the evaluation's Arena.
struct Term {
  enum class Type : std::uint8_t { Int, Bool, Float, Text, List };

  Type type = Type::Int;
  union {
    std::int64_t integer = 0;  ///< Holds an Int or a Bool.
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

/// An error in an expression. Expression catches it, adds the expression's text and throws InputError.
struct Fault {
  std::string message;
};

/// Owns the strings and lists that an evaluation creates, and limits the evaluation's time and memory.
class Arena {
 public:
  Term text(std::string value);
  Term list(std::vector<Term> items);

  /// Throws Fault if `length` exceeds the maximum for a list or a string.
  static void check_length(std::uint64_t length);

  /// Counts `steps` of work, and throws Fault if the total exceeds the limit.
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
  std::size_t min_arguments, max_arguments;  ///< The minimum and maximum number of arguments.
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
  /// For a Name, this is a position in ExpressionTree::names, and for a Call it is a position in functions().
  /// For a Local, it counts the comprehensions between this node and the one that declares the variable.
  std::size_t index = 0;
  Term literal;
  std::vector<Node> operands;
  std::string_view word;  ///< The name or the comprehension's variable, as a part of ExpressionTree::text.
};

/// Supplies the values of names. They come from `bindings` if that is set, and otherwise name number n has
/// the value slots[slot_of_name[n]].
struct Scope {
  const Bindings* bindings = nullptr;
  const Value* slots = nullptr;
  const std::size_t* slot_of_name = nullptr;
};

/// Parses `text`. Throws Fault on a syntax error.
std::shared_ptr<const ExpressionTree> parse(std::string_view text, std::string_view place);
Term evaluate(const ExpressionTree& tree, const Scope& scope, Arena& arena);

}  // namespace warptune::expr

namespace warptune {

/// Owns a parsed expression. It must not be moved, because its nodes point into its other members.
struct ExpressionTree {
  std::string text;
  std::string place;
  expr::Node root;
  expr::Arena literals;
  std::vector<std::string> names;
  std::vector<std::string_view> uses;  ///< Every occurrence in `text` of one of the `names`.
};

}  // namespace warptune
