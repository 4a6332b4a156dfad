#pragma once

#include <string>
#include <string_view>

namespace warptune {

/// XXH3's 128 bits as 32 hexadecimal digits. It detects accidents, not attacks.
std::string hash_text(std::string_view bytes);

/// 32 random hexadecimal digits.
std::string random_id();

}  // namespace warptune
