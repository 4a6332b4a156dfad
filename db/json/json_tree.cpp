#include "db/json/json_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warptune {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, std::string_view file)
      : text_(text), file_(file), json_({.text = text, .describe = [this](const JsonPlace& place) {
                                           return describe_syntax_error(place);
                                         }}) {}

  JsonNode read_root() {
    json_.peek();
    JsonNode root = node_at(json_.place());
    read_value(root);
    json_.finish();
    return root;
  }

 private:
  /// Returns an empty node at `place`. Counting resumes from the previous call, so the text is scanned once.
  JsonNode node_at(const JsonPlace& place) {
    for (; counted_ < place.offset; ++counted_) {
      if ((text_[counted_] & 0xC0) != 0x80) column_ = text_[counted_] == '\n' ? 1 : column_ + 1;
    }
    return {.line = static_cast<int>(place.line), .column = column_};
  }

  std::string describe_syntax_error(const JsonPlace& place) {
    const JsonNode here = node_at(place);
    return fmt::format("{0}:{1}:{2}: not valid JSON at line {1}, column {2}", file_, here.line, here.column);
  }

  void read_value(JsonNode& node) {
    node.kind = json_.peek();
    if (node.kind == JsonKind::Object) {
      for (json_.enter_object(JsonReader::Keys::Unchecked); json_.next_key();) read_value(add_member(node));
    } else if (node.kind == JsonKind::Array) {
      for (json_.enter_array(); json_.next_element();)
        read_value(node.children.emplace_back(node_at(json_.place())));
    } else {
      node.text = node.kind == JsonKind::String ? json_.text() : std::string(json_.literal());
    }
  }

  JsonNode& add_member(JsonNode& object) {
    JsonNode member = node_at(json_.place());
    member.key = json_.key();
    const auto refuse = [&](std::string_view reason) {
      throw InputError(fmt::format("{}:{}:{}: {}", file_, member.line, member.column, reason));
    };
    if (object.children.size() == max_json_keys)
      refuse(fmt::format("more than {} keys in one object", max_json_keys));
    const auto first = std::ranges::find(object.children, member.key, &JsonNode::key);
    if (first != object.children.end())
      refuse(fmt::format("duplicate key '{}', first given on line {}", member.key, first->line));
    return object.children.emplace_back(std::move(member));
  }

  std::string_view text_, file_;
  JsonReader json_;
  std::size_t counted_ = 0;
  int column_ = 1;
};

}  // namespace

JsonNode parse_json(std::string_view text, std::string_view file) {
  return TreeBuilder(text, file).read_root();
}

}  // namespace warptune
