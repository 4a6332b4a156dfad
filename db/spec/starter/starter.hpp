#pragma once

// This folder drafts a spec from a CUDA source, for `warptune init`. outline_source scans the source into a
// SourceOutline without compiling it, which gives the names. StarterParameters guesses the parameters and the
// launch shape from that outline, and StarterArguments the dimensions and the arguments. make_starter writes
// them as JSON, lets the compiler correct the types, and writes them again. For `warptune capture`, a
// SeenLaunch takes the place of most guesses. Any thread may call these functions.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"
#include "db/spec/starter/seen_launch.hpp"
#include "db/spec/starter/source_outline.hpp"

namespace warptune {

inline constexpr std::string_view schema_file_name = "warptune.schema.json";

/// Returns the JSON Schema for spec files.
std::string_view spec_schema();

/// A file of a SeenLaunch that a spec refers to.
struct DataFile {
  std::string seen;        ///< Its path in the SeenLaunch.
  std::string path;        ///< The path that the spec gives it.
  std::int64_t bytes = 0;  ///< The length that it must be cut to.
};

/// Returns the folder, beside a kernel's spec, that holds its data files.
inline std::string data_folder(const std::string& kernel) {
  return kernel.substr(kernel.rfind(':') + 1) + "-data";
}

/// A draft of a kernel's spec, which is guessed from the kernel's signature and macros.
struct Starter {
  std::string kernel;
  std::string json;                 ///< The spec as indented JSON, which parse_spec accepts.
  std::vector<std::string> advice;  ///< The guesses that the user should check.
  std::vector<DataFile> data_files;
};

/// Compiles the default configuration of a draft, and gives `parameters` the types that the compiler sees.
/// Returns the compiler that the source needs. Throws Error if none can compile it.
using SignatureCorrector = std::function<Compiler(const Spec& draft, std::vector<Declaration>& parameters)>;

/// Returns the source's outline, with the declarations from its local headers added. Throws InputError.
SourceOutline outline_with_headers(const std::string& source, const SpecFolder& folder);

/// What is known about a kernel besides its source.
struct StarterFacts {
  std::vector<std::string> options;  ///< The compiler's options.
  const SeenLaunch* seen = nullptr;  ///< With a real launch, the source must compile.
};

/// Drafts a spec for `kernel`, or for the source's first kernel if that is empty. `source` is a path relative
/// to `folder`, in which the spec will be saved. Throws InputError.
Starter make_starter(const std::string& source, const std::string& kernel, const SpecFolder& folder,
                     const SignatureCorrector& correct = {}, const StarterFacts& facts = {});

}  // namespace warptune
