#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "db/expr/element_type.hpp"
#include "db/expr/operators.hpp"

namespace warptune::expr {
namespace {

using Terms = std::span<const Term>;

Terms list_argument(Term term, Arena& arena) {
  if (term.type != Term::Type::List) fail_type("a list", term);
  arena.spend(term.items->size());
  return *term.items;
}

double real_argument(Term term) {
  if (!term.is_number()) fail_type("a number", term);
  return term.as_real();
}

std::int64_t integer_argument(Term term) {
  if (!term.is_integer()) fail_type("an integer", term);
  return term.integer;
}

/// Converts an argument of one of warptune's own functions to an integer. A whole float such as 8.0 is
/// accepted, because `/` always gives a float.
std::int64_t whole_argument(Term term) {
  const bool whole = term.type == Term::Type::Float && term.real == std::floor(term.real);
  return whole ? checked_integer(term.real) : integer_argument(term);
}

ElementLayout type_argument(Term term) {
  const auto type = term.type == Term::Type::Text ? parse_element_layout(*term.text) : std::nullopt;
  if (!type) fail_type("an element type such as 'f32'", term);
  return *type;
}

template <class Number>
Number number_in(Term text, Arena& arena) {
  std::string_view digits = *text.text;
  arena.spend(digits.size());
  Number number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) fail_type("a number", text);
  return number;
}

template <class Rounding>
Term rounded(Term term, Rounding rounding) {
  return int_term(term.is_integer() ? term.integer : checked_integer(rounding(real_argument(term))));
}

template <bool Largest>
Term call_extreme(Terms arguments, Arena& arena) {
  const Terms terms = arguments.size() == 1 ? list_argument(arguments[0], arena) : arguments;
  if (terms.empty()) throw Fault{Largest ? "max() of an empty list" : "min() of an empty list"};
  Term best = terms[0];
  for (const Term term : terms.subspan(1)) {
    const std::partial_ordering ordering = order(term, best, arena);
    if (Largest ? std::is_gt(ordering) : std::is_lt(ordering)) best = term;
  }
  return best;
}

Term call_abs(Terms arguments, Arena&) {
  return unary_operation(std::signbit(real_argument(arguments[0])) ? Op::Negate : Op::Positive, arguments[0]);
}

Term call_int(Terms arguments, Arena& arena) {
  if (arguments[0].type == Term::Type::Text) return int_term(number_in<std::int64_t>(arguments[0], arena));
  return rounded(arguments[0], [](double x) { return std::trunc(x); });
}

Term call_float(Terms arguments, Arena& arena) {
  const Term term = arguments[0];
  return float_term(term.type == Term::Type::Text ? number_in<double>(term, arena) : real_argument(term));
}

Term call_str(Terms arguments, Arena& arena) { return arena.text(python_text(arguments[0])); }
Term call_bool(Terms arguments, Arena&) { return bool_term(truth(arguments[0])); }

Term call_len(Terms arguments, Arena& arena) {
  if (arguments[0].type != Term::Type::Text) return int_term(std::ssize(list_argument(arguments[0], arena)));
  arena.spend(arguments[0].text->size());
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return int_term(std::ranges::count_if(*arguments[0].text, starts_character));
}

Term call_sum(Terms arguments, Arena& arena) {
  Term total = int_term(0);
  for (const Term term : list_argument(arguments[0], arena))
    total = binary_operation(Op::Add, total, term, arena);
  return total;
}

Term call_all(Terms arguments, Arena& arena) {
  return bool_term(std::ranges::all_of(list_argument(arguments[0], arena), truth));
}
Term call_any(Terms arguments, Arena& arena) {
  return bool_term(std::ranges::any_of(list_argument(arguments[0], arena), truth));
}

Term call_range(Terms arguments, Arena& arena) {
  const std::int64_t start = arguments.size() == 1 ? 0 : integer_argument(arguments[0]);
  const std::int64_t stop = integer_argument(arguments[arguments.size() == 1 ? 0 : 1]);
  const std::int64_t step = arguments.size() == 3 ? integer_argument(arguments[2]) : 1;
  if (step == 0) throw Fault{"range() with a step of zero"};
  std::vector<Term> items;
  for (std::int64_t value = start; step > 0 ? value < stop : value > stop;) {
    items.push_back(int_term(value));
    if (items.size() > max_list_length || __builtin_add_overflow(value, step, &value)) break;
  }
  return arena.list(std::move(items));
}

Term call_list(Terms arguments, Arena& arena) {
  list_argument(arguments[0], arena);
  return arguments[0];
}

Term call_pow(Terms arguments, Arena& arena) {
  return binary_operation(Op::Power, arguments[0], arguments[1], arena);
}

Term call_round(Terms arguments, Arena&) {
  if (arguments.size() == 1) return rounded(arguments[0], [](double x) { return std::nearbyint(x); });
  const std::int64_t places = integer_argument(arguments[1]);
  if (places < 0 || places > 30) fail_type("0 to 30 decimal places", arguments[1]);
  if (arguments[0].is_integer()) return int_term(arguments[0].integer);
  // The number is rounded by formatting it as text, because scaling by a power of ten would round twice.
  std::array<char, 400> digits{};
  double value = real_argument(arguments[0]);
  const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                     std::chars_format::fixed, static_cast<int>(places));
  std::from_chars(digits.data(), written.ptr, value);
  return float_term(value);
}

