#include "db/base/utf8.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

namespace warptune {

void append_utf8(char32_t code, std::string& text) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::size_t utf8_length(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (first < 0xC2 || first > 0xF4 || bytes.size() < length) return 0;
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
  }
  // The range of the second byte rules out overlong forms, surrogates and code points above U+10FFFF.
  const auto second = static_cast<unsigned char>(bytes[1]);
  const int lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  const int highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  return second >= lowest && second <= highest ? length : 0;
}

std::string_view valid_utf8_prefix(std::string_view bytes) {
  for (std::size_t end = 0;;) {
    // Nearly all input is ASCII, which is skipped eight bytes at a time.
    for (std::uint64_t word = 0; end + sizeof word <= bytes.size(); end += sizeof word) {
      std::memcpy(&word, bytes.data() + end, sizeof word);
      if ((word & 0x8080808080808080) != 0) break;
    }
    while (end < bytes.size() && static_cast<unsigned char>(bytes[end]) < 0x80) ++end;
    const std::size_t length = utf8_length(bytes.substr(end));
    if (length == 0) return bytes.substr(0, end);
    end += length;
  }
}

std::string replace_invalid_utf8(std::string_view bytes, std::string_view replacement) {
  for (std::string text;; text += replacement) {
    const std::string_view valid = valid_utf8_prefix(bytes);
    text += valid;
    if (valid.size() == bytes.size()) return text;
    bytes.remove_prefix(valid.size() + 1);
  }
}

}  // namespace warptune
