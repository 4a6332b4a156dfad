#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warptune {

/// Appends `text` to `json` as a JSON string. Fingerprints and configuration keys depend on the exact bytes:
/// quotes and backslashes get a backslash, control characters become \u00XX, and all other bytes are copied.
void append_json_string(std::string& json, std::string_view text);

/// A JSON value, held as its compact text, with an object's members in the order given. Invalid UTF-8 is
/// kept, so a caller that hands the text to another program passes it through replace_invalid_utf8.
class JsonText {
 public:
  using Member = std::pair<std::string_view, JsonText>;

  /// Makes null.
  JsonText() = default;
  JsonText(bool flag) : text_(flag ? "true" : "false") {}
  JsonText(std::integral auto number) : text_(std::to_string(number)) {}
  /// Rounds to seven digits, for display, and makes null of a number that is not finite. A number that must
  /// be read back exactly goes through `raw`.
  JsonText(double number);
  JsonText(std::string_view text) : text_() { append_json_string(text_, text); }
  JsonText(const std::string& text) : JsonText(std::string_view(text)) {}
  JsonText(const char* text) : JsonText(std::string_view(text)) {}
  template <class T>
  JsonText(const std::optional<T>& value) : JsonText(value ? JsonText(*value) : JsonText()) {}

  /// Wraps text that is JSON already.
  static JsonText raw(std::string json);
  /// Returns a placeholder that `object` and `array` leave out, along with its key.
  static JsonText omitted() { return raw(""); }

  /// Returns an object with the key and value that `convert` returns for each item.
  template <class Range, class Convert>
  static JsonText object(const Range& items, Convert convert) {
    JsonText json = raw("{");
    for (const auto& item : items) {
      const auto& [key, value] = convert(item);
      json.append(key, value);
    }
    json.text_ += '}';
    return json;
  }
  static JsonText object(std::initializer_list<Member> members) { return object(members, std::identity{}); }

  /// Returns an array of what `convert` returns for each item.
  template <class Range, class Convert = std::identity>
  static JsonText array(const Range& items, Convert convert = {}) {
    JsonText json = raw("[");
    for (const auto& item : items) json.append(std::nullopt, JsonText(std::invoke(convert, item)));
    json.text_ += ']';
    return json;
  }

  const std::string& text() const { return text_; }

 private:
  /// Adds a member to an object, or an element to an array, that is not closed yet.
  void append(std::optional<std::string_view> key, const JsonText& value);

  std::string text_ = "null";
};

}  // namespace warptune
