#pragma once

#include "db/spec/job.hpp"

// Judges whether what a spec passes suits the type that a kernel declares. docs/specs.md has the rules as a
// table.

namespace warptune {

enum class TypeFit { Fits, Doubtful, Wrong };

/// A kernel argument's C++ type, reduced to what the rules ask about.
struct DeclaredType {
  bool pointer = false;
  /// The type of the value, or of what the pointer points to. It is empty for void, structs and enums.
  std::optional<ElementLayout> layout;
};

/// Reads a type as the compiler names it, such as "float const*".
DeclaredType declared_type(std::string_view type);

TypeFit scalar_fit(const ScalarOperand& scalar, const DeclaredType& declared);
TypeFit array_fit(const Buffer& array, const DeclaredType& declared);

}  // namespace warptune
