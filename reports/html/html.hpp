#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace warptune::reports {

/// Markup. Any string turns into it by being escaped, so that text can become markup only through `trusted`.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html trusted(std::string markup);
  /// JSON for the inside of a script element, with nothing in it that could end the element.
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

/// A file of reports/web with each {{name}} replaced. What is put in is not searched for further names.
Html fill_template(std::string_view file, std::initializer_list<Placeholder> placeholders);

/// A file of reports/web, or "chart.js", which is empty in a build without Chart.js.
std::string_view web_file(std::string_view name);

}  // namespace warptune::reports
