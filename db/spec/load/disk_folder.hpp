#pragma once

#include <filesystem>

#include "db/spec/format/source_files.hpp"

namespace warptune {

/// Reads files from the folder on disk that contains `file`, which need not exist yet. `find` returns
/// absolute paths with symbolic links resolved.
class DiskFolder : public SpecFolder {
 public:
  explicit DiskFolder(const std::filesystem::path& file);

  std::optional<std::string> find(const std::filesystem::path& path) const override;
  std::string read(const std::string& found) const override;
  std::filesystem::path location() const override { return std::filesystem::absolute(folder_); }

  /// Returns the path by which a spec in this folder would refer to `file`.
  std::string path_to(const std::filesystem::path& file) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace warptune
