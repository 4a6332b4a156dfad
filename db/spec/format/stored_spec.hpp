#pragma once

#include <string>

#include "db/model/records.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Covers whatever decides a configuration's result: sources, headers, options, defines, derived names,
/// launches, arguments (with their files' contents) and reference. It leaves out parameter ranges,
/// constraints, sizes and descriptions, so a wider space reuses earlier results. It is made of one short
/// hash for each of those parts.
std::string fingerprint(const Spec& spec);

/// Why two fingerprints differ, such as "the source and the options changed".
std::string fingerprint_difference(const std::string& before, const std::string& now);

StoredSpec to_stored(const Spec& spec);

/// Reads no file. `stored.files` may be empty, for a caller that compiles nothing. Throws InputError.
Spec from_stored(const StoredSpec& stored);

}  // namespace warptune
