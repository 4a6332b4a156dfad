#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "db/model/records.hpp"
#include "db/spec/job.hpp"

namespace warptune {

/// Asks the compiler where the members of a struct are. The argument is that struct, or points to an array of
/// them.
struct LayoutQuestion {
  std::string kernel;
  std::size_t argument = 0;
  std::vector<std::string> paths;  ///< The members' names, such as "bounds.low".
};

/// The compiler's answer to a LayoutQuestion.
struct StructLayout {
  struct Member {
    std::int64_t offset = 0, bytes = 0;
    std::string type;
  };
  std::size_t argument = 0;
  std::int64_t bytes = 0;                 ///< Zero if the argument points to no complete type.
  std::map<std::string, Member> members;  ///< Those that the struct has, by their paths.

  /// Returns whether it has every member of the spec's struct. The compiler's layout is then used.
  bool covers(const StructArgument& passed) const;
};

/// Everything that one compile depends on, besides the compiler.
struct Program {
  std::string source;                        ///< A key of `files`.
  std::map<std::string, std::string> files;  ///< The source and its local headers, by relative path.
  std::vector<std::pair<std::string, std::string>> macros;
  std::vector<std::string> options;
  std::vector<std::string> kernels;  ///< C++ names, with template arguments if they have any.
  std::vector<std::string> symbols;  ///< C++ names of __constant__ and __device__ variables.
  int arch = 0;
  std::vector<std::string>
      functions;  ///< C++ names of host functions. With any, the image is a shared library.
  std::vector<LayoutQuestion> layouts;
  Compiler compiler = Compiler::Nvrtc;
  /// The exact target, such as "90" or "90a". If it is empty, the code may use all that a GPU of `arch` has.
  std::string target;
};

/// A kernel, or a host function without its last argument, which is the stream.
struct CompiledKernel {
  std::string lowered_name;  ///< The mangled name, or the name of its accessor in a shared library.
  std::vector<int> argument_bytes;
  /// Each argument's C++ type with typedefs and templates resolved, such as "float const*". The list is empty
  /// in the rare case that the compiler cannot name the types, as when one is a private member of a class.
  std::vector<std::string> argument_types;

  Resources resources;  ///< Its `shared_bytes` are the static shared memory only.
  std::vector<StructLayout> layouts;

  const StructLayout* layout_of(std::size_t argument) const;
  /// Returns where each member of a struct that is passed as that argument belongs.
  std::vector<std::int64_t> member_offsets(std::size_t argument, const StructArgument& passed) const;
};

/// A compiled program.
struct Image {
  std::string cubin;  ///< The machine code, or the whole shared library if `is_library` is set.
  std::map<std::string, CompiledKernel> kernels;  ///< The kernels and the host functions, by their C++ names.
  std::map<std::string, std::string> symbols;     ///< The mangled names of Program::symbols.
  std::optional<Program> source;                  ///< The program itself, for a device that asks for it.
  bool is_library = false;
  std::string target;  ///< What it was compiled for, such as "90a".
};

/// Returns the program that holds a job's kernels.
Program make_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

/// Returns the program that holds the kernels of a job from make_reference_job.
Program make_reference_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

Program make_baseline_program(const Spec& spec, const Baseline& baseline, const Bindings& scope,
                              const Job& job, int arch);

/// Returns the maximum of each resource over the timed launches.
Resources resources_of(const Job& job, const Image& image);

}  // namespace warptune
