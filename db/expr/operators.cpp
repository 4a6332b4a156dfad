#include "db/expr/operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warptune::expr {
namespace {

using Type = Term::Type;

constexpr std::size_t max_steps = 8 * max_list_length;

/// Converts a number to a long double, which unlike a double holds every 64-bit integer exactly.
long double widened(Term number) {
  return number.type == Type::Float ? number.real : static_cast<long double>(number.integer);
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = checked_multiply(result, base);
    if (exponent > 1) base = checked_multiply(base, base);
  }
  return result;
}

Term real_power(double base, double exponent) {
  if (base == 0 && exponent < 0) fail_division_by_zero();
  if (base < 0 && exponent != std::floor(exponent)) throw Fault{"a fractional power of a negative number"};
  return float_term(std::pow(base, exponent));
}

std::int64_t shifted(Op op, std::int64_t value, std::int64_t bits) {
  if (bits < 0) throw Fault{"a shift by a negative count"};
  if (op == Op::ShiftRight || value == 0) return value >> std::min<std::int64_t>(bits, 63);
  if (bits > 63 || (value << bits) >> bits != value) fail_overflow();
  return value << bits;
}

Term integer_quotient(Term left, Term right) {
  if (right.integer == 0) fail_division_by_zero();
  const auto exact = [](std::int64_t value) { return value >> 53 == 0 || value >> 53 == -1; };
  if (exact(left.integer) && exact(right.integer)) return float_term(left.as_real() / right.as_real());
  return float_term(static_cast<double>(widened(left) / widened(right)));
}

Term integer_arithmetic(Op op, Term left, Term right) {
  const std::int64_t a = left.integer;
  const std::int64_t b = right.integer;
  const Type bits_type = left.type == right.type ? left.type : Type::Int;
  switch (op) {
    case Op::Add:
      return int_term(checked_add(a, b));
    case Op::Subtract:
      return int_term(checked_subtract(a, b));
    case Op::Multiply:
      return int_term(checked_multiply(a, b));
    case Op::Divide:
      return integer_quotient(left, right);
    case Op::FloorDivide:
      return int_term(floor_divide(a, b));
    case Op::Modulo:
      return int_term(floor_modulo(a, b));
    case Op::Power:
      return b < 0 ? real_power(left.as_real(), right.as_real()) : int_term(integer_power(a, b));
    case Op::BitAnd:
      return {.type = bits_type, .integer = a & b};
    case Op::BitOr:
      return {.type = bits_type, .integer = a | b};
    case Op::BitXor:
      return {.type = bits_type, .integer = a ^ b};
    default:
      return int_term(shifted(op, a, b));
  }
}

/// Computes Python's // or % for floats. The quotient is derived from the exact remainder, so 1 // 0.1 is 9.
Term real_division(Op op, double a, double b) {
  if (b == 0) fail_division_by_zero();
  if (op == Op::Divide) return float_term(a / b);
  const double rest = std::fmod(a, b);
  const bool wraps = rest != 0 && (rest < 0) != (b < 0);
  if (op == Op::Modulo) return float_term(wraps ? rest + b : std::copysign(rest, b));
  const double quotient = (a - rest) / b - (wraps ? 1 : 0);
  if (quotient == 0) return float_term(std::copysign(0.0, a / b));
  const double below = std::floor(quotient);
  return float_term(quotient - below > 0.5 ? below + 1 : below);
}

Term real_arithmetic(Op op, Term left, Term right) {
  const double a = left.as_real();
  const double b = right.as_real();
  switch (op) {
    case Op::Add:
      return float_term(a + b);
    case Op::Subtract:
      return float_term(a - b);
    case Op::Multiply:
      return float_term(a * b);
    case Op::Power:
      return real_power(a, b);
    case Op::Divide:
    case Op::FloorDivide:
    case Op::Modulo:
      return real_division(op, a, b);
    default:
      fail_type("an integer", left.is_integer() ? right : left);
  }
}

template <class Sequence>
Sequence concatenated(Sequence left, const Sequence& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

template <class Sequence>
Sequence repeated(const Sequence& sequence, std::int64_t times) {
  Sequence result;
  if (sequence.empty() || times <= 0) return result;
  Arena::check_length(times);
  Arena::check_length(times * sequence.size());
  for (; times > 0; --times) result.insert(result.end(), sequence.begin(), sequence.end());
  return result;
}

Term sequence_arithmetic(Op op, Term left, Term right, Arena& arena) {
  if (op == Op::Multiply && left.is_number()) std::swap(left, right);
  const bool is_text = left.type == Type::Text;
  if (op == Op::Multiply) {
    if (!right.is_integer()) fail_type("an integer", right);
    return is_text ? arena.text(repeated(*left.text, right.integer))
                   : arena.list(repeated(*left.items, right.integer));
  }
  if (op != Op::Add || left.is_number()) fail_type("a number", left.is_number() ? right : left);
  if (left.type != right.type) fail_type(is_text ? "a string" : "a list", right);
  return is_text ? arena.text(concatenated(*left.text, *right.text))
                 : arena.list(concatenated(*left.items, *right.items));
}

bool equal(Term left, Term right, Arena& arena) {
  if (left.is_number() && right.is_number()) return widened(left) == widened(right);
  if (left.type != right.type) return false;
  if (left.type == Type::Text) {
    arena.spend(left.text->size());
    return *left.text == *right.text;
  }
  arena.spend(left.items->size());
  return std::ranges::equal(*left.items, *right.items, [&](Term a, Term b) { return equal(a, b, arena); });
}

bool contains(Term container, Term item, Arena& arena) {
  if (container.type == Type::Text) {
    if (item.type != Type::Text) fail_type("a string", item);
    arena.spend(container.text->size() * item.text->size());
    return container.text->find(*item.text) != std::string::npos;
  }
  if (container.type != Type::List) fail_type("a list", container);
  arena.spend(container.items->size());
  return std::ranges::any_of(*container.items, [&](Term each) { return equal(each, item, arena); });
}

}  // namespace

