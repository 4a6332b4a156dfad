#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/element_type.hpp"

namespace warptune {

/// A parameter of a function or a template, or a variable.
struct Declaration {
  std::string name;  ///< Is empty for an unnamed parameter.
  /// The type without qualifiers, std:: or asterisks, such as "unsigned int" or "typename".
  std::string type;
  bool is_pointer = false;
  bool is_const = false;             ///< Is true if a pointer points to const.
  std::vector<std::string> extents;  ///< The text inside each pair of square brackets.
  std::string initializer;
};

struct KernelOutline {
  std::string name;  ///< The name, qualified with its namespaces.
  std::vector<Declaration> template_parameters, parameters;
  std::set<std::string> uses;  ///< The identifiers in its body, and members such as "blockIdx.y".
};

struct MacroOutline {
  std::string name;
  std::string replacement;
  bool overridable = false;       ///< Is true if it is defined under a test such as #ifndef NAME.
  bool for_kernel_tuner = false;  ///< Is true if that test is of the macro kernel_tuner instead.
};

/// What `warptune init` needs to know about a source. The source is scanned but not compiled, so the outline
/// can be wrong.
struct SourceOutline {
  std::vector<KernelOutline> kernels;            ///< The kernels that are defined, not just declared.
  std::vector<MacroOutline> macros;              ///< The macros without arguments, each listed once.
  std::vector<Declaration> constants;            ///< The __constant__ variables, with qualified names.
  std::map<std::string, std::string> aliases;    ///< The type names that typedef and using declare.
  std::map<std::string, std::string> variables;  ///< The initializers of variables outside functions.
  /// The identifiers that are used but never defined, declared or assigned. They include CUDA's built-in
  /// ones.
  std::vector<std::string> undeclared;
};

SourceOutline outline_source(std::string_view source);

/// Outlines the file with the key `source`, followed by the others, which are its headers.
SourceOutline outline_files(const std::map<std::string, std::string>& files, const std::string& source);

/// Returns the kernel of that name, or the first one if `kernel` is empty. Throws an InputError that names
/// `source`.
const KernelOutline& kernel_in(const SourceOutline& outline, const std::string& source,
                               const std::string& kernel);

/// Returns the scalar or vector type that a name stands for, through the source's aliases and macros.
std::optional<ElementLayout> layout_in(const SourceOutline& outline, std::string type);

}  // namespace warptune
