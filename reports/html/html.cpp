#include "reports/html/html.hpp"

#include <algorithm>
#include <stdexcept>

#include "db/base/embedded_file.hpp"
#include "db/base/utf8.hpp"

namespace warptune {
std::span<const EmbeddedFile> report_files();
}

namespace warptune::reports {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

std::string_view escaped(std::string_view character) {
  switch (character.front()) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    case '\n':
    case '\t':
      return character;
    default:
      return static_cast<unsigned char>(character.front()) < ' ' ? replacement_character : character;
  }
}

}  // namespace

Html::Html(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    markup_ += length == 0 ? replacement_character : escaped(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

Html Html::trusted(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html Html::script_data(std::string_view json) {
  Html html;
  for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    html.markup_.append(json.substr(0, at)).append("\\u003c");
    json.remove_prefix(at + 1);
  }
  html.markup_ = replace_invalid_utf8(html.markup_.append(json), replacement_character);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html fill_template(std::string_view file, std::initializer_list<Placeholder> placeholders) {
  std::string_view rest = web_file(file);
  std::string markup;
  for (std::size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    const Placeholder* placeholder = std::find_if(placeholders.begin(), placeholders.end(),
                                                  [&](const Placeholder& one) { return one.name == name; });
    if (placeholder == placeholders.end())
      throw std::logic_error(std::string(file) + " has an unfilled slot: " + std::string(name));
    markup.append(rest.substr(0, open)).append(placeholder->content.markup());
    rest.remove_prefix(close + 2);
  }
  markup += rest;
  return Html::trusted(std::move(markup));
}

std::string_view web_file(std::string_view name) {
  for (const EmbeddedFile& file : report_files()) {
    if (file.name == name) return file.text;
  }
  throw std::logic_error("no embedded file " + std::string(name));
}

}  // namespace warptune::reports
