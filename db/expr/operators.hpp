#pragma once

// Implements Python's operators on Terms. They throw Fault. Only this folder includes this header.

#include <compare>

#include "db/expr/tree.hpp"

namespace warptune::expr {

[[noreturn]] void fail_overflow();
[[noreturn]] void fail_division_by_zero();

/// Throws a Fault that says "expected `wanted` but got", followed by a description of `got`.
[[noreturn]] void fail_type(std::string_view wanted, Term got);

/// Makes a float Term. Throws Fault if `value` is infinite or NaN.
Term float_term(double value);

/// Converts a whole number to an integer. Throws Fault if it does not fit in 64 bits.
std::int64_t checked_integer(double value);

/// Does what Python's str() does, but does not accept a list.
std::string python_text(Term term);

Term unary_operation(Op op, Term operand);
Term binary_operation(Op op, Term left, Term right, Arena& arena);
std::partial_ordering order(Term left, Term right, Arena& arena);
Term item_at(Term list, Term index);

// The remaining functions are inline, because building a space spends most of its time in them.

inline bool truth(Term term) {
  if (term.is_integer()) return term.integer != 0;
  if (term.type == Term::Type::Float) return term.real != 0;
  return term.type == Term::Type::Text ? !term.text->empty() : !term.items->empty();
}

inline std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result)) fail_overflow();
  return result;
}

inline std::int64_t checked_subtract(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_sub_overflow(a, b, &result)) fail_overflow();
  return result;
}

inline std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail_overflow();
  return result;
}

/// Returns whether both operands fit 32-bit unsigned division, which is several times faster on many CPUs.
inline bool small_and_unsigned(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint64_t>(a | b) >> 32 == 0;
}

/// Computes Python's a % b, whose result has the sign of `b`.
inline std::int64_t floor_modulo(std::int64_t a, std::int64_t b) {
  if (b == 0) fail_division_by_zero();
  if (small_and_unsigned(a, b)) return static_cast<std::uint32_t>(a) % static_cast<std::uint32_t>(b);
  if (b == -1) return 0;  // In C++, the minimum integer % -1 traps.
  const std::int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

inline std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  if (b == 0) fail_division_by_zero();
  if (small_and_unsigned(a, b)) return static_cast<std::uint32_t>(a) / static_cast<std::uint32_t>(b);
  if (b == -1) return checked_subtract(0, a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace warptune::expr
