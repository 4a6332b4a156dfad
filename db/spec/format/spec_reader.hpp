#pragma once

#include <string>

#include "db/spec/format/field.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

// This folder converts between a Spec and its JSON form, which docs/specs.md describes.
//
// - read_spec walks the JSON through Field, which puts the file, line and key into each error message.
//   spec_keys.hpp lists the keys that it accepts.
// - NameTable checks that each expression uses only names that are declared.
// - SourceGatherer collects the kernel's source and its local headers from a SpecFolder.
// - write_spec writes the canonical JSON that fingerprints hash and databases store (stored_spec.hpp).
// - builtin_spec reads the specs that are embedded in the binary.
//
// Nothing here has shared state, so several threads may read specs at the same time.

namespace warptune {

inline constexpr std::size_t max_kernel_name_bytes = 255;

/// Reads and validates a spec, and gathers its sources from `folder`. If `folder` is null, it reads what
/// write_spec wrote: source paths are keys of Spec::files, and no file is opened. Throws InputError.
Spec read_spec(const Field& root, const std::string& default_name, const SpecFolder* folder);

/// Reads and validates a kernel's name. Throws InputError.
std::string read_kernel_name(const Field& field);

/// Throws InputError if a source has its own #define of the macro that `where` declares, because every value
/// of the macro would then compile to the same code.
void check_macro_is_free(const Field& where, const Parameter& macro, const SourceGatherer& sources);

}  // namespace warptune
