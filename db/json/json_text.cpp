#include "db/json/json_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warptune {

void append_json_string(std::string& json, std::string_view text) {
  const auto needs_escape = [](unsigned char c) { return c == '"' || c == '\\' || c < 0x20; };
  json += '"';
  for (;;) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    json += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    json += c < 0x20 ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string{'\\', c};
    text.remove_prefix(plain + 1);
  }
  json += '"';
}

JsonText::JsonText(double number) {
  if (std::isfinite(number)) text_ = fmt::format("{:.7g}", number);
}

JsonText JsonText::raw(std::string json) {
  JsonText value;
  value.text_ = std::move(json);
  return value;
}

void JsonText::append(std::optional<std::string_view> key, const JsonText& value) {
  if (value.text_.empty()) return;
  if (text_.size() > 1) text_ += ',';
  if (key) {
    append_json_string(text_, *key);
    text_ += ':';
  }
  text_ += value.text_;
}

}  // namespace warptune
