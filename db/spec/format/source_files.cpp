#include "db/spec/format/source_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "db/base/transformed.hpp"
#include "db/spec/format/data_path.hpp"
#include "db/spec/format/source_scan.hpp"

namespace warptune {
namespace {

/// Files that were written on Windows have backslashes.
std::filesystem::path portable_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

[[noreturn]] void refuse_missing_file(const Field& path) {
  path.fail("there is no file '{}' (paths start from this file's folder)", path.text());
}

/// Returns the value of the option at `position`. It may be written as "-Ivalue", as "--long=value" or as two
/// options, in which case `position` advances to the second.
std::optional<std::string> option_value(const std::vector<std::pair<Field, std::string>>& options,
                                        std::size_t& position, std::string_view short_name,
                                        std::string_view long_name) {
  const std::string& option = options[position].second;
  const std::string_view name = option.starts_with(long_name) ? long_name : short_name;
  if (!option.starts_with(name)) return std::nullopt;
  std::string value = option.substr(std::min(option.find_first_not_of("= ", name.size()), option.size()));
  if (value.empty() && position + 1 < options.size()) value = options[++position].second;
  if (value.empty() || value.find('{') != std::string::npos)
    options[position].first.fail("{} needs a fixed path", name);
  return value;
}

/// Returns a folder that the compiler reads by itself. One that starts with a variable is expanded there.
std::string from_any_folder(const std::string& path, const SpecFolder& folder) {
  return path.starts_with('$')
             ? path
             : with_doubled_braces((folder.location() / portable_path(path)).lexically_normal());
}

/// Records the #defines that always take effect, which are those outside every conditional except an include
/// guard.
void add_defines(const std::vector<Directive>& directives, const std::string& file,
                 std::map<std::string, SourceGatherer::Define>& defines) {
  const bool guarded = directives.size() > 2 && directives[0].name == "ifndef" &&
                       directives[1].name == "define" && directives[1].operands.size() == 1 &&
                       std::ranges::count(directives, 0, &Directive::depth) == 1;
  for (std::size_t i = guarded ? 2 : 0; i < directives.size(); ++i) {
    const Directive& directive = directives[i];
    if (directive.name != "define" || directive.operands.empty() || directive.depth > (guarded ? 1 : 0))
      continue;
    std::string replacement;
    for (const SourceToken& token : std::span(directive.operands).subspan(1)) replacement += token.text;
    defines.emplace(directive.operands[0].text,
                    SourceGatherer::Define{fmt::format("{}:{}", file, directive.line), replacement});
  }
}

}  // namespace

void SourceGatherer::add_include_dir(const std::string& dir) {
  // CUDA's own include folders are ignored, because the compiler brings the version that matches it.
  const std::filesystem::path path = portable_path(dir);
  if (!folder_.find(path / "cuda_runtime.h") && !folder_.find(path / "cuda/std/version"))
    include_dirs_.push_back(path);
}

std::vector<std::pair<Field, std::string>> SourceGatherer::take_options(
    const std::vector<std::pair<Field, std::string>>& options) {
  std::vector<std::pair<Field, std::string>> kept;
  std::vector<std::size_t> headers;
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (const auto dir = option_value(options, i, "-I", "--include-path")) {
      add_include_dir(*dir);
    } else if (const auto system = option_value(options, i, "-isystem", "--system-include")) {
      kept.emplace_back(options[i].first, "--system-include=" + from_any_folder(*system, folder_));
    } else if (const auto libraries = option_value(options, i, "-L", "--library-path")) {
      kept.emplace_back(options[i].first, "--library-path=" + from_any_folder(*libraries, folder_));
    } else if (const auto header = option_value(options, i, "-include", "--pre-include")) {
      headers.push_back(kept.size());
      kept.emplace_back(options[i].first, *header);
    } else if (!options[i].second.empty()) {
      kept.push_back(options[i]);
    }
  }
  for (const std::size_t position : headers) {
    const std::filesystem::path beside_spec;
    std::string& option = kept[position].second;
    option = "--pre-include=" + queue_header(option, &beside_spec).value_or(option);
  }
  return kept;
}

