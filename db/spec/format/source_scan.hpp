#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

// This scanner reads enough CUDA C++ to find includes, macros and signatures. It never fails, and leaves
// syntax errors to the compiler.

struct SourceToken {
  std::string_view text;  ///< Points into the source. A string, a number or `::` is one token.
  int line = 0;

  bool is_identifier() const;
};

/// A preprocessor line, such as `#define TILE 32`.
struct Directive {
  std::string_view name;              ///< For example, "define".
  std::vector<SourceToken> operands;  ///< In an #include, <a/b.h> is one token.
  int line = 0;
  int depth = 0;  ///< How many conditionals are open before it.
};

/// A source without its comments.
struct ScannedSource {
  std::vector<SourceToken> code;
  std::vector<Directive> directives;
};

ScannedSource scan_source(std::string_view source);

/// Adds the names that the code declares as template parameters.
void add_template_parameters(const std::vector<SourceToken>& code, std::set<std::string>& names);

}  // namespace warptune
