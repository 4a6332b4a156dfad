#pragma once

// This folder is where a command gets a Spec. load_spec finds a built-in kernel or reads a file, and passes
// the text to the reader in ../format or ../t1. Those read the kernel's sources through a SpecFolder, which
// is a DiskFolder for files on disk. array_file.hpp reads the data files that a spec names. Any thread may
// call these functions.

#include <string>
#include <string_view>

#include "db/spec/t1/t1_reader.hpp"

namespace warptune {

/// The maximum size of a spec or T1 file after decompression.
inline constexpr std::size_t max_spec_bytes = std::size_t{8} << 20;

/// Returns whether the argument is a spec, as JSON text or a path, rather than a kernel's name. A file with
/// neither an extension nor a folder does not count, because a program in the working folder may have its
/// kernel's name.
bool names_a_spec(const std::string& argument);

/// Loads a built-in kernel by name, a spec file, a T1 file or a folder with a spec.json. An argument that
/// starts with '{' is the spec's text, whose paths are relative to the working folder. Throws InputError.
Spec load_spec(const std::string& name_or_path, const NoteSink& note = {});

/// Parses the text of the spec or T1 file at `path`, and reads its sources from `folder`. Throws InputError.
Spec parse_spec(std::string_view text, const std::string& path, const SpecFolder& folder,
                const NoteSink& note = {});

}  // namespace warptune
