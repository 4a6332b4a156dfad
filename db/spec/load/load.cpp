#include "db/spec/load/load.hpp"

#include <fmt/core.h>

#include "db/base/words.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/spec_reader.hpp"
#include "db/spec/load/disk_folder.hpp"
#include "db/text/text_file.hpp"

namespace warptune {
namespace {

/// Stands in messages for the file of a spec that was given as text.
constexpr const char* text_location = "the spec";

bool is_spec_text(std::string_view argument) {
  const std::size_t first = argument.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && argument[first] == '{';
}

/// Returns the file's name without its extensions, or the folder's name if the file is a spec.json.
std::string name_from_path(const std::filesystem::path& path) {
  std::filesystem::path name = path.filename();
  if (name.extension() == ".gz") name = name.stem();
  name = name.stem();
  std::error_code error;
  if (name == "spec")
    name = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error)
               .parent_path()
               .filename();
  return name.empty() || path == text_location ? "kernel" : name.string();
}

std::filesystem::path spec_file(const std::string& name_or_path) {
  std::filesystem::path path{name_or_path};
  std::error_code error;
  if (path.extension() == ".cu" || path.extension() == ".cuh") {
    throw InputError(
        fmt::format("{0} is a source, not a spec; `warptune init {0}` writes a spec for it", name_or_path));
  }
  if (std::filesystem::is_directory(path, error)) return path / "spec.json";
  if (path.has_extension() || path.has_parent_path() || std::filesystem::exists(path, error)) return path;

  std::vector<std::string> known = builtin_names();
  const std::string built_in = joined(known);
  const std::string guess = std::filesystem::exists(name_or_path + ".json", error)
                                ? fmt::format("; did you mean '{}.json'?", name_or_path)
                                : suggestion(name_or_path, known);
  throw InputError(fmt::format("unknown kernel '{}': it is neither a file nor built in ({}){}", name_or_path,
                               built_in, guess));
}

}  // namespace

Spec parse_spec(std::string_view text, const std::string& path, const SpecFolder& folder,
                const NoteSink& note) {
  const JsonNode tree = parse_json(text, path);
  const Field root{tree, path};
  if (root.find("tune_params_keys") || root.find("results"))
    root.fail("these are results, not a spec; `warptune import` reads them");
  const NoteSink sink = note ? note : [](std::string_view) {};
  Spec spec = is_t1(root) ? read_t1(root, name_from_path(path), folder, sink)
                          : read_spec(root, name_from_path(path), &folder);
  spec.location = path;
  return spec;
}

bool names_a_spec(const std::string& argument) {
  if (is_spec_text(argument)) return true;
  const std::filesystem::path path(argument);
  std::error_code ignored;
  if (path.extension() == ".json" || std::filesystem::exists(path / "spec.json", ignored)) return true;
  return (path.has_extension() || path.has_parent_path()) && std::filesystem::exists(path, ignored);
}

Spec load_spec(const std::string& name_or_path, const NoteSink& note) {
  if (is_spec_text(name_or_path))
    return parse_spec(name_or_path, text_location, DiskFolder{text_location}, note);
  if (auto spec = builtin_spec(name_or_path)) return std::move(*spec);
  const std::filesystem::path file = spec_file(name_or_path);
  const std::string text = read_text_file(file, max_spec_bytes);
  return parse_spec(text, file.string(), DiskFolder{file}, note);
}

}  // namespace warptune
