#pragma once

#include <string>

#include "db/spec/format/field.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

inline constexpr std::size_t max_kernel_name_bytes = 255;

/// Reads and validates a spec (docs/specs.md), and gathers its sources from `folder`. Without a folder it
/// reads what write_spec wrote: sources are keys, and no file is touched. Throws InputError.
Spec read_spec(const Field& root, const std::string& default_name, const SpecFolder* folder);

/// A kernel's name. Throws InputError.
std::string read_kernel_name(const Field& field);

/// Throws InputError if a source would replace the macro that `where` declares, which would make all of its
/// values the same.
void check_macro_is_free(const Field& where, const std::string& name, const SourceGatherer& sources);

}  // namespace warptune
