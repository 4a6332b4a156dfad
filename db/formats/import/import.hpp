#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/import/recording.hpp"

// This folder reads files of tuning results, in the formats that docs/formats.md describes.
//
// - read_recording parses one file into a Recording, with one FormatReader for each format.
// - The readers for other tuners collect ExternalEntry values, which add_external_runs turns into runs.
// - read_imports reads several files and applies the names that the user gave.
//
// To add a format, write a FormatReader and list it in read_recording. Nothing here opens a database or has
// shared state.

namespace warptune {

/// Returns "kernel_tuner", "t4", "wisdom" or "json".
std::string_view name_of(RecordingFormat format);

/// Reads files for `import`, and checks that every run has a GPU and a kernel and that every spec is
/// present and readable. Each of `names` applies to the runs that lack that name, or to all if none does. So

/// naming the one nameless file among several does not rename the others. Throws InputError.
std::vector<Recording> read_imports(std::span<const std::string> files, const RunNames& names);

/// Removes the copies of `shipped` runs from an export, because in one database with the user's runs they
/// would compete with them. With `keep_where_harmless`, a copy stays unless the export has a winner of the
/// user's for the same GPU, kernel and size. Returns the number of runs that were removed.
std::size_t drop_shipped_runs(Recording& recording, std::span<const Run> shipped, bool keep_where_harmless);

}  // namespace warptune
