#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warptune {

/// A temporary folder in which nvcc runs. Its methods throw Error if the folder cannot be made or written.
class NvccFolder {
 public:
  /// It is made under `parent`, or among the system's temporary files if that is empty.
  explicit NvccFolder(const std::string& parent);
  ~NvccFolder();
  NvccFolder(const NvccFolder&) = delete;
  NvccFolder& operator=(const NvccFolder&) = delete;

  void write(const std::string& name, const std::string& text) const;
  /// Returns "" if there is no such file.
  std::string read(const std::string& name) const;

  /// Runs a command in the folder, and adds its output to `log`. Each of its processes may use `cpu_limit_s`.
  /// Returns whether it succeeded.
  bool run(std::vector<std::string> command, double cpu_limit_s, std::string& log) const;

 private:
  std::filesystem::path path_;
};

}  // namespace warptune
