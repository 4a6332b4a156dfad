#include "db/spec/starter/declarations.hpp"

#include <algorithm>
#include <utility>

#include "db/base/transformed.hpp"
#include "db/spec/format/spec_keys.hpp"

namespace warptune {
namespace {

constexpr auto qualifiers =
    spec_keys::words("volatile", "__restrict__", "__restrict", "restrict", "__grid_constant__", "struct",
                     "static", "extern", "inline", "constexpr", "typedef", "using", "__constant__",
                     "__device__", "std", "cuda", "::", "&", "mutable", "enum");
constexpr auto attribute_words = spec_keys::words("__launch_bounds__", "__cluster_dims__", "__maxnreg__",
                                                  "__attribute__", "__align__", "alignas");
constexpr auto integer_words = spec_keys::words("char", "short", "int", "long");

bool is_among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Joins the words of a type. The different spellings of an integer type in C all give the same name.
std::string type_name(std::vector<std::string_view> words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (has("short") || has("long")) std::erase(words, "int");
  if (has("signed") && words.size() == 1) return "int";
  std::erase(words, "signed");
  std::string name;
  for (const std::string_view word : words) name.append(name.empty() ? "" : " ").append(word);
  return name;
}

/// Adds the members of one statement, such as `float *a, *b`.
void add_members(Tokens statement, std::vector<Declaration>& members) {
  constexpr auto other_statements = spec_keys::words("static", "using", "typedef", "friend", "template");
  if (statement.empty() || is_among(statement[0].text, other_statements)) return;
  const std::size_t parenthesis = position_of(statement, "(");
  if (parenthesis < position_of(statement, "=") && !is_attribute(statement[0].text)) return;
  const std::vector<Tokens> declarators = split_at_commas(statement);
  const Declaration first = read_declaration(declarators[0]);
  if (first.name.empty()) return;
  members.push_back(first);
  for (const Tokens declarator : std::span(declarators).subspan(1)) {
    Declaration& member = members.emplace_back(read_declaration(declarator));
    member.name = std::exchange(member.type, first.type);
    member.is_const = first.is_const;
  }
}

}  // namespace

bool is_qualifier(std::string_view word) { return is_among(word, qualifiers); }
bool is_attribute(std::string_view word) { return is_among(word, attribute_words); }

std::size_t position_of(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &SourceToken::text) - tokens.begin();
}

Tokens bracketed(Tokens tokens, std::size_t opening) {
  const std::string_view open = tokens[opening].text;
  const std::string_view close = open == "(" ? ")" : open == "[" ? "]" : open == "<" ? ">" : "}";
  std::size_t end = opening + 1;
  for (int depth = 1; end < tokens.size(); ++end) {
    depth += tokens[end].text == open ? 1 : tokens[end].text == close ? -1 : 0;
    if (depth == 0) break;
  }
  return tokens.subspan(opening + 1, end - opening - 1);
}

std::string spelled(Tokens tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool apart =
        i > 0 && tokens[i - 1].text.data() + tokens[i - 1].text.size() != tokens[i].text.data();
    text.append(apart ? " " : "").append(tokens[i].text);
  }
  return text;
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  std::size_t start = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    if (text == "(" || text == "[" || text == "<" || text == "{") i += bracketed(tokens, i).size() + 1;
    if (text != ",") continue;
    parts.push_back(tokens.subspan(start, i - start));
    start = i + 1;
  }
  parts.push_back(tokens.subspan(start));
  return parts;
}

Declaration read_declaration(Tokens tokens) {
  Declaration declaration;
  const std::size_t equals = position_of(tokens, "=");
  if (equals < tokens.size()) declaration.initializer = spelled(tokens.subspan(equals + 1));
  std::vector<std::string_view> words;
  for (std::size_t i = 0; i < equals; ++i) {
    const std::string_view text = tokens[i].text;
    if (text == "[") {
      const Tokens extent = bracketed(tokens, i);
      declaration.extents.push_back(spelled(extent));
      i += extent.size() + 1;
    } else if (is_attribute(text) && i + 1 < equals) {
      i += bracketed(tokens, i + 1).size() + 2;
    } else if (text == "*") {
      declaration.is_pointer = true;
    } else if (text == "const") {
      declaration.is_const |= !declaration.is_pointer;
    } else if (tokens[i].is_identifier() && !is_qualifier(text)) {
      words.push_back(text);
    }
  }
  if (!words.empty() && !is_among(words.back(), integer_words) &&
      (words.size() > 1 || tokens[0].text == "using")) {
    declaration.name = words.back();
    words.pop_back();
  }
  declaration.type = type_name(std::move(words));
  return declaration;
}

std::vector<Declaration> read_parameters(Tokens tokens) {
  if (tokens.empty() || spelled(tokens) == "void") return {};
  std::vector<Declaration> parameters = transformed(split_at_commas(tokens), read_declaration);
  // A parameter that is written as an array is a pointer.
  for (Declaration& each : parameters) each.is_pointer |= !std::exchange(each.extents, {}).empty();
  return parameters;
}

std::vector<Declaration> read_members(Tokens body) {
  std::vector<Declaration> members;
  std::size_t start = 0;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const std::string_view text = body[i].text;
    if (text != ";" && text != "{" && text != ":") continue;
    const Tokens statement = body.subspan(start, i - start);
    // Braces hold a member's initializer, a method's body or a nested type.
    const bool is_type = !statement.empty() && is_qualifier(statement[0].text) && statement.size() <= 2;
    if (text != ":" && !is_type) add_members(statement, members);
    if (text == "{") i += bracketed(body, i).size() + 1;
    start = i + 1;
  }
  return members;
}

}  // namespace warptune
