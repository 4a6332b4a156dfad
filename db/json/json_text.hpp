#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warptune {

/// A JSON value, held as its text: a page's data is written once and never looked into, and its size in
/// bytes is what decides how much fits.
class JsonText {
 public:
  using Field = std::pair<std::string_view, JsonText>;

  JsonText() = default;  ///< null
  JsonText(bool flag) : text_(flag ? "true" : "false") {}
  JsonText(std::integral auto number) : text_(std::to_string(number)) {}
  JsonText(double number);          ///< To seven digits; null unless it is finite.
  JsonText(std::string_view text);  ///< Invalid UTF-8 is replaced.
  JsonText(const std::string& text) : JsonText(std::string_view(text)) {}
  JsonText(const char* text) : JsonText(std::string_view(text)) {}
  template <class T>
  JsonText(const std::optional<T>& value) : JsonText(value ? JsonText(*value) : JsonText()) {}

  /// Names must need no escaping.
  static JsonText object(std::initializer_list<Field> fields);

  /// An array of what `convert` makes of each item.
  template <class Range, class Convert>
  static JsonText array(const Range& items, Convert convert) {
    JsonText list;
    list.text_ = "[";
    for (const auto& item : items) {
      if (list.text_.size() > 1) list.text_ += ',';
      list.text_ += JsonText(convert(item)).text_;
    }
    list.text_ += ']';
    return list;
  }

  template <class Range>
  static JsonText array(const Range& items) {
    return array(items, [](const auto& item) { return JsonText(item); });
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace warptune
