#include "db/expr/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace warptune {
namespace expr {
namespace {

using namespace std::string_view_literals;

constexpr std::array keywords{"and"sv, "or"sv, "not"sv, "if"sv, "else"sv, "for"sv, "in"sv};
constexpr std::array long_symbols{"**"sv, "//"sv, "<<"sv, ">>"sv, "<="sv, ">="sv, "=="sv, "!="sv};
constexpr std::string_view short_symbols = "+-*/%&|^~<>()[],";

// Pairs what a C programmer may type with the way to write it in Python.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> spellings_from_c{
    {{"&&", "and"}, {"||", "or"}, {"!", "not"}, {"=", "=="}, {"?", "a if condition else b"}}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

Token read_word(std::string_view rest) {
  const auto length = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
  const std::string_view word = rest.substr(0, length);
  if (word == "True" || word == "true") return {Token::Kind::Literal, word, bool_term(true)};
  if (word == "False" || word == "false") return {Token::Kind::Literal, word, bool_term(false)};
  const bool keyword = std::ranges::find(keywords, word) != keywords.end();
  return {keyword ? Token::Kind::Symbol : Token::Kind::Name, word};
}

int base_of(std::string_view number) {
  if (number.size() < 2 || number[0] != '0') return 10;
  const char letter = static_cast<char>(number[1] | 0x20);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

Token read_number(std::string_view rest) {
  const int base = base_of(rest);
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool exponent_sign = base == 10 && (c == '+' || c == '-') && (rest[length - 1] | 0x20) == 'e';
    if (!is_word_character(c) && c != '.' && !exponent_sign) break;
  }
  const std::string_view spelling = rest.substr(0, length);
  std::string digits{spelling.substr(base == 10 ? 0 : 2)};
  std::erase(digits, '_');
  const char* const end = digits.data() + digits.size();

  Term term;
  std::from_chars_result read{};
  if (base == 10 && digits.find_first_of(".eE") != std::string::npos) {
    double real = 0;
    read = std::from_chars(digits.data(), end, real);
    term = {.type = Term::Type::Float, .real = real};
  } else {
    read = std::from_chars(digits.data(), end, term.integer, base);
  }
  if (read.ec == std::errc::result_out_of_range)
    throw Fault{fmt::format("overflow of the number {}", spelling)};
  if (read.ec != std::errc{} || read.ptr != end) throw Fault{fmt::format("'{}' is not a number", spelling)};
  if (term.is_integer() && base == 10 && digits[0] == '0' && term.integer != 0) {
    throw Fault{fmt::format("the leading zero of {} could mean octal; remove it", spelling)};
  }
  return {Token::Kind::Literal, spelling, term};
}

char unescaped(char c) {
  if (c == 'n') return '\n';
  if (c == 't') return '\t';
  if (c == '\\' || c == '\'' || c == '"') return c;
  throw Fault{R"(a backslash in a string is not followed by n, t, \ or a quote)"};
}

Token read_string(std::string_view rest, Arena& literals) {
  std::string text;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == rest[0])
      return {Token::Kind::Literal, rest.substr(0, i + 1), literals.text(std::move(text))};
    if (rest[i] == '\\' && i + 1 < rest.size()) {
      text += unescaped(rest[++i]);
    } else {
      text += rest[i];
    }
  }
  throw Fault{"a string lacks its closing quote"};
}

Token read_symbol(std::string_view rest) {
  for (const std::string_view symbol : long_symbols) {
    if (rest.starts_with(symbol)) return {Token::Kind::Symbol, rest.substr(0, 2)};
  }
  for (const auto& [in_c, in_python] : spellings_from_c) {
    if (rest.starts_with(in_c)) throw Fault{fmt::format("unexpected '{}' (write '{}')", in_c, in_python)};
  }
  if (short_symbols.find(rest[0]) == std::string_view::npos)
    throw Fault{fmt::format("unexpected '{}'", rest[0])};
  return {Token::Kind::Symbol, rest.substr(0, 1)};
}

Token read_token(std::string_view rest, Arena& literals) {
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) return read_number(rest);
  if (is_word_character(rest[0])) return read_word(rest);
  if (rest[0] == '\'' || rest[0] == '"') return read_string(rest, literals);
  return read_symbol(rest);
}

}  // namespace

std::vector<Token> tokenize(std::string_view text, Arena& literals) {
  std::vector<Token> tokens;
  tokens.reserve(16);
  while (!text.empty()) {
    if (is_blank(text[0])) {
      text.remove_prefix(1);
    } else {
      tokens.push_back(read_token(text, literals));
      text.remove_prefix(tokens.back().spelling.size());
    }
  }
  tokens.push_back({Token::Kind::End, text});
  return tokens;
}

}  // namespace expr

bool is_expression_name(std::string_view word) {
  if (word.empty() || expr::is_digit(word[0])) return false;
  const expr::Token token = expr::read_word(word);
  return token.kind == expr::Token::Kind::Name && token.spelling == word;
}

}  // namespace warptune
