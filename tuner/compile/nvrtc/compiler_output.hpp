#pragma once

#include <filesystem>
#include <span>
#include <string>

#include <string_view>
#include <vector>

#include "db/model/records.hpp"

// Reads a compiler's PTX and log. A kernel is given by its mangled name.

namespace warptune {

/// Returns the size of each argument, or nothing if the PTX has no such kernel.
std::optional<std::vector<int>> argument_bytes(std::string_view ptx, const std::string& kernel);

/// Returns the argument types of the function type in `signature`, which is the mangled name of an instance
/// of signature_template. Returns an empty list if it cannot be demangled.
std::vector<std::string> argument_types(const std::string& signature);

/// Returns a kernel's registers, spills and shared memory, from the log of a compile with -Xptxas=-v.
Resources reported_resources(std::string_view log, const std::string& kernel);

/// Returns the maximum of each resource over all kernels in such a log.
Resources largest_resources(std::string_view log);

/// Returns a failed compile's log from its first error on, without resource reports, and cut short for
/// storing.
std::string errors_in(std::string_view log);

/// Returns whether the result of errors_in shows a cause outside the source: a file that could not be read or
/// written, a lack of memory, a failure inside the compiler, or a header in `include_dirs` that does not
/// parse.
bool blames_machine(std::string_view errors, std::span<const std::filesystem::path> include_dirs);

}  // namespace warptune
