#pragma once

// Private to expression*.cpp.

#include <string_view>
#include <vector>

#include "db/expr/tree.hpp"

namespace warptune::expr {

struct Token {
  enum class Kind { Literal, Name, Symbol, End };  ///< Keywords are symbols.
  Kind kind = Kind::End;
  std::string_view spelling;
  Term literal;
};

/// The tokens of `text`, which they point into, and then End. Throws Fault.
std::vector<Token> tokenize(std::string_view text, Arena& literals);

}  // namespace warptune::expr
