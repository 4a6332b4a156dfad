#pragma once

#include <string>

#include "db/base/error.hpp"
#include "db/model/records.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Covers whatever decides a configuration's result: sources, headers, options, defines, derived names,
/// launches, arguments (with their files' contents) and reference. It leaves out parameter ranges,
/// constraints, sizes and descriptions, so a wider space reuses earlier results. It is made of one short
/// hash for each of those parts.
std::string fingerprint(const Spec& spec);

/// Describes how two fingerprints differ, such as "the source and the options changed".
std::string fingerprint_difference(const std::string& before, const std::string& now);

/// Thrown for a stored spec that a later release wrote.
///
/// The stored form has no version number, and it was validated before it was stored. So if it is well-formed
/// JSON with an unknown key, role or type, it is newer rather than damaged. A release that stores anything
/// else that older ones cannot read, such as a new function in an expression, must add a top-level key to
/// that spec.
class NewerSpecError : public InputError {
 public:
  using InputError::InputError;
};

/// Returns the form in which a database holds the spec. Throws InputError if the spec cannot run.
StoredSpec to_stored(const Spec& spec);

/// Rebuilds a spec from its stored form without opening any file. `stored.files` may be empty if the caller
/// compiles nothing. Throws NewerSpecError, or InputError if the stored form is damaged.
Spec from_stored(const StoredSpec& stored);

}  // namespace warptune
