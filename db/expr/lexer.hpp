#pragma once

// Splits an expression into tokens. Only this folder includes this header.

#include <string_view>
#include <vector>

#include "db/expr/tree.hpp"

namespace warptune::expr {

struct Token {
  enum class Kind { Literal, Name, Symbol, End };  ///< A keyword counts as a Symbol.
  Kind kind = Kind::End;
  std::string_view spelling;
  Term literal;
};

/// Returns the tokens of `text`, followed by an End token. The tokens point into `text`. Throws Fault.
std::vector<Token> tokenize(std::string_view text, Arena& literals);

}  // namespace warptune::expr
