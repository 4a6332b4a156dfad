#pragma once

#include "db/spec/format/source_files.hpp"

namespace warptune {

/// The files of a spec as its keys `folder` and `source_text` describe them. `base` must outlive it.
class SourceFolder : public SpecFolder {
 public:
  SourceFolder(const Field& root, const SpecFolder& base);

  std::optional<std::string> find(const std::filesystem::path& path) const override;
  std::string read(const std::string& found) const override;
  std::filesystem::path location() const override { return base_.location() / folder_; }

 private:
  const SpecFolder& base_;
  std::filesystem::path folder_;
  std::string source_;
  std::optional<std::string> source_text_;
};

}  // namespace warptune
