#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "db/base/error.hpp"
#include "db/expr/lexer.hpp"

namespace warptune::expr {
namespace {

struct Infix {
  std::string_view symbol;
  Op op;
  int precedence;
};

constexpr int comparison_precedence = 0;

constexpr std::array<Infix, 19> infixes{{{"<", Op::Less, 0},
                                         {"<=", Op::LessEqual, 0},
                                         {">", Op::Greater, 0},
                                         {">=", Op::GreaterEqual, 0},
                                         {"==", Op::Equal, 0},
                                         {"!=", Op::NotEqual, 0},
                                         {"in", Op::In, 0},
                                         {"not", Op::NotIn, 0},
                                         {"|", Op::BitOr, 1},
                                         {"^", Op::BitXor, 2},
                                         {"&", Op::BitAnd, 3},
                                         {"<<", Op::ShiftLeft, 4},
                                         {">>", Op::ShiftRight, 4},
                                         {"+", Op::Add, 5},
                                         {"-", Op::Subtract, 5},
                                         {"*", Op::Multiply, 6},
                                         {"/", Op::Divide, 6},
                                         {"//", Op::FloorDivide, 6},
                                         {"%", Op::Modulo, 6}}};

void check_depth(int depth) {
  if (depth > max_expression_depth)
    throw Fault{fmt::format("more than {} levels of nesting", max_expression_depth)};
}

void attach(Node& parent, Node operand) {
  parent.depth = std::max(parent.depth, operand.depth + 1);
  check_depth(parent.depth);
  parent.operands.push_back(std::move(operand));
}

template <class... Operands>
Node branch(Op op, Operands... operands) {
  Node node{.op = op};
  node.operands.reserve(sizeof...(operands));
  (attach(node, std::move(operands)), ...);
  return node;
}

/// Parses Python's grammar by recursive descent, with one method for each level of precedence.
class Parser {
 public:
  explicit Parser(ExpressionTree& tree) : tree_(tree), tokens_(tokenize(tree.text, tree.literals)) {}

  Node whole() {
    Node node = conditional();
    if (next().kind != Token::Kind::End) unexpected("an operator");
    return node;
  }

 private:
  const Token& next() const { return tokens_[position_]; }
  bool sees(std::string_view symbol) const {
    return next().kind == Token::Kind::Symbol && next().spelling == symbol;
  }

  bool accept(std::string_view symbol) {
    if (!sees(symbol)) return false;
    ++position_;
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) unexpected(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (next().kind == Token::Kind::End) throw Fault{fmt::format("expected {} at the end", wanted)};
    throw Fault{fmt::format("expected {} but found '{}' at character {}", wanted,
                            next().spelling.substr(0, 40), next().spelling.data() - tree_.text.data() + 1)};
  }

  /// Applies `rule` one nesting level deeper. All recursion passes through here, which limits the stack's
  /// depth.
  Node nested(Node (Parser::*rule)()) {
    check_depth(++nesting_);
    Node node = (this->*rule)();
    --nesting_;
    return node;
  }

  Node conditional() {
    Node node = disjunction();
    if (!accept("if")) return node;
    Node test = disjunction();
    expect("else");
    return branch(Op::Conditional, std::move(test), std::move(node), nested(&Parser::conditional));
  }

  Node joined(std::string_view word, Op op, Node (Parser::*rule)()) {
    Node first = (this->*rule)();
    if (!sees(word)) return first;
    Node node = branch(op, std::move(first));
    while (accept(word)) attach(node, (this->*rule)());
    return node;
  }

  Node disjunction() { return joined("or", Op::Or, &Parser::conjunction); }
  Node conjunction() { return joined("and", Op::And, &Parser::negation); }
  Node negation() { return accept("not") ? branch(Op::Not, nested(&Parser::negation)) : comparison(); }

  const Infix* next_infix() const {
    if (next().kind != Token::Kind::Symbol) return nullptr;
    const auto found = std::ranges::find(infixes, next().spelling, &Infix::symbol);
    return found == infixes.end() ? nullptr : &*found;
  }

  Node comparison() {
    Node first = arithmetic(comparison_precedence + 1);
    if (next_infix() == nullptr) return first;
    Node chain = branch(Op::Chain, std::move(first));
    while (const Infix* infix = next_infix()) {
      ++position_;
      if (infix->op == Op::NotIn) expect("in");
      attach(chain, branch(infix->op, arithmetic(comparison_precedence + 1)));
    }
    if (chain.operands.size() > 2) return chain;
    Node& link = chain.operands[1];
    return branch(link.op, std::move(chain.operands[0]), std::move(link.operands[0]));
  }

  Node arithmetic(int precedence) {
    Node node = unary();
    for (const Infix* infix = next_infix(); infix && infix->precedence >= precedence; infix = next_infix()) {
      ++position_;
      node = branch(infix->op, std::move(node), arithmetic(infix->precedence + 1));
    }
    return node;
  }

