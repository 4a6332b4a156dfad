#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "db/text/output_file.hpp"

struct z_stream_s;

namespace warptune {

/// Writes text to an OutputFile one piece at a time, and compresses it if the file's name ends in ".gz" in
/// any letter case. Throws as OutputFile does.
class TextWriter {
 public:
  explicit TextWriter(const std::filesystem::path& file);

  void write(std::string_view text);
  void commit();

 private:
  void flush(bool at_end);

  OutputFile file_;
  std::string pending_;
  std::shared_ptr<z_stream_s> compressor_;  ///< Null unless the file is gzipped.
};

}  // namespace warptune
