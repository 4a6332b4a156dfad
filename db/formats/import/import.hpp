#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/import/recording.hpp"

// This folder reads files of tuning results, in the formats that docs/formats.md describes.
//
// - read_recording parses one file into a Recording, with one FormatReader for each format.
// - The readers for other tuners collect ExternalEntry values, which add_external_run turns into a run.
// - read_imports reads several files and applies the names that the user gave.
//
// To add a format, write a FormatReader and list it in read_recording. Nothing here opens a database or has
// shared state.

namespace warptune {

/// Returns "kernel_tuner", "t4" or "json".
std::string_view name_of(RecordingFormat format);

/// Reads files for `import`, and checks that every run has a GPU and a kernel and that every spec is
/// readable. Each of `names` applies to the files that lack that name, or to all of them if none does. So
/// naming the one nameless file among several does not rename the others. Throws InputError.
std::vector<Recording> read_imports(std::span<const std::string> files, const RunNames& names);

}  // namespace warptune