Term call_ceil(Terms arguments, Arena&) {
  return rounded(arguments[0], [](double x) { return std::ceil(x); });
}
Term call_floor(Terms arguments, Arena&) {
  return rounded(arguments[0], [](double x) { return std::floor(x); });
}

Term call_log2(Terms arguments, Arena&) {
  if (real_argument(arguments[0]) <= 0) fail_type("a positive number for log2()", arguments[0]);
  return float_term(std::log2(arguments[0].as_real()));
}

Term call_sqrt(Terms arguments, Arena&) {
  if (real_argument(arguments[0]) < 0) fail_type("zero or more for sqrt()", arguments[0]);
  return float_term(std::sqrt(arguments[0].as_real()));
}

Term call_ceil_div(Terms arguments, Arena&) {
  const std::int64_t a = whole_argument(arguments[0]);
  const std::int64_t b = whole_argument(arguments[1]);
  return int_term(floor_divide(a, b) + (floor_modulo(a, b) != 0 ? 1 : 0));
}

Term call_round_up(Terms arguments, Arena& arena) {
  return int_term(checked_multiply(call_ceil_div(arguments, arena).integer, whole_argument(arguments[1])));
}

Term call_gcd(Terms arguments, Arena&) {
  std::int64_t a = integer_argument(arguments[0]);
  std::int64_t b = integer_argument(arguments[1]);
  while (b != 0) {
    a = floor_modulo(a, b);
    std::swap(a, b);
  }
  return int_term(a < 0 ? checked_subtract(0, a) : a);
}

Term call_sizeof(Terms arguments, Arena&) {
  const ElementLayout layout = type_argument(arguments[0]);
  return int_term(static_cast<std::int64_t>(size_of(layout.type)) * layout.components);
}
Term call_ctype(Terms arguments, Arena& arena) {
  const ElementLayout layout = type_argument(arguments[0]);
  if (layout.components == 1) return arena.text(std::string{c_name_of(layout.type)});
  // A complex type becomes CUDA's pair of floats, and a vector type has its name in CUDA already.
  const std::string& name = *arguments[0].text;
  const bool is_complex = is_float(layout.type) && name.starts_with('c');
  return arena.text(is_complex ? std::string{c_name_of(layout.type)} + '2' : name);
}

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

constexpr auto function_table = std::to_array<BuiltinFunction>({
    {"abs", 1, 1, call_abs},
    {"all", 1, 1, call_all},
    {"any", 1, 1, call_any},
    {"bool", 1, 1, call_bool},
    {"ceil", 1, 1, call_ceil},
    {"ceil_div", 2, 2, call_ceil_div},
    {"ctype", 1, 1, call_ctype},
    {"float", 1, 1, call_float},
    {"floor", 1, 1, call_floor},
    {"gcd", 2, 2, call_gcd},
    {"int", 1, 1, call_int},
    {"len", 1, 1, call_len},
    {"list", 1, 1, call_list},
    {"log2", 1, 1, call_log2},
    {"max", 1, any_number, call_extreme<true>},
    {"min", 1, any_number, call_extreme<false>},
    {"pow", 2, 2, call_pow},
    {"range", 1, 3, call_range},
    {"round", 1, 2, call_round},
    {"round_up", 2, 2, call_round_up},
    {"sizeof", 1, 1, call_sizeof},
    {"sqrt", 1, 1, call_sqrt},
    {"str", 1, 1, call_str},
    {"sum", 1, 1, call_sum},
});

}  // namespace

std::span<const BuiltinFunction> functions() { return function_table; }

}  // namespace warptune::expr
