#include "db/base/words.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace warptune {

namespace {

// Text that is copied from a web page or a document brings these along: the no-break spaces, the thin, the
// ideographic and the zero-width space, and the byte order mark.
constexpr auto wide_blanks =
    std::to_array<std::string_view>({"\u00A0", "\u2007", "\u202F", "\u2009", "\u3000", "\u200B", "\uFEFF"});

bool is_ascii_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::size_t trailing_blank_length(std::string_view text) {
  if (text.empty()) return 0;
  if ((text.back() & 0x80) == 0) return is_ascii_blank(text.back()) ? 1 : 0;
  const auto* blank = std::ranges::find_if(wide_blanks, [&](auto each) { return text.ends_with(each); });
  return blank != wide_blanks.end() ? blank->size() : 0;
}

}  // namespace

std::size_t leading_blank_length(std::string_view text) {
  if (text.empty()) return 0;
  if ((text.front() & 0x80) == 0) return is_ascii_blank(text.front()) ? 1 : 0;
  const auto* blank = std::ranges::find_if(wide_blanks, [&](auto each) { return text.starts_with(each); });
  return blank != wide_blanks.end() ? blank->size() : 0;
}

std::string_view trimmed(std::string_view text) {
  while (const std::size_t length = leading_blank_length(text)) text.remove_prefix(length);
  while (const std::size_t length = trailing_blank_length(text)) text.remove_suffix(length);
  return text;
}

std::vector<std::string_view> split_trimmed(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (trimmed(text).empty()) return pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string joined(std::span<const std::string> words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

bool is_c_identifier(std::string_view text) {
  const auto in_name = [](unsigned char c) { return c == '_' || (c < 128 && std::isalnum(c) != 0); };
  return !text.empty() && (text[0] < '0' || text[0] > '9') && std::all_of(text.begin(), text.end(), in_name);
}

}  // namespace warptune
