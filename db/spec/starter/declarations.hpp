#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/element_type.hpp"
#include "db/spec/format/source_scan.hpp"

namespace warptune {

/// A parameter of a function or a template, a member of a struct, or a variable.
struct Declaration {
  std::string name;  ///< Is empty for an unnamed parameter.
  /// The type without qualifiers, std:: or asterisks, such as "unsigned int" or "typename".
  std::string type;
  bool is_pointer = false;
  bool is_const = false;             ///< Is true if a pointer points to const.
  std::vector<std::string> extents;  ///< The text inside each pair of square brackets.
  std::string initializer;

  // The rest describes the value, or what the pointer points to. `resolved` (source_outline.hpp) sets it from
  // the text, and the compiler may then correct it.
  enum class Kind { Numbers, Struct, Texture, TensorMap, Unknown };
  Kind kind = Kind::Unknown;
  ElementLayout layout;              ///< For Numbers. A member that is a C array has all its elements here.
  std::vector<Declaration> members;  ///< For a Struct.
  std::int64_t bytes = 0;            ///< For an Unknown type, if the compiler has told it.
  std::int64_t offset = 0;  ///< For a member, its place in the outermost struct, if the compiler has told it.
  std::optional<std::string>
      seen;  ///< The bytes that a real launch passed, from this value to the argument's end.
};

using Tokens = std::span<const SourceToken>;

/// Returns the position of the first such token, or the number of tokens.
std::size_t position_of(Tokens tokens, std::string_view text);

/// Returns the tokens between the bracket at `opening` and its closing bracket, or the end if there is none.
Tokens bracketed(Tokens tokens, std::size_t opening);

/// Splits at the commas that are outside brackets.
std::vector<Tokens> split_at_commas(Tokens tokens);

std::string spelled(Tokens tokens);

/// Returns whether the word qualifies a declaration, as `static` does.
bool is_qualifier(std::string_view word);
/// Returns whether the word is followed by arguments that are no parameters, as __launch_bounds__ is.
bool is_attribute(std::string_view word);

Declaration read_declaration(Tokens tokens);
std::vector<Declaration> read_parameters(Tokens tokens);
/// Reads the data members from the body of a struct.
std::vector<Declaration> read_members(Tokens body);

}  // namespace warptune
