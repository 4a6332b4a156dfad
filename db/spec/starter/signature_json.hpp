#pragma once

#include <string>

#include "db/spec/format/source_files.hpp"

namespace warptune {

/// Describes a kernel's declaration as JSON, with the fields that warptune/tune.h lists. `root` has a spec's
/// keys for the source. An empty `kernel` means the source's only one. Throws InputError.
std::string signature_json(const Field& root, const SpecFolder& folder, const std::string& kernel);

}  // namespace warptune
