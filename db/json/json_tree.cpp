#include "db/json/json_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "db/base/error.hpp"

namespace warptune {
namespace {

void append_utf8(std::string& text, unsigned code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned marker = more == 0 ? 0 : 0xFF80U >> more;
  text += static_cast<char>(marker | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

bool is_json_number(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  double number = 0;
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) != 0 &&
         std::from_chars(word.data(), word.data() + word.size(), number).ptr == word.data() + word.size();
}

class JsonParser {
 public:
  JsonParser(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  JsonNode whole() {
    JsonNode root;
    skip_blanks();
    mark(root);
    read_value(root, 1);
    skip_blanks();
    if (at_ < text_.size()) unexpected("the end of the file");
    return root;
  }

 private:
  /// Gives `node` the current place. Counting goes on from the last call, so all of it is one pass.
  void mark(JsonNode& node) {
    for (; counted_ < at_; ++counted_) {
      if (text_[counted_] == '\n') {
        ++line_;
        column_ = 1;
      } else if ((text_[counted_] & 0xC0) != 0x80) {
        ++column_;
      }
    }
    node.line = line_;
    node.column = column_;
  }

  [[noreturn]] void fail_at(const JsonNode& node, std::string_view why) const {
    throw InputError(fmt::format("{}:{}:{}: {}", file_, node.line, node.column, why));
  }

  [[noreturn]] void fail(std::string_view why) {
    JsonNode here;
    mark(here);
    fail_at(here, fmt::format("not valid JSON at line {}, column {}: {}", here.line, here.column, why));
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    if (at_ == text_.size()) fail(fmt::format("expected {} but the file ends", wanted));
    fail(fmt::format("expected {} but found '{}'", wanted,
                     word().empty() ? text_.substr(at_, 1) : word().substr(0, 40)));
  }

  bool sees(std::string_view start) const { return text_.substr(at_).starts_with(start); }

  bool accept(char c) {
    skip_blanks();
    if (at_ == text_.size() || text_[at_] != c) return false;
    ++at_;
    return true;
  }

  std::string_view word() const {
    const std::string_view rest = text_.substr(at_);
    return rest.substr(0, rest.find_first_of(" \t\r\n,:[]{}\"/"));
  }

  void skip_blanks() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
        ++at_;
      } else if (c == '/' && sees("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (c == '/' && sees("/*")) {
        const std::size_t end = text_.find("*/", at_ + 2);
        if (end == std::string_view::npos) fail("this comment is not closed");
        at_ = end + 2;
      } else {
        return;
      }
    }
  }

  void read_value(JsonNode& node, int depth) {
    if (depth > max_json_depth) fail(fmt::format("more than {} levels of nesting", max_json_depth));
    if (accept('{')) {
      node.kind = JsonKind::Object;
      read_children(node, '}', depth);
    } else if (accept('[')) {
      node.kind = JsonKind::Array;
      read_children(node, ']', depth);
    } else if (sees("\"")) {
      node.kind = JsonKind::String;
      node.text = read_string();
    } else {
      read_word(node);
    }
  }

  void read_word(JsonNode& node) {
    node.text = word();
    if (node.text == "true" || node.text == "false") {
      node.kind = JsonKind::Boolean;
    } else if (is_json_number(node.text)) {
      node.kind = JsonKind::Number;
    } else if (node.text != "null") {
      unexpected("a value (text goes in double quotes)");
    }
    at_ += node.text.size();
  }

  void read_children(JsonNode& node, char closing, int depth) {
    while (!accept(closing)) {
      JsonNode child;
      mark(child);
      if (node.kind == JsonKind::Object) read_key(node, child);
      read_value(child, depth + 1);
      node.children.push_back(std::move(child));
      if (accept(closing)) return;
      if (!accept(',')) unexpected(fmt::format("',' or '{}'", closing));
    }
  }

  void read_key(const JsonNode& object, JsonNode& child) {
    if (!sees("\"")) unexpected("a key in double quotes");
    child.key = read_string();
    if (object.children.size() == max_json_keys)
      fail_at(child, fmt::format("more than {} keys in one object", max_json_keys));
    const auto first = std::ranges::find(object.children, child.key, &JsonNode::key);
    if (first != object.children.end()) {
      fail_at(child, fmt::format("duplicate key '{}', first given on line {}", child.key, first->line));
    }
    if (!accept(':')) unexpected("':'");
  }

  std::string read_string() {
    std::string text;
    for (std::size_t start = ++at_;; ++at_) {
      if (at_ == text_.size() || text_[at_] == '\n') fail("a string lacks its closing quote");
      if (text_[at_] != '"' && text_[at_] != '\\') continue;
      text += text_.substr(start, at_ - start);
      if (text_[at_] == '"') break;
      read_escape(text);
      start = at_ + 1;
    }
    ++at_;
    return text;
  }

  /// From the backslash to the escape's last character.
  void read_escape(std::string& text) {
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    if (sees("\\u")) return append_utf8(text, read_code_point());
    const std::size_t which = at_ + 1 < text_.size() ? letters.find(text_[at_ + 1]) : std::string_view::npos;
    if (which == std::string_view::npos)
      fail(R"(an unknown escape; write \\ for a backslash, or / in a path)");
    text += meanings[which];
    ++at_;
  }

  unsigned read_code_unit() {
    const std::string_view digits = sees("\\u") ? text_.substr(at_ + 2, 4) : "";
    unsigned unit = 0;
    const char* const end = digits.data() + digits.size();
    if (digits.size() != 4 || std::from_chars(digits.data(), end, unit, 16).ptr != end)
      fail(R"(a broken \u escape)");
    at_ += 5;
    return unit;
  }

  unsigned read_code_point() {
    const unsigned high = read_code_unit();
    if (high >> 11 != 0xD800 >> 11) return high;
    ++at_;
    const unsigned low = read_code_unit();
    if (high >= 0xDC00 || low >> 10 != 0xDC00 >> 10) fail(R"(a broken \u escape)");
    return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
  }

  std::string_view text_, file_;
  std::size_t at_ = 0, counted_ = 0;
  int line_ = 1, column_ = 1;
};

}  // namespace

JsonNode parse_json(std::string_view text, std::string_view file) { return JsonParser{text, file}.whole(); }

}  // namespace warptune
