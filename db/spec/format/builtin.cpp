#include "db/spec/format/builtin.hpp"

#include <algorithm>

#include "db/base/embedded_file.hpp"
#include "db/spec/format/spec_reader.hpp"

namespace warptune {

std::span<const EmbeddedFile> builtin_files();

namespace {

class EmbeddedFolder : public SpecFolder {
 public:
  explicit EmbeddedFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> find(const std::filesystem::path& path) const override {
    std::string name = (folder_ / path).lexically_normal().string();
    if (named(name) == builtin_files().end()) return std::nullopt;
    return name;
  }

  std::string read(const std::string& found) const override { return std::string{named(found)->text}; }

 private:
  static std::span<const EmbeddedFile>::iterator named(std::string_view name) {
    return std::ranges::find(builtin_files(), name, &EmbeddedFile::name);
  }

  std::filesystem::path folder_;
};

/// Returns "copy" for copy/spec.json, "gather" for copy/gather.json, and "" for a file that is not a spec.
std::string kernel_in(const EmbeddedFile& file) {
  if (!file.name.ends_with(".json")) return "";
  const std::filesystem::path path{file.name};
  return (path.stem() == "spec" ? path.parent_path().filename() : path.stem()).string();
}

}  // namespace

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : builtin_files()) {
    if (std::string name = kernel_in(file); !name.empty()) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Spec> builtin_spec(std::string_view name) {
  const auto file = std::ranges::find(builtin_files(), name, kernel_in);
  if (name.empty() || file == builtin_files().end()) return std::nullopt;
  const std::string path = "kernels/" + std::string{file->name};
  const JsonNode root = parse_json(file->text, path);
  const EmbeddedFolder folder{std::filesystem::path{file->name}.parent_path()};
  Spec spec = read_spec({root, path}, std::string{name}, &folder);
  spec.location = "built-in";
  return spec;
}

bool only_shares_name(const Spec& stored, const Spec& builtin) {
  return stored.description != builtin.description &&
         !std::ranges::equal(stored.parameters, builtin.parameters, {}, &Parameter::name, &Parameter::name);
}

}  // namespace warptune
