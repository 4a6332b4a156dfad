#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

// This folder reads and writes files as text.
//
// - TextReader unpacks gzip and passes the bytes to a TextDecoder, which is the only place that turns bytes
//   into text.
// - OutputFile is the only place that creates or replaces a file for the user. TextWriter adds gzip to it.

// - The two functions below do the same for a file that fits in memory.
//
// Nothing here has shared state, and each object belongs to one thread at a time.

namespace warptune {

/// Every SQLite database begins with these bytes.
inline constexpr std::string_view database_signature{"SQLite format 3\0", 16};

/// Reads a text file as people save them: gzipped or not, UTF-8 or UTF-16, with or without a byte-order
/// mark, with any line ends. Returns UTF-8 with "\n". Throws InputError, naming the file, if it cannot be
/// read or unpacks to more than `max_bytes`.
std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes);

/// Writes `text` through a TextWriter.
void write_text_file(const std::filesystem::path& file, std::string_view text);

}  // namespace warptune
