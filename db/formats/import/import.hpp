#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/formats/import/recording.hpp"

namespace warptune {

/// "kernel_tuner", "t4" or "json".
std::string_view name_of(RecordingFormat format);

/// Reads files for `import`, so that every run has a GPU and a kernel and every spec can be used. Each of
/// `names` goes to the files that lack it, or to all of them if none does: naming the one nameless file
/// among several does not relabel the others. Throws InputError.
std::vector<Recording> read_imports(std::span<const std::string> files, const RunNames& names);

}  // namespace warptune
