#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "db/text/text_decoder.hpp"

struct gzFile_s;

namespace warptune {

/// Reads a file in the same way as read_text_file, but one piece at a time, so that it need not fit in
/// memory.
class TextReader {
 public:
  /// Throws InputError if the file cannot be opened.
  TextReader(std::filesystem::path file, std::size_t max_bytes);

  /// Returns the next piece, which is valid until the next call and empty at the end of the file. Throws
  /// InputError, naming the file.
  std::string_view next();

 private:
  [[noreturn]] void refuse(std::string_view reason) const;
  [[noreturn]] void refuse_size() const;
  std::string_view read_bytes();

  std::filesystem::path file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::size_t max_bytes_;
  std::size_t bytes_read_ = 0;
  std::string bytes_, text_;
  std::optional<TextDecoder> decoder_;
};

}  // namespace warptune
