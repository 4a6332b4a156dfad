#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/spec/format/source_files.hpp"

namespace warptune {

inline constexpr std::string_view schema_file_name = "warptune.schema.json";

/// The JSON Schema of a spec.
std::string_view spec_schema();

/// A first spec for a kernel, guessed from its signature and macros.
struct Starter {
  std::string kernel;
  std::string json;                 ///< Indented, and accepted by parse_spec.
  std::vector<std::string> advice;  ///< What was guessed, for the user to check.
};

/// `source` is a path in `folder`, where the spec will lie. An empty `kernel` takes the source's first.
/// Throws InputError.
Starter make_starter(const std::string& source, const std::string& kernel, const SpecFolder& folder);

}  // namespace warptune
