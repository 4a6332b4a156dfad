#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace warptune::testing {

/// Returns the source tree. WARPTUNE_SOURCE_DIR overrides it, for tests that were built on another machine.
std::filesystem::path source_dir();

/// Returns the build tree that contains the running test.
std::filesystem::path build_dir();

/// Returns the folder of public sample files, which is WARPTUNE_SAMPLES or else ../shared beside the source
/// tree. Tests that need the samples are skipped if they are missing.
std::filesystem::path samples_dir();

std::string contents_of(const std::filesystem::path& file);

/// A temporary folder. The destructor removes it with all its contents.
class ScratchDir {
 public:
  ScratchDir();
  ~ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Writes a file, creating its parent folders, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace warptune::testing
