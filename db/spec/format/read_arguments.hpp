#pragma once

#include <vector>

#include "db/spec/format/name_table.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

inline constexpr std::size_t max_arguments = 256;

/// Reads a spec's arguments, with its tolerance folded in. Without `sources`, the paths of data files are
/// taken as they are. Throws InputError.
std::vector<Argument> read_arguments(const Field& root, const NameTable& names,
                                     const SourceGatherer* sources);

/// The argument that a field names. Throws InputError, with a suggestion.
const Argument& argument_named(const Field& name, const std::vector<Argument>& arguments);
const Argument& array_named(const Field& name, const std::vector<Argument>& arguments);

/// What an output of this type gets when its spec is silent: nothing for integers.
Tolerance default_tolerance(const TextTemplate& type);

}  // namespace warptune
