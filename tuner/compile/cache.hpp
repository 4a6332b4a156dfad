#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include <string_view>

namespace warptune {

struct CacheSettings {
  std::filesystem::path folder;  ///< Empty if there is no place for a cache.
  std::int64_t limit_bytes = 0;  ///< Zero turns the cache off.

  /// Returns a folder in $WARPTUNE_CACHE_DIR or the XDG cache folder, and a limit of $WARPTUNE_CACHE_MB or
  /// 1024 MiB. Throws InputError for a limit that is not a number.
  static CacheSettings from_environment();
};

/// Keeps compiled programs on disk, for one user and any number of threads and processes. Reading and writing
/// never fail: an unreadable or damaged entry is a miss, and an entry that cannot be written is dropped.
class CompileCache {
 public:
  /// Creates the folder, for its owner only. The cache is off if it belongs to somebody else.
  CompileCache(const std::filesystem::path& folder, std::int64_t limit_bytes);

  /// Returns the cache that CacheSettings::from_environment describes.
  static CompileCache from_environment();

  /// Returns an empty path if the cache is off.
  const std::filesystem::path& folder() const { return folder_; }

  /// Returns the entry under `key`, which is a result of hash_text.
  std::optional<std::string> find(const std::string& key) const;
  /// Stores an entry, and drops the least recently used entries to stay under the limit.
  void keep(const std::string& key, std::string_view bytes) const;

 private:
  void note_growth(std::size_t bytes) const;
  void trim() const;

  std::filesystem::path folder_;
  std::int64_t limit_bytes_;
};

/// Returns a hash that changes when one of these files, or a file under one of these folders, is added,
/// removed or written. It reads the files' names, sizes and times, and not their contents.
std::string hash_of_files(std::span<const std::string> paths);

}  // namespace warptune
