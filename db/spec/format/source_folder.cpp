#include "db/spec/format/source_folder.hpp"

namespace warptune {
namespace {

/// The canonical name of the source that the spec itself holds. No file has such a name.
constexpr std::string_view source_in_spec = "source_text:";

}  // namespace

SourceFolder::SourceFolder(const Field& root, const SpecFolder& base)
    : base_(base), folder_(root.text_or("folder")), source_(root.text_or("source")) {
  if (const auto text = root.find("source_text")) source_text_ = text->text();
}

std::optional<std::string> SourceFolder::find(const std::filesystem::path& path) const {
  if (source_text_ && path == source_) return std::string(source_in_spec);
  return base_.find(folder_ / path);
}

std::string SourceFolder::read(const std::string& found) const {
  return source_text_ && found == source_in_spec ? *source_text_ : base_.read(found);
}

}  // namespace warptune
