#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

/// Returns the length in bytes of the blank that `text` starts with, or zero. Blanks are ASCII's white space
/// and Unicode's common spaces, such as the no-break space.
std::size_t leading_blank_length(std::string_view text);

/// Returns `text` without the blanks at its ends.
std::string_view trimmed(std::string_view text);

/// Splits `text` at each separator and trims the pieces. Empty pieces are kept, but blank text has no pieces.
std::vector<std::string_view> split_trimmed(std::string_view text, char separator);

std::string joined(std::span<const std::string> words, std::string_view separator = ", ");

/// Returns whether `text` has the form of an identifier in C.
bool is_c_identifier(std::string_view text);

}  // namespace warptune
