#pragma once

#include <string>
#include <string_view>

namespace warptune {

/// Returns the 128-bit XXH3 hash as 32 hexadecimal digits. It detects accidental changes, but is not secure.
std::string hash_text(std::string_view bytes);

/// Returns 32 random hexadecimal digits.
std::string random_id();

}  // namespace warptune
