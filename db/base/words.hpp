#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

std::string_view trimmed(std::string_view text);

/// The trimmed pieces between separators, empty ones included. Blank text has none.
std::vector<std::string_view> split_trimmed(std::string_view text, char separator);

std::string joined(std::span<const std::string> words, std::string_view separator = ", ");

/// Whether C would take it as a name.
bool is_c_identifier(std::string_view text);

}  // namespace warptune
