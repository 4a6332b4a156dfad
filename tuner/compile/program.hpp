#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "db/spec/job.hpp"

namespace warptune {

/// Everything that one compile depends on, besides the compiler.
struct Program {
  std::string source;                        ///< A key of `files`.
  std::map<std::string, std::string> files;  ///< The source and its local headers, by relative path.
  std::vector<std::pair<std::string, std::string>> macros;
  std::vector<std::string> options;
  std::vector<std::string> kernels;  ///< C++ names, with template arguments if they have any.
  std::vector<std::string> symbols;  ///< C++ names of __constant__ and __device__ variables.
  int arch = 0;
};

struct CompiledKernel {
  std::string lowered_name;  ///< The mangled name.
  std::vector<int> argument_bytes;
  /// Each argument's C++ type with typedefs and templates resolved, such as "float const*". The list is empty
  /// in the rare case that the compiler cannot name the types, as when one is a private member of a class.
  std::vector<std::string> argument_types;

  Resources resources;  ///< Its `shared_bytes` are the static shared memory only.
};

/// A compiled program.
struct Image {
  std::string cubin;
  std::map<std::string, CompiledKernel> kernels;  ///< The kernels, by their names in Program::kernels.
  std::map<std::string, std::string> symbols;     ///< The mangled names of Program::symbols.
  std::optional<Program> source;                  ///< The program itself, for a device that asks for it.
};

/// Returns the program that holds a job's kernels.
Program make_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

/// Returns the program that holds the kernels of a job from make_reference_job.
Program make_reference_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

/// Returns the maximum of each resource over the timed launches.
Resources resources_of(const Job& job, const Image& image);

}  // namespace warptune
