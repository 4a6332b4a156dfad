#include "db/spec/format/source_scan.hpp"

#include <algorithm>

namespace warptune {
namespace {

bool starts_number(char c) { return c >= '0' && c <= '9'; }

bool continues_word(char c) {
  return starts_number(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// Returns the length up to and including the first `end` at or after `from`, or the whole length if there is
/// none.
std::size_t length_through(std::string_view rest, std::string_view end, std::size_t from) {
  const std::size_t found = rest.find(end, from);
  return found == std::string_view::npos ? rest.size() : found + end.size();
}

/// Returns the length up to `closing` or the end of the line. A backslash escapes the character after it.
std::size_t length_in_line(std::string_view rest, char closing) {
  std::size_t length = 1;
  while (length < rest.size() && rest[length] != closing && rest[length] != '\n')
    length += rest[length] == '\\' ? 2 : 1;
  return std::min(length, rest.size());
}

/// Returns the length of the comment or the white space, other than a newline, that `rest` starts with.
std::size_t blank_length(std::string_view rest) {
  if (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r' || rest[0] == '\f' || rest[0] == '\v') return 1;
  if (rest.starts_with("\\\n")) return 2;
  if (rest.starts_with("//")) return length_in_line(rest, '\n');
  return rest.starts_with("/*") ? length_through(rest, "*/", 2) : 0;
}

std::size_t word_length(std::string_view rest) {
  const bool number = starts_number(rest[0]);
  std::size_t length = 1;
  while (length < rest.size() &&
         (continues_word(rest[length]) || (number && (rest[length] == '.' || rest[length] == '\''))))
    ++length;
  return length;
}

std::size_t token_length(std::string_view rest, bool header_name) {
  if (rest.starts_with("R\"")) {
    const std::size_t opening = rest.substr(0, 19).find('(');
    if (opening != std::string_view::npos)
      return length_through(rest, ")" + std::string{rest.substr(2, opening - 2)} + '"', opening);
  }
  if (continues_word(rest[0])) return word_length(rest);
  if (rest[0] == '"' || rest[0] == '\'' || (header_name && rest[0] == '<')) {
    const std::size_t length = length_in_line(rest, rest[0] == '<' ? '>' : rest[0]);
    return length < rest.size() && rest[length] != '\n' ? length + 1 : length;
  }
  return rest.starts_with("::") ? 2 : 1;
}

}  // namespace

bool SourceToken::is_identifier() const {
  return !starts_number(text[0]) && std::ranges::all_of(text, continues_word);
}

void add_template_parameters(const std::vector<SourceToken>& code, std::set<std::string>& names) {
  int depth = 0;
  for (std::size_t i = 1; i + 1 < code.size(); ++i) {
    const std::string_view before = code[i - 1].text;
    const std::string_view text = code[i].text;
    const std::string_view after = code[i + 1].text;
    if (text == "<" && (depth > 0 || before == "template")) ++depth;
    if (text == ">" && depth > 0) --depth;
    if (text == "{" || text == ";") depth = 0;
    const bool declared = (after == "," || after == ">" || after == "=") && code[i - 1].is_identifier();
    if (depth == 1 && declared && code[i].is_identifier()) names.emplace(text);
  }
}

ScannedSource scan_source(std::string_view source) {
  ScannedSource scanned;
  Directive* directive = nullptr;
  bool line_start = true;
  int line = 1, depth = 0;
  while (!source.empty()) {
    std::size_t length = blank_length(source);
    if (source[0] == '\n') {
      length = 1;
      directive = nullptr;
      line_start = true;
    } else if (length == 0) {
      length = token_length(source, directive != nullptr && directive->name == "include");
      const SourceToken token{source.substr(0, length), line};
      if (line_start && token.text == "#") {
        directive = &scanned.directives.emplace_back(Directive{.line = line, .depth = depth});
      } else if (directive == nullptr) {
        scanned.code.push_back(token);
      } else if (directive->name.empty()) {
        directive->name = token.text;
        if (token.text.starts_with("if")) ++depth;
        if (token.text == "endif" && depth > 0) --depth;
      } else {
        directive->operands.push_back(token);
      }
      line_start = false;
    }
    line += static_cast<int>(std::ranges::count(source.substr(0, length), '\n'));
    source.remove_prefix(length);
  }
  return scanned;
}

}  // namespace warptune