std::vector<std::pair<Field, std::string>> SourceGatherer::take_options(const std::vector<Field>& options) {
  return take_options(
      transformed(options, [](const Field& field) { return std::pair(field, field.text()); }));
}

std::string SourceGatherer::add_source(const Field& path, const std::filesystem::path& fallback_dir) {
  std::filesystem::path file = portable_path(path.text());
  if (!folder_.find(file)) file = fallback_dir / file;
  if (!folder_.find(file)) refuse_missing_file(path);
  return path.located([&] {
    std::string key = queue_file(file).value();
    read_pending();
    return key;
  });
}

std::string SourceGatherer::data_file(const Field& path) const {
  const std::filesystem::path given = portable_path(path.text());
  if (const auto found = folder_.find(given)) return *found;
  if (path.text().find('{') == std::string::npos) refuse_missing_file(path);
  return with_doubled_braces(folder_.location()) / given;
}

std::optional<SourceGatherer::Define> SourceGatherer::overriding_define(const std::string& name) const {
  const auto found = defines_.find(name);
  return found == defines_.end() || disabled_defines_.contains(name) ? std::nullopt
                                                                     : std::optional{found->second};
}

std::optional<std::string> SourceGatherer::queue_file(const std::filesystem::path& path) {
  const auto found = folder_.find(path);
  if (!found) return std::nullopt;
  if (const auto known = keys_.find(*found); known != keys_.end()) return known->second;
  if (keys_.size() == max_source_files)
    throw InputError(fmt::format("more than {} source files", max_source_files));

  const std::filesystem::path normal = path.lexically_normal();
  const std::string name = normal.filename().string();
  std::string key = normal.is_absolute() || *normal.begin() == ".." ? "external/" + name : normal.string();
  for (int copy = 2; files_.contains(key); ++copy) key = fmt::format("external/{}/{}", copy, name);
  files_.emplace(key, "");
  keys_.emplace(*found, key);
  pending_.push_back({key, *found, path});
  return key;
}

std::optional<std::string> SourceGatherer::queue_header(const std::string& name,
                                                        const std::filesystem::path* includer) {
  const std::filesystem::path path = portable_path(name);
  if (auto key = includer ? queue_file(includer->parent_path() / path) : std::nullopt) return key;
  for (const std::filesystem::path& dir : include_dirs_) {
    if (auto key = queue_file(dir / path)) return key;
  }
  return std::nullopt;
}

void SourceGatherer::read_pending() {
  while (!pending_.empty()) {
    const Pending file = std::move(pending_.back());
    pending_.pop_back();
    const std::string text = folder_.read(file.found);
    bytes_ += text.size();
    if (bytes_ > max_source_bytes)
      throw InputError(fmt::format("more than {} MiB of sources", max_source_bytes >> 20));
    files_[file.key] = rewritten(file, text);
  }
}

std::string SourceGatherer::rewritten(const Pending& file, const std::string& text) {
  const ScannedSource source = scan_source(text);
  const std::string shown = file.path.lexically_normal().string();
  add_template_parameters(source.code, template_parameters_);
  add_defines(source.directives, shown, defines_);

  std::string result = shown == file.key ? "" : fmt::format("#line 1 {}\n", to_json(Value{shown}));
  const char* copied = text.data();
  for (const Directive& directive : source.directives) {
    if (directive.operands.empty()) continue;
    const std::string_view written = directive.operands[0].text;
    if ((directive.name == "define" || directive.name == "undef") && disabled_defines_.contains(written))
      result.append(std::exchange(copied, written.data()), written.data()).append("warptune_replaces_");
    if (directive.name != "include") continue;
    if (written.size() < 3 || (written[0] != '"' && written[0] != '<')) continue;
    // A header that is not found is left to the compiler. It may be CUDA's, or be in an inactive #if.
    const auto key = queue_header(std::string{written.substr(1, written.size() - 2)},
                                  written[0] == '"' ? &file.path : nullptr);
    if (!key) continue;
    result.append(copied, written.data()).append("\"" + *key + "\"");
    copied = written.data() + written.size();
  }
  return result.append(copied, text.data() + text.size());
}

}  // namespace warptune
