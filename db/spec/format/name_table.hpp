#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "db/spec/format/field.hpp"

namespace warptune {

/// Selects the names that an expression may use.
enum class AllowedNames {
  All,
  Problem,         ///< Only names that have the same value for every candidate.
  ProblemAndIndex  ///< Those names, and `i` for an element's index.
};

/// Holds the names that a spec has declared so far, starting with those of the GPU's properties. It reads
/// expressions and checks them against those names. Each method throws InputError for a mistake in the spec.
class NameTable {
 public:
  NameTable();

  /// Adds a name. `varies` says whether its value differs between candidates.
  void declare(const Field& where, const std::string& name, bool varies);

  bool has(const std::string& name) const { return std::ranges::count(names_, name) != 0; }
  bool varies(const Expression& expression) const;
  void check(const Expression& expression, AllowedNames allowed) const;

  Expression read(const Field& field, AllowedNames allowed = AllowedNames::All) const;
  TextTemplate read_template(const Field& field, AllowedNames allowed = AllowedNames::All) const;

  /// If the expression uses no names, it is also checked to give an integer of at least `at_least`.
  Expression read_integer(const Field& field, std::int64_t at_least,
                          AllowedNames allowed = AllowedNames::All) const;

  /// If the expression uses no names, it is also checked to give a number.
  Expression read_number(const Field& field, AllowedNames allowed) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> varying_;
};

/// Throws InputError if the expression uses no names and does not give an integer of at least `at_least`.
void check_constant_integer(const Expression& expression, std::int64_t at_least);

}  // namespace warptune
