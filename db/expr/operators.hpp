#pragma once

// Python's operators on terms. Private to expression*.cpp. Everything here throws Fault.

#include <compare>

#include "db/expr/tree.hpp"

namespace warptune::expr {

[[noreturn]] void fail_overflow();
[[noreturn]] void fail_division_by_zero();

/// Says "expected `wanted` but got" and describes `got`.
[[noreturn]] void fail_type(std::string_view wanted, Term got);

/// Refuses infinity and NaN.
Term float_term(double value);

/// `value` has no fraction.
std::int64_t checked_integer(double value);

/// As Python's str(), except that a list has no text.
std::string python_text(Term term);

Term unary_operation(Op op, Term operand);
Term binary_operation(Op op, Term left, Term right, Arena& arena);
std::partial_ordering order(Term left, Term right, Arena& arena);
Term item_at(Term list, Term index);

// The rest is inline because building a space spends its time here.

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

/// Whether 32-bit division, which many CPUs do several times faster, gives the answer.
inline bool small_and_unsigned(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint64_t>(a | b) >> 32 == 0;
}

/// Has the sign of `b`.
inline std::int64_t floor_modulo(std::int64_t a, std::int64_t b) {
  if (b == 0) fail_division_by_zero();
  if (small_and_unsigned(a, b)) return static_cast<std::uint32_t>(a) % static_cast<std::uint32_t>(b);
  if (b == -1) return 0;  // The lowest integer % -1 traps.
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
