#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

/// A parameter of a function or a template, or a variable.
struct Declaration {
  std::string name;  ///< Empty if it has none.
  std::string type;  ///< Without qualifiers, std:: and stars: "unsigned int", "typename".
  bool is_pointer = false;
  bool is_const = false;             ///< Of what a pointer points at.
  std::vector<std::string> extents;  ///< What stands in each pair of square brackets.
  std::string initializer;
};

struct KernelOutline {
  std::string name;  ///< With its namespaces.
  std::vector<Declaration> template_parameters, parameters;
  std::set<std::string> uses;  ///< The identifiers in its body, and members such as "blockIdx.y".
};

struct MacroOutline {
  std::string name;
  std::string replacement;
  bool overridable = false;       ///< Whether it stands under a test that it is not yet defined.
  bool for_kernel_tuner = false;  ///< Whether that test is of the macro kernel_tuner instead.
};

/// What `warptune init` needs to know about a source. It is found without compiling, so it is a good guess.
struct SourceOutline {
  std::vector<KernelOutline> kernels;            ///< Those that are defined, not merely declared.
  std::vector<MacroOutline> macros;              ///< Those without arguments, each once.
  std::vector<Declaration> constants;            ///< In __constant__ memory, with their namespaces.
  std::map<std::string, std::string> aliases;    ///< From typedef and using.
  std::map<std::string, std::string> variables;  ///< The initializers of variables outside functions.
  /// Identifiers that are used, and never defined, declared or assigned. Built-in ones are among them.
  std::vector<std::string> undeclared;
};

SourceOutline outline_source(std::string_view source);

}  // namespace warptune
