#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace warptune {

/// Turns a file's bytes into UTF-8 with "\n" line ends and no byte-order mark. The bytes may arrive in pieces
/// that are cut anywhere.
///
/// iconv converts UTF-16. Any other file is taken as UTF-8, in which a stray byte is read as Latin-1, as
/// docs/formats.md promises. iconv has no such mixed encoding, and cannot tell which encoding a file has.
class TextDecoder {
 public:
  /// Chooses the encoding from the file's first piece, which must then be passed to `decode` too.
  explicit TextDecoder(std::string_view first_bytes);

  /// Appends the decoded piece to `text`. An empty piece ends the file. Returns false if the bytes are not
  /// text: they are invalid UTF-16, or hold the character U+0000.
  bool decode(std::string_view bytes, std::string& text);

 private:
  /// Removes the complete characters from `pending_` and returns them as UTF-8.
  std::string take_characters(bool at_end);

  std::shared_ptr<void> from_utf16_;  ///< The iconv descriptor, or null for a UTF-8 file.
  std::string pending_;               ///< The bytes of a character that continues in the next piece.
  bool at_start_ = true;
  bool after_return_ = false;  ///< Whether the previous piece ended in "\r".
};

}  // namespace warptune
