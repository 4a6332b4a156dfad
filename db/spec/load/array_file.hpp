#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <string>

#include "db/expr/element_type.hpp"

namespace warptune {

/// The bytes of `count` elements, from a .npy file or a raw one. Throws InputError, naming the file, if it
/// holds another type or another number of elements. It also takes what Argument::expected holds for a T1
/// formula.
std::string read_array_file(const std::filesystem::path& file, ElementType type, std::int64_t count);

/// The same from a stream that can seek. `name` is for messages, and if it ends in ".npy" the header must be
/// there.
std::string read_array(std::istream& stream, const std::string& name, ElementType type, std::int64_t count);

}  // namespace warptune
