#include "db/text/text_decoder.hpp"

#include <iconv.h>

#include <cstdint>
#include <utility>

#include "db/base/error.hpp"
#include "db/base/utf8.hpp"

namespace warptune {
namespace {

/// A character takes at most four bytes in either encoding, so the end of a piece cuts off at most three.
constexpr std::size_t max_cut_bytes = 3;

}  // namespace

TextDecoder::TextDecoder(std::string_view first_bytes) {
  if (first_bytes.size() < 2) return;
  // Without a byte-order mark, UTF-16 has a zero byte in its first character, since all of our formats start
  // with ASCII.
  const bool little_endian = first_bytes.starts_with("\xFF\xFE") || first_bytes[1] == 0;
  if (!little_endian && !first_bytes.starts_with("\xFE\xFF") && first_bytes[0] != 0) return;
  void* const descriptor = iconv_open("UTF-8", little_endian ? "UTF-16LE" : "UTF-16BE");
  if (reinterpret_cast<std::intptr_t>(descriptor) == -1)
    throw Error("this system's iconv cannot read UTF-16; save the file as UTF-8");
  from_utf16_.reset(descriptor, iconv_close);
}

std::string TextDecoder::take_characters(bool at_end) {
  std::string text;
  char* next = pending_.data();
  std::size_t left = pending_.size();
  if (from_utf16_) {
    std::size_t room = 2 * left;
    text.resize(room);
    char* out = text.data();
    iconv(from_utf16_.get(), &next, &left, &out, &room);  // It stops at an invalid or incomplete character.
    text.resize(text.size() - room);
  } else {
    for (;; --left) {
      const std::string_view valid = valid_utf8_prefix({next, left});
      text += valid;
      next += valid.size();
      left -= valid.size();
      if (left <= (at_end ? 0 : max_cut_bytes)) break;
      append_utf8(static_cast<unsigned char>(*next++), text);
    }
  }
  pending_.erase(0, pending_.size() - left);
  return text;
}

bool TextDecoder::decode(std::string_view bytes, std::string& text) {
  pending_ += bytes;
  const std::string characters = take_characters(bytes.empty());
  std::string_view rest = characters;
  if (pending_.size() > (bytes.empty() ? 0 : max_cut_bytes) || rest.find('\0') != std::string_view::npos)
    return false;
  if (rest.empty()) return true;
  if (std::exchange(at_start_, false) && rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  if (std::exchange(after_return_, rest.ends_with('\r')) && rest.starts_with('\n')) rest.remove_prefix(1);
  for (std::size_t at = rest.find('\r'); at != std::string_view::npos; at = rest.find('\r')) {
    text.append(rest.substr(0, at)).push_back('\n');
    rest.remove_prefix(at + (rest.substr(at).starts_with("\r\n") ? 2 : 1));
  }
  text += rest;
  return true;
}

}  // namespace warptune
