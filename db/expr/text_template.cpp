#include <fmt/core.h>

#include <algorithm>

#include "db/base/error.hpp"
#include "db/expr/expression.hpp"

namespace warptune {
namespace {

[[noreturn]] void refuse_brace(char brace, std::string_view text, std::string_view place) {
  throw InputError(fmt::format("{0}{1}an unmatched '{2}' in \"{3}\"; write '{2}{2}' for a plain brace", place,
                               place.empty() ? "" : ": ", brace, text.substr(0, 200)));
}

/// Finds the brace that ends the expression that starts at `position`. Braces in string literals are skipped.
std::size_t closing_brace(std::string_view text, std::size_t position) {
  char quote = 0;
  for (; position < text.size(); ++position) {
    const char c = text[position];
    if (quote == 0) {
      if (c == '}') return position;
      if (c == '\'' || c == '"') quote = c;
    } else if (c == '\\') {
      ++position;
    } else if (c == quote) {
      quote = 0;
    }
  }
  return std::string_view::npos;
}

}  // namespace

TextTemplate::TextTemplate(std::string_view text, std::string_view place) : text_(text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c != '{' && c != '}') {
      plain += c;
    } else if (i + 1 < text.size() && text[i + 1] == c) {
      plain += text[i++];
    } else if (c == '}') {
      refuse_brace(c, text, place);
    } else {
      if (!plain.empty()) parts_.emplace_back(std::exchange(plain, {}));
      const std::size_t end = closing_brace(text, i + 1);
      if (end == std::string_view::npos) refuse_brace(c, text, place);
      parts_.emplace_back(Expression{text.substr(i + 1, end - i - 1), {}, place});
      i = end;
    }
  }
  if (!plain.empty()) parts_.emplace_back(std::move(plain));
}

std::vector<std::string> TextTemplate::names() const {
  std::vector<std::string> names;
  for (const auto& part : parts_) {
    const auto* expression = std::get_if<Expression>(&part);
    if (expression == nullptr) continue;
    for (const std::string& name : expression->names()) {
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }
  return names;
}

std::string TextTemplate::expand(const Bindings& scope) const {
  std::string text;
  for (const auto& part : parts_) {
    const auto* expression = std::get_if<Expression>(&part);
    text += expression ? to_text(expression->evaluate(scope)) : std::get<std::string>(part);
  }
  return text;
}

}  // namespace warptune