Term Arena::text(std::string value) {
  check_length(value.size());
  spend(value.size() + 4);
  return text_term(texts_.emplace_front(std::move(value)));
}

Term Arena::list(std::vector<Term> items) {
  check_length(items.size());
  spend(items.size() + 4);
  return {.type = Type::List, .items = &lists_.emplace_front(std::move(items))};
}

void Arena::check_length(std::uint64_t length) {
  if (length > max_list_length) throw Fault{fmt::format("a list or string longer than {}", max_list_length)};
}

void Arena::spend(std::size_t steps) {
  steps_ += steps;
  if (steps_ > max_steps) throw Fault{fmt::format("more than {} steps of work", max_steps)};
}

void fail_overflow() { throw Fault{"overflow of 64 bits"}; }
void fail_division_by_zero() { throw Fault{"division by zero"}; }

void fail_type(std::string_view wanted, Term got) {
  const std::string description = got.type == Type::List ? "a list"
                                  : got.type == Type::Text
                                      ? fmt::format("the string '{}'", got.text->substr(0, 40))
                                      : python_text(got);
  throw Fault{fmt::format("expected {} but got {}", wanted, description)};
}

Term float_term(double value) {
  if (!std::isfinite(value)) fail_overflow();
  return {.type = Type::Float, .real = value};
}

std::int64_t checked_integer(double value) {
  if (value < -0x1p63 || value >= 0x1p63) fail_overflow();
  return static_cast<std::int64_t>(value);
}

std::string python_text(Term term) {
  if (term.type == Type::List) fail_type("a single value", term);
  if (term.type == Type::Text) return *term.text;
  if (term.type == Type::Bool) return term.integer != 0 ? "True" : "False";
  if (term.type == Type::Int) return std::to_string(term.integer);
  const std::string text = fmt::format("{}", term.real);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Term unary_operation(Op op, Term operand) {
  if (operand.type == Type::Float && op != Op::Invert)
    return float_term(op == Op::Negate ? -operand.real : operand.real);
  if (!operand.is_integer()) fail_type(op == Op::Invert ? "an integer" : "a number", operand);
  if (op == Op::Negate) return int_term(checked_subtract(0, operand.integer));
  return int_term(op == Op::Invert ? ~operand.integer : operand.integer);
}

std::partial_ordering order(Term left, Term right, Arena& arena) {
  if (left.is_integer() && right.is_integer()) return left.integer <=> right.integer;
  if (left.is_number() && right.is_number()) return widened(left) <=> widened(right);
  if (left.type != right.type) fail_type("two numbers or two strings", left.is_number() ? right : left);
  if (left.type == Type::Text) {
    arena.spend(left.text->size());
    return *left.text <=> *right.text;
  }
  arena.spend(left.items->size());
  const auto [a, b] =
      std::ranges::mismatch(*left.items, *right.items, [&](Term x, Term y) { return equal(x, y, arena); });
  if (a == left.items->end() || b == right.items->end()) return left.items->size() <=> right.items->size();
  return order(*a, *b, arena);
}

Term binary_operation(Op op, Term left, Term right, Arena& arena) {
  switch (op) {
    case Op::Less:
      return bool_term(std::is_lt(order(left, right, arena)));
    case Op::LessEqual:
      return bool_term(std::is_lteq(order(left, right, arena)));
    case Op::Greater:
      return bool_term(std::is_gt(order(left, right, arena)));
    case Op::GreaterEqual:
      return bool_term(std::is_gteq(order(left, right, arena)));
    case Op::Equal:
      return bool_term(equal(left, right, arena));
    case Op::NotEqual:
      return bool_term(!equal(left, right, arena));
    case Op::In:
      return bool_term(contains(right, left, arena));
    case Op::NotIn:
      return bool_term(!contains(right, left, arena));
    default:
      break;
  }
  if (left.is_integer() && right.is_integer()) return integer_arithmetic(op, left, right);
  if (left.is_number() && right.is_number()) return real_arithmetic(op, left, right);
  return sequence_arithmetic(op, left, right, arena);
}

Term item_at(Term list, Term index) {
  if (list.type != Type::List) fail_type("a list", list);
  if (!index.is_integer()) fail_type("an integer index", index);
  const auto size = static_cast<std::int64_t>(list.items->size());
  if (index.integer < -size || index.integer >= size) {
    throw Fault{fmt::format("index {} is outside a list of {}", index.integer, size)};
  }
  return (*list.items)[index.integer < 0 ? index.integer + size : index.integer];
}

}  // namespace warptune::expr
