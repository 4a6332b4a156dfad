#include "db/spec/load/disk_folder.hpp"

#include "db/text/text_file.hpp"

namespace warptune {

DiskFolder::DiskFolder(const std::filesystem::path& file) {
  // If the spec is a symbolic link, its sources are beside the link's target.
  std::error_code error;
  const std::filesystem::path original =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
  // A spec that is read from a pipe has no folder, so the working folder is used.
  folder_ = error || std::filesystem::is_other(file, error) ? "." : original.parent_path();
}

std::string DiskFolder::path_to(const std::filesystem::path& file) const {
  std::error_code error;
  const std::filesystem::path relative = std::filesystem::proximate(file, folder_, error);
  return error ? file.string() : relative.string();
}

std::optional<std::string> DiskFolder::find(const std::filesystem::path& path) const {
  std::error_code error;
  const std::filesystem::path found = std::filesystem::canonical(folder_ / path, error);
  if (error || !std::filesystem::is_regular_file(found, error)) return std::nullopt;
  return found.string();
}

std::string DiskFolder::read(const std::string& found) const {
  return read_text_file(found, max_source_bytes);
}

}  // namespace warptune