  Node unary() {
    if (accept("-")) return branch(Op::Negate, nested(&Parser::unary));
    if (accept("+")) return branch(Op::Positive, nested(&Parser::unary));
    if (accept("~")) return branch(Op::Invert, nested(&Parser::unary));
    Node node = atom();
    while (accept("[")) {
      node = branch(Op::Index, std::move(node), nested(&Parser::conditional));
      expect("]");
    }
    return accept("**") ? branch(Op::Power, std::move(node), nested(&Parser::unary)) : std::move(node);
  }

  Node atom() {
    if (accept("[")) return folded(items("]"));
    if (accept("(")) {
      Node node = items(")");
      const bool grouping =
          node.op == Op::List && node.operands.size() == 1 && tokens_[position_ - 2].spelling != ",";
      return grouping ? std::move(node.operands[0]) : folded(std::move(node));
    }
    const Token& token = next();
    if (token.kind != Token::Kind::Literal && token.kind != Token::Kind::Name) unexpected("a value");
    ++position_;
    if (token.kind == Token::Kind::Literal) return {.op = Op::Literal, .literal = token.literal};
    return accept("(") ? call(token.spelling) : Node{.op = Op::Name, .word = token.spelling};
  }

  /// Parses the contents of a pair of brackets into a List or a Comprehension.
  Node items(std::string_view closing) {
    Node node{.op = Op::List};
    while (!sees(closing)) {
      Node item = nested(&Parser::conditional);
      if (node.operands.empty() && accept("for")) {
        node = comprehension(std::move(item));
        break;
      }
      attach(node, std::move(item));
      if (!accept(",")) break;
    }
    expect(closing);
    return node;
  }

  Node comprehension(Node element) {
    if (next().kind != Token::Kind::Name) unexpected("a name");
    const std::string_view variable = tokens_[position_++].spelling;
    expect("in");
    Node node = branch(Op::Comprehension, nested(&Parser::disjunction), std::move(element));
    node.word = variable;
    if (accept("if")) attach(node, nested(&Parser::disjunction));
    return node;
  }

  Node call(std::string_view name) {
    const auto function = std::ranges::find(functions(), name, &BuiltinFunction::name);
    if (function == functions().end()) {
      std::vector<std::string> known;
      for (const BuiltinFunction& each : functions()) known.emplace_back(each.name);
      throw Fault{fmt::format("unknown function '{}'{}", name, suggestion(name, known))};
    }
    Node node = items(")");
    if (node.op == Op::Comprehension) node = branch(Op::Call, std::move(node));
    node.op = Op::Call;
    node.index = function - functions().begin();
    const std::size_t count = node.operands.size();
    if (count < function->min_arguments || count > function->max_arguments) {
      throw Fault{fmt::format("{}() cannot take {} argument{}", name, count, count == 1 ? "" : "s")};
    }
    return node;
  }

  /// Turns a list of literals into one literal, so that evaluating `TILE in (8, 16)` allocates nothing.
  Node folded(Node node) {
    const auto is_literal = [](const Node& item) { return item.op == Op::Literal; };
    if (node.op != Op::List || !std::ranges::all_of(node.operands, is_literal)) return node;
    std::vector<Term> terms;
    terms.reserve(node.operands.size());
    for (const Node& item : node.operands) terms.push_back(item.literal);
    return {.op = Op::Literal, .literal = tree_.literals.list(std::move(terms))};
  }

  ExpressionTree& tree_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int nesting_ = 0;
};

/// Decides which names are the variables of comprehensions, and which come from the scope. This is a separate
/// pass, because a variable is used before the `for` that declares it.
class NameResolver {
 public:
  explicit NameResolver(ExpressionTree& tree) : tree_(tree) {}

  void resolve(Node& node) {
    if (node.op == Op::Name) resolve_name(node);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (node.op == Op::Comprehension && i == 1) variables_.push_back(node.word);
      resolve(node.operands[i]);
    }
    if (node.op == Op::Comprehension) variables_.pop_back();
  }

 private:
  void resolve_name(Node& node) {
    const auto variable = std::find(variables_.rbegin(), variables_.rend(), node.word);
    if (variable != variables_.rend()) {
      node.op = Op::Local;
      node.index = variable - variables_.rbegin();
      return;
    }
    const auto [entry, is_new] = positions_.try_emplace(node.word, tree_.names.size());
    if (is_new) tree_.names.emplace_back(node.word);
    node.index = entry->second;
    tree_.uses.push_back(node.word);
  }

  ExpressionTree& tree_;
  std::vector<std::string_view> variables_;
  std::unordered_map<std::string_view, std::size_t> positions_;
};

}  // namespace

std::shared_ptr<const ExpressionTree> parse(std::string_view text, std::string_view place) {
  if (text.size() > max_expression_bytes)
    throw Fault{fmt::format("more than {} bytes", max_expression_bytes)};
  auto tree = std::make_shared<ExpressionTree>();
  tree->text = text;
  tree->place = place;
  tree->root = Parser{*tree}.whole();
  NameResolver{*tree}.resolve(tree->root);
  return tree;
}

}  // namespace warptune::expr
