#pragma once

#include <filesystem>

#include "db/spec/format/source_files.hpp"

namespace warptune {

/// The files around one on disk, which need not exist yet. Their true names are absolute paths without links.
class DiskFolder : public SpecFolder {
 public:
  explicit DiskFolder(const std::filesystem::path& file);

  std::optional<std::string> find(const std::filesystem::path& path) const override;
  std::string read(const std::string& found) const override;

  /// How a spec in this folder names `file`.
  std::string path_to(const std::filesystem::path& file) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace warptune
