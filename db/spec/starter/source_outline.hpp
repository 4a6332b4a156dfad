#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "db/spec/starter/declarations.hpp"

namespace warptune {

/// A kernel, or a host function that takes a stream last. The stream is not among its `parameters`.
struct KernelOutline {
  bool is_host_function = false;
  std::string name;  ///< The name, qualified with its namespaces.
  std::vector<Declaration> template_parameters, parameters;
  std::set<std::string> uses;  ///< The identifiers in its body, and members such as "blockIdx.y".
  std::map<std::string, std::vector<std::string>>
      attributes;  ///< The arguments of __launch_bounds__ and its like.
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
  std::vector<KernelOutline> kernels;  ///< The kernels that are defined, not just declared.
  std::vector<KernelOutline> host_functions;
  std::map<std::string, std::vector<Declaration>> structs;  ///< The members, by the unqualified name.
  std::set<std::string> parameter_names;                    ///< Those of all functions.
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

/// Returns the kernel or host function of that name, or the first one if `kernel` is empty. Throws an
/// InputError that names `source`.
const KernelOutline& kernel_in(const SourceOutline& outline, const std::string& source,
                               const std::string& kernel);

/// Sets the kind, layout and members of a declaration, through the source's aliases and macros.
Declaration resolved(const SourceOutline& outline, Declaration declaration);

/// Turns a C expression such as "(128u)" into a spec's.
std::string without_integer_suffixes(const std::string& text);

/// Evaluates a constant C expression, if it means the same as a spec's expression. It follows a name through
/// at most `depth` definitions.
std::optional<std::int64_t> integer_in(const SourceOutline& outline, const std::string& text, int depth = 4);

}  // namespace warptune
