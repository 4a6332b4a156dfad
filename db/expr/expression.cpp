#include "db/expr/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "db/base/error.hpp"
#include "db/expr/operators.hpp"

namespace warptune {
namespace expr {
namespace {

/// Throws `fault` as an InputError that quotes the expression. Any advice, which follows a semicolon in the
/// fault's message, goes at the end.
[[noreturn]] void report(const Fault& fault, std::string_view text, std::string_view place,
                         std::string_view detail = {}) {
  constexpr std::size_t longest_quote = 200;
  const std::string_view message = fault.message;
  const std::size_t advice = std::min(message.find("; "), message.size());
  throw InputError(fmt::format("{}{}{} in \"{}{}\"{}{}", place, place.empty() ? "" : ": ",
                               message.substr(0, advice), text.substr(0, longest_quote),
                               text.size() > longest_quote ? "..." : "", detail, message.substr(advice)));
}

/// Adds the names' values to the message, as in " with a=1, b=2", because a fault such as division by zero
/// happens only for some values.
[[noreturn]] void report(const Fault& fault, const ExpressionTree& tree, const Scope& scope) {
  std::string values;
  for (std::size_t i = 0; i < tree.names.size() && values.size() < 200; ++i) {
    const Value* value =
        scope.bindings ? scope.bindings->find(tree.names[i]) : &scope.slots[scope.slot_of_name[i]];
    if (value)
      values += fmt::format("{}{}={}", values.empty() ? " with " : ", ", tree.names[i], to_text(*value));
  }
  report(fault, tree.text, tree.place, values);
}

template <class Convert>
auto evaluated(const std::shared_ptr<const ExpressionTree>& tree, const Scope& scope, Convert convert) {
  if (!tree) throw Error("an empty expression was evaluated");
  try {
    Arena arena;
    return convert(evaluate(*tree, scope, arena), arena);
  } catch (const Fault& fault) {
    report(fault, *tree, scope);
  }
}

constexpr auto to_value = [](Term term, Arena& arena) -> Value {
  if (term.type == Term::Type::Int) return term.integer;
  if (term.type == Term::Type::Bool) return term.integer != 0;
  if (term.type == Term::Type::Float) return term.real;
  if (term.type == Term::Type::List) fail_type("a single value", term);
  arena.spend(term.text->size());
  return *term.text;
};

constexpr auto to_truth = [](Term term, Arena&) { return truth(term); };

std::string constant_text(const Constants::mapped_type& constant) {
  if (const auto* value = std::get_if<Value>(&constant)) {
    const std::string text = literal_text(*value);
    return text.starts_with('-') ? "(" + text + ")" : text;
  }
  std::string text = "[";
  for (const Value& value : std::get<std::vector<Value>>(constant)) {
    text += (text.size() > 1 ? ", " : "") + literal_text(value);
  }
  return text + "]";
}

std::string with_constants(const ExpressionTree& tree, const Constants& constants) {
  std::vector<std::string_view> uses = tree.uses;
  std::ranges::sort(uses, {}, [](std::string_view use) { return use.data(); });
  std::string text;
  const char* copied = tree.text.data();
  for (const std::string_view use : uses) {
    const auto constant = constants.find(use);
    if (constant == constants.end() || text.size() > max_expression_bytes) continue;
    text.append(copied, use.data()).append(constant_text(constant->second));
    copied = use.data() + use.size();
  }
  return text.append(copied, tree.text.data() + tree.text.size());
}

}  // namespace
}  // namespace expr

std::string literal_text(const Value& value) {
  // The minimum integer cannot be a literal, because its digits would overflow before the sign is applied.
  if (value == Value{std::numeric_limits<std::int64_t>::min()}) return "-9223372036854775807 - 1";
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return to_text(value);
  std::string quoted = "'";
  for (const char c : *text) {
    if (c == '\\' || c == '\'') quoted += '\\';
    quoted += c;
  }
  return quoted + "'";
}

Expression::Expression(std::string_view text) : Expression(text, {}) {}

Expression::Expression(std::string_view text, const Constants& constants, std::string_view place) {
  try {
    tree_ = expr::parse(text, place);
    if (!constants.empty()) tree_ = expr::parse(expr::with_constants(*tree_, constants), place);
  } catch (const expr::Fault& fault) {
    expr::report(fault, text, place);
  }
}

std::string_view Expression::place() const { return tree_ ? tree_->place : std::string_view{}; }

const std::string& Expression::text() const {
  static const std::string none;
  return tree_ ? tree_->text : none;
}

const std::vector<std::string>& Expression::names() const {
  static const std::vector<std::string> none;
  return tree_ ? tree_->names : none;
}

void Expression::check_names(std::span<const std::string> known) const {
  for (const std::string& name : names()) {
    if (std::ranges::find(known, name) != known.end()) continue;
    expr::report({fmt::format("unknown name '{}'{}", name, suggestion(name, known))}, text(), place());
  }
}

Value Expression::evaluate(const Bindings& scope) const {
  return expr::evaluated(tree_, {&scope}, expr::to_value);
}
bool Expression::holds(const Bindings& scope) const {
  return expr::evaluated(tree_, {&scope}, expr::to_truth);
}

std::int64_t Expression::integer(const Bindings& scope) const {
  return expr::evaluated(tree_, {&scope}, [](expr::Term term, expr::Arena&) {
    if (term.is_integer()) return term.integer;
    if (!term.is_number() || term.real != std::floor(term.real)) expr::fail_type("an integer", term);
    return expr::checked_integer(term.real);
  });
}

double Expression::number(const Bindings& scope) const {
  return expr::evaluated(tree_, {&scope}, [](expr::Term term, expr::Arena&) {
    if (!term.is_number()) expr::fail_type("a number", term);
    return term.as_real();
  });
}

std::vector<Value> Expression::list(const Bindings& scope) const {
  return expr::evaluated(tree_, {&scope}, [](expr::Term term, expr::Arena& arena) {
    if (term.type != expr::Term::Type::List) expr::fail_type("a list", term);
    std::vector<Value> values;
    values.reserve(term.items->size());
    for (const expr::Term item : *term.items) values.push_back(expr::to_value(item, arena));
    return values;
  });
}

BoundExpression Expression::bind(std::span<const std::string> slots) const {
  check_names(slots);
  BoundExpression bound;
  bound.tree_ = tree_;
  for (const std::string& name : names())
    bound.slot_of_name_.push_back(std::ranges::find(slots, name) - slots.begin());
  return bound;
}

Value BoundExpression::evaluate(std::span<const Value> slots) const {
  return expr::evaluated(tree_, {nullptr, slots.data(), slot_of_name_.data()}, expr::to_value);
}

bool BoundExpression::holds(std::span<const Value> slots) const {
  return expr::evaluated(tree_, {nullptr, slots.data(), slot_of_name_.data()}, expr::to_truth);
}

}  // namespace warptune
