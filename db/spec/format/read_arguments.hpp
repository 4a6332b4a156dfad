#pragma once

#include <vector>

#include "db/spec/format/name_table.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

inline constexpr std::size_t max_arguments = 256;

/// Reads a spec's arguments, and applies the spec's top-level tolerance to each output that has none. If
/// `sources` is null, the paths of data files are not resolved. Throws InputError.
std::vector<Argument> read_arguments(const Field& root, const NameTable& names,
                                     const SourceGatherer* sources);

/// Returns the argument that a field names. Throws InputError, with a suggestion, if there is none.
const Argument& argument_named(const Field& name, const std::vector<Argument>& arguments);
const Argument& array_named(const Field& name, const std::vector<Argument>& arguments);

}  // namespace warptune
