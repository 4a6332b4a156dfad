#pragma once

#include <map>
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
  std::string lowered_name;
  std::vector<int> argument_bytes;
  Resources resources;  ///< Its shared memory is the static part.
};

/// A compiled program.
struct Image {
  std::string cubin;
  std::map<std::string, CompiledKernel> kernels;  ///< By the names in Program::kernels.
  std::map<std::string, std::string> symbols;     ///< Lowered names, by the names in Program::symbols.
  Program program;                                ///< Filled in for an emulated device only.
};

/// The program that holds a job's kernels.
Program make_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

/// The same for a job from make_reference_job.
Program make_reference_program(const Spec& spec, const Bindings& scope, const Job& job, int arch);

/// Why the job cannot call the image's kernels: a wrong number of arguments, or one of the wrong size.
std::optional<std::string> signature_mismatch(const Job& job, const Image& image);

/// The most that any timed launch uses.
Resources resources_of(const Job& job, const Image& image);

}  // namespace warptune
