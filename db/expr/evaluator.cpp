#include <fmt/core.h>

#include <array>

#include "db/base/error.hpp"
#include "db/expr/operators.hpp"

namespace warptune::expr {
namespace {

Term term_of(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) [[likely]]
    return int_term(*integer);
  if (const auto* text = std::get_if<std::string>(&value)) return text_term(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return bool_term(*flag);
  return {.type = Term::Type::Float, .real = std::get<double>(value)};
}

std::size_t node_count(const Node& node) {
  std::size_t count = 1;
  for (const Node& operand : node.operands) count += node_count(operand);
  return count;
}

/// Evaluates a tree recursively. Two small functions handle the most common nodes. The other cases are not
/// inlined, so that those two need only a small stack frame.
class TreeEvaluator {
 public:
  TreeEvaluator(const Scope& scope, Arena& arena) : scope_(scope), arena_(arena) {}

  [[gnu::always_inline]] Term value(const Node& node) {
    if (node.op == Op::Name) {
      return scope_.bindings == nullptr ? term_of(scope_.slots[scope_.slot_of_name[node.index]])
                                        : bound_value(node);
    }
    if (node.op == Op::Literal) return node.literal;
    return node.op >= Op::Add ? binary(node) : compound(node);
  }

 private:
  /// The variable of a comprehension, linked to the variables of the comprehensions that enclose it.
  struct Variable {
    Term term;
    const Variable* outer;
  };

  [[gnu::noinline]] Term binary(const Node& node) {
    const Term left = value(node.operands[0]);
    const Term right = value(node.operands[1]);
    if (left.is_integer() && right.is_integer()) [[likely]] {
      const std::int64_t a = left.integer;
      const std::int64_t b = right.integer;
      switch (node.op) {
        case Op::Add:
          return int_term(checked_add(a, b));
        case Op::Subtract:
          return int_term(checked_subtract(a, b));
        case Op::Multiply:
          return int_term(checked_multiply(a, b));
        case Op::FloorDivide:
          return int_term(floor_divide(a, b));
        case Op::Modulo:
          return int_term(floor_modulo(a, b));
        case Op::Less:
          return bool_term(a < b);
        case Op::LessEqual:
          return bool_term(a <= b);
        case Op::Greater:
          return bool_term(a > b);
        case Op::GreaterEqual:
          return bool_term(a >= b);
        case Op::Equal:
          return bool_term(a == b);
        case Op::NotEqual:
          return bool_term(a != b);
        default:
          break;
      }
    }
    return binary_operation(node.op, left, right, arena_);
  }

  [[gnu::noinline]] Term compound(const Node& node) {
    const std::vector<Node>& operands = node.operands;
    switch (node.op) {
      case Op::And:
      case Op::Or:
        return short_circuit(node);
      case Op::Not:
        return bool_term(!truth(value(operands[0])));
      case Op::Conditional:
        return value(operands[truth(value(operands[0])) ? 1 : 2]);
      case Op::Chain:
        return chain(node);
      case Op::Call:
        return call(node);
      case Op::Local:
        return variable(node);
      case Op::List:
        return list(node);
      case Op::Comprehension:
        return comprehension(node);
      case Op::Index: {
        const Term items = value(operands[0]);
        return item_at(items, value(operands[1]));
      }
      default:
        return unary_operation(node.op, value(operands[0]));
    }
  }

  [[gnu::noinline]] Term bound_value(const Node& node) const {
    if (const Value* found = scope_.bindings->find(node.word)) return term_of(*found);
    std::vector<std::string> known;
    for (const auto& entry : *scope_.bindings) known.push_back(entry.first);
    throw Fault{fmt::format("'{}' has no value{}", node.word, suggestion(node.word, known))};
  }

  Term short_circuit(const Node& node) {
    Term term;
    for (const Node& operand : node.operands) {
      term = value(operand);
      if (truth(term) == (node.op == Op::Or)) break;
    }
    return term;
  }

  Term chain(const Node& node) {
    Term left = value(node.operands[0]);
    for (const Node& link : std::span{node.operands}.subspan(1)) {
      const Term right = value(link.operands[0]);
      if (!truth(binary_operation(link.op, left, right, arena_))) return bool_term(false);
      left = right;
    }
    return bool_term(true);
  }

  [[gnu::noinline]] Term call(const Node& node) {
    const auto function = functions()[node.index].call;
    std::array<Term, 4> few;
    if (node.operands.size() > few.size()) return function(*list(node).items, arena_);
    for (std::size_t i = 0; i < node.operands.size(); ++i) few[i] = value(node.operands[i]);
    return function(std::span{few}.first(node.operands.size()), arena_);
  }

  Term variable(const Node& node) const {
    const Variable* found = variables_;
    for (std::size_t i = 0; i < node.index; ++i) found = found->outer;
    return found->term;
  }

  [[gnu::noinline]] Term list(const Node& node) {
    std::vector<Term> items;
    items.reserve(node.operands.size());
    for (const Node& operand : node.operands) items.push_back(value(operand));
    return arena_.list(std::move(items));
  }

  [[gnu::noinline]] Term comprehension(const Node& node) {
    const Term source = value(node.operands[0]);
    if (source.type != Term::Type::List) fail_type("a list", source);
    arena_.spend((source.items->size() + 1) * node_count(node) / 4);
    Variable variable{.outer = variables_};
    variables_ = &variable;
    std::vector<Term> items;
    for (const Term item : *source.items) {
      variable.term = item;
      if (node.operands.size() == 2 || truth(value(node.operands[2])))
        items.push_back(value(node.operands[1]));
    }
    variables_ = variable.outer;
    return arena_.list(std::move(items));
  }

  const Scope scope_;
  Arena& arena_;
  const Variable* variables_ = nullptr;
};

}  // namespace

Term evaluate(const ExpressionTree& tree, const Scope& scope, Arena& arena) {
  return TreeEvaluator{scope, arena}.value(tree.root);
}

}  // namespace warptune::expr
