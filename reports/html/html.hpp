#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace warptune::reports {

/// A piece of HTML. Converting a string to Html escapes it, so only `trusted` can turn text into markup.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html trusted(std::string markup);
  /// Escapes JSON for use inside a script element, so that nothing in it can end the element.
  static Html script_data(std::string_view json);

  Html& operator+=(const Html& more);
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

struct Placeholder {
  std::string_view name;
  Html content;
};

/// Returns a file of reports/web with each {{name}} replaced. Inserted content is not searched for more
/// names.
Html fill_template(std::string_view file, std::initializer_list<Placeholder> placeholders);

/// Returns the text of a file of reports/web, or of "chart.js", which is empty in a build without Chart.js.
std::string_view web_file(std::string_view name);

}  // namespace warptune::reports
