#include "db/formats/header/c_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "db/base/error.hpp"
#include "db/expr/operators.hpp"

namespace warptune {
namespace {

using expr::Op;

constexpr const char* c_fault = "WARPTUNE_BAD_";

std::string c_call(std::string_view name, std::string_view a, std::string_view b) {
  // Some operators repeat an operand, so nesting them doubles the text each time.
  constexpr std::size_t longest_code = 1 << 16;
  if (a.size() + b.size() > longest_code) throw CTranslator::Unsupported{};
  return fmt::format("warptune_{}_({}, {})", name, a, b);
}

std::string_view c_operator(Op op) {
  constexpr auto names = std::to_array<std::pair<Op, std::string_view>>({
      {Op::Add, "add"},
      {Op::Subtract, "sub"},
      {Op::Multiply, "mul"},
      {Op::FloorDivide, "div"},
      {Op::Modulo, "mod"},
      {Op::Power, "pow"},
      {Op::ShiftLeft, "shl"},
      {Op::ShiftRight, "shr"},
      {Op::BitAnd, "bit_and"},
      {Op::BitOr, "bit_or"},
      {Op::BitXor, "bit_xor"},
      {Op::Less, "lt"},
      {Op::LessEqual, "le"},
      {Op::Greater, "gt"},
      {Op::GreaterEqual, "ge"},
      {Op::Equal, "eq"},
      {Op::NotEqual, "ne"},
  });
  for (const auto& [known, name] : names) {
    if (known == op) return name;
  }
  throw CTranslator::Unsupported{};
}

std::string_view called_function(const expr::Node& node) {
  return node.op == Op::Call ? expr::functions()[node.index].name : "";
}

/// Evaluates a part of an expression and passes the result to `use`. Returns nothing if the evaluation fails.
template <class Use>
auto with_term(const expr::Node& node, const Bindings& constants, Use use)
    -> std::optional<decltype(use({}))> {
  ExpressionTree tree;
  tree.root = node;
  expr::Arena arena;
  try {
    return use(expr::evaluate(tree, {.bindings = &constants}, arena));
  } catch (const expr::Fault&) {
    return std::nullopt;
  }
}

}  // namespace

CTranslator::CTranslator(Bindings constants, std::map<std::string, std::string> variables,
                         const std::vector<NamedExpression>& derived)
    : constants_(std::move(constants)), variables_(std::move(variables)), derived_(derived) {
  for (const auto& [name, value] : derived) {
    if (std::ranges::any_of(value.names(),
                            [&](const std::string& used) { return variables_.contains(used); })) {
      variables_[name];
      continue;
    }
    try {
      constants_.set(name, value.evaluate(constants_));
    } catch (const InputError&) {
      variables_[name] = c_fault;  // This is an error only where the name is used.
    }
  }
}

std::string CTranslator::integer(const Expression& expression, int fallback) {
  if (expression.empty()) return std::to_string(fallback);
  const auto tree = expr::parse(expression.text(), "");
  if (called_function(tree->root) != "log2" || !varies(tree->root)) return code(tree->root);
  // log2 gives an integer only for a power of two, which is where rounding it down and up give the same.
  const std::string number = code(tree->root.operands.front());
  const std::string down = c_call("floor_log", number, "2");
  return fmt::format("warptune_if_({}, {}, {})", c_call("eq", down, c_call("ceil_log", number, "2")), down,
                     c_fault);
}

std::string CTranslator::truth(const Expression& expression) {
  return expression.empty() ? "1" : test(expr::parse(expression.text(), "")->root);
}

bool CTranslator::varies(const Node& node) const {
  if (node.op == Op::Name) return variables_.contains(std::string(node.word));
  return std::ranges::any_of(node.operands, [&](const Node& operand) { return varies(operand); });
}

std::optional<bool> CTranslator::known_truth(const Node& node) const {
  // Evaluation stops early, so `true or size > 1` has a value even though `size` has none.
  return with_term(node, constants_, [](expr::Term term) { return expr::truth(term); });
}

std::string CTranslator::constant(const Node& node) const {
  const auto text = with_term(node, constants_, [](expr::Term term) {
    if (term.is_integer() && term.integer != std::numeric_limits<std::int64_t>::min()) {
      return std::to_string(term.integer);
    }
    // Beyond 2^53, Python's arithmetic on floats would round where the header's would not.
    const bool is_whole = term.type == expr::Term::Type::Float && term.real == std::floor(term.real);
    if (!is_whole || std::abs(term.real) > 0x1p53) throw Unsupported{};
    return std::to_string(static_cast<std::int64_t>(term.real));
  });
  return text.value_or(c_fault);
}

std::string CTranslator::variable(const std::string& name) {
  if (variables_.at(name).empty()) {
    const Expression& expression = std::ranges::find(derived_, name, &NamedExpression::name)->value;
    const std::string value = code(expr::parse(expression.text(), "")->root);
    variables_[name] = fmt::format("v{}", ++declared_);
    declarations_ += fmt::format("  const warptune_int_ {} = {};\n", variables_[name], value);
  }
  return variables_[name];
}

std::string CTranslator::test(const Node& node) {
  if (const auto known = known_truth(node)) return *known ? "1" : "0";
  return node.op == Op::And || node.op == Op::Or ? logic(node, true) : code(node);
}

std::string CTranslator::logic(const Node& node, bool as_test) {
  const bool is_or = node.op == Op::Or;
  std::string text;
  for (const Node& operand : node.operands) {
    const std::optional<bool> known = known_truth(operand);
    if (known == !is_or && &operand != &node.operands.back()) continue;
    const std::string next = as_test ? test(operand) : code(operand);
    text = text.empty() ? next : c_call(is_or ? "or" : "and", text, next);
    if (known == is_or) break;
  }
  return text;
}

std::string CTranslator::binary(const Node& left, const Node& link, const Node& right) {
  const std::string subject = code(left);
  if (link.op != Op::In && link.op != Op::NotIn) return c_call(c_operator(link.op), subject, code(right));
  if (right.op != Op::List || right.operands.empty()) throw Unsupported{};
  std::string found = "0";
  for (const Node& item : right.operands) found = c_call("bit_or", found, c_call("eq", subject, code(item)));
  return link.op == Op::In ? found : c_call("eq", found, "0");
}

std::string CTranslator::call(const Node& node) {
  const std::string_view name = called_function(node);
  const Node& first = node.operands.front();
  if (name == "ceil" || name == "floor") {
    if (first.op == Op::Divide) {
      const std::string dividend = code(first.operands[0]);
      return c_call(name == "ceil" ? "ceil_div" : "div", dividend, code(first.operands[1]));
    }
    if (called_function(first) == "log2")
      return c_call(std::string(name) + "_log", code(first.operands[0]), "2");
  }
  std::string text = code(first);
  if (name == "int" || name == "ceil" || name == "floor") return text;
  if (name == "bool") return c_call("ne", text, "0");
  if (name == "abs") return c_call("max", text, c_call("sub", "0", text));
  constexpr auto folded =
      std::to_array<std::string_view>({"min", "max", "gcd", "pow", "ceil_div", "round_up"});
  if (std::ranges::count(folded, name) == 0 || node.operands.size() < 2) throw Unsupported{};
  for (const Node& operand : std::span(node.operands).subspan(1)) text = c_call(name, text, code(operand));
  return text;
}

std::string CTranslator::code(const Node& node) {
  if (!varies(node)) return constant(node);
  const std::vector<Node>& operands = node.operands;
  switch (node.op) {
    case Op::Name:
      return variable(std::string(node.word));
    case Op::Call:
      return call(node);
    case Op::And:
    case Op::Or:
      return logic(node, false);
    case Op::Not:
      return c_call("eq", test(operands[0]), "0");
    case Op::Positive:
      return code(operands[0]);
    case Op::Negate:
    case Op::Invert:
      return c_call("sub", node.op == Op::Negate ? "0" : "-1", code(operands[0]));
    case Op::Conditional: {
      if (const auto known = known_truth(operands[0])) return code(operands[*known ? 1 : 2]);
      const std::array parts{test(operands[0]), code(operands[1]), code(operands[2])};
      return fmt::format("warptune_if_({}, {}, {})", parts[0], parts[1], parts[2]);
    }
    case Op::Chain: {
      std::string text;
      const Node* left = &operands.front();
      for (const Node& link : std::span(operands).subspan(1)) {
        const std::string next = binary(*left, link, link.operands[0]);
        text = text.empty() ? next : c_call("and", text, next);
        left = &link.operands.front();
      }
      return text;
    }
    default:
      if (node.op < Op::Add) throw Unsupported{};
      return binary(operands[0], node, operands[1]);
  }
}

}  // namespace warptune
