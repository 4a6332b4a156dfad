#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <string>

#include "db/expr/element_type.hpp"

namespace warptune {

/// Reads `count` elements from a .npy file or a raw one. Throws an InputError that names the file if the type
/// or the number of elements differs. `file` may also be a T1 file's formula, as stored in
/// Argument::expected.
std::string read_array_file(const std::filesystem::path& file, ElementType type, std::int64_t count);

/// Reads the elements from a seekable stream. `name` is used in messages. If it ends in ".npy", the stream
/// must start with a .npy header.
std::string read_array(std::istream& stream, const std::string& name, ElementType type, std::int64_t count);

}  // namespace warptune
