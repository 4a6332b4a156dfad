#pragma once

#include <filesystem>
#include <string_view>

struct gzFile_s;

namespace warptune {

/// Writes a file one piece at a time, and compresses it if its name ends in ".gz". The old contents stay
/// until `commit`. A symbolic link is followed, and the permissions are kept. Devices and pipes are written
/// directly. Throws InputError if the file cannot be created, and Error if a write fails.
class TextWriter {
 public:
  explicit TextWriter(std::filesystem::path file);
  TextWriter(const TextWriter&) = delete;
  TextWriter& operator=(const TextWriter&) = delete;
  ~TextWriter();

  void write(std::string_view text);
  void commit();

 private:
  void open_draft();
  void discard() noexcept;
  [[noreturn]] void fail() const;

  std::filesystem::path file_, target_, draft_;
  int descriptor_ = -1;
  gzFile_s* stream_ = nullptr;
};

}  // namespace warptune
