#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/model/records.hpp"

// Reads NVRTC's PTX and log. A kernel is given by its mangled name.

namespace warptune {

/// Returns the size of each argument, or nothing if the PTX has no such kernel.
std::optional<std::vector<int>> argument_bytes(std::string_view ptx, const std::string& kernel);

/// Returns a kernel's registers, spills and shared memory, from the log of a compile with -Xptxas=-v.
Resources reported_resources(std::string_view log, const std::string& kernel);

/// Returns a failed compile's log from its first error on, without resource reports, and cut short for
/// storing.
std::string errors_in(std::string_view log);

}  // namespace warptune
