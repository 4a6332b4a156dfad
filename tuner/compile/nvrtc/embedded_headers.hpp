#pragma once

#include <map>

#include "tuner/compile/program.hpp"

namespace warptune {

/// Returns a file of the folder headers/.
std::string_view embedded_header(std::string_view name);

/// Returns all of those files as one text, for the compiler's identity.
std::string all_embedded_headers();

/// Returns stand-ins for the headers of C, C++ and CUDA that NVRTC lacks, by the names that include them.
std::map<std::string, std::string> nvrtc_headers(const Program& program);

}  // namespace warptune
