#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warptune {

/// Appends the UTF-8 encoding of a code point to `text`.
void append_utf8(char32_t code, std::string& text);

/// Returns the length of the valid UTF-8 character that `bytes` starts with, or zero if there is none.
std::size_t utf8_length(std::string_view bytes);

/// Returns the longest prefix of `bytes` that is valid UTF-8.
std::string_view valid_utf8_prefix(std::string_view bytes);

/// Returns `bytes` with `replacement` in place of each byte that is not part of a valid UTF-8 character.
std::string replace_invalid_utf8(std::string_view bytes, std::string_view replacement);

}  // namespace warptune
