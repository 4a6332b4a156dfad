#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/spec/format/field.hpp"

namespace warptune {

inline constexpr std::size_t max_source_bytes = std::size_t{64} << 20;  ///< Of all of a spec's sources.
inline constexpr std::size_t max_source_files = 2000;

/// What stands before an expression of `i`, in place of a data file's path, where a T1 file gives expected
/// values by formula. No absolute path starts like it.
inline constexpr std::string_view formula_prefix = "formula:";

/// The files around a spec, on disk or embedded.
class SpecFolder {
 public:
  virtual ~SpecFolder() = default;

  /// The one true name of the file at `path`, which is absolute or relative to the spec. Nothing if there
  /// is no such file.
  virtual std::optional<std::string> find(const std::filesystem::path& path) const = 0;

  /// The text of a file that was found. Throws InputError.
  virtual std::string read(const std::string& found) const = 0;
};

/// Gathers sources with the local headers that they include, for a compiler that reads no folder of ours:
/// each such #include is rewritten to its header's key. Everything throws InputError.
///
/// A key is the path from the spec's folder. A file outside that folder gets a key under "external/", so
/// that no key leads outside it, and a #line that gives messages its real path.
class SourceGatherer {
 public:
  explicit SourceGatherer(const SpecFolder& folder) : folder_(folder) {}

  void add_include_dir(const std::string& dir);

  /// Acts on the compiler options that name a folder or a header, and returns the options to compile with,
  /// as their fields and texts.
  std::vector<std::pair<Field, std::string>> take_options(const std::vector<Field>& options);

  /// Returns the key of the source that `path` names, from the spec's folder or else from `fallback_dir`.
  std::string add_source(const Field& path, const std::filesystem::path& fallback_dir = {});

  /// The true name of a data file.
  std::string data_file(const Field& path) const;

  /// Where a source has a #define of `name` that would replace the compiler's, as "file:line".
  std::optional<std::string> overriding_define(const std::string& name) const;

  /// Whether a source declares a template parameter of this name, which a macro would break.
  bool is_template_parameter(const std::string& name) const { return template_parameters_.contains(name); }

  std::map<std::string, std::string> take_files() { return std::move(files_); }

 private:
  struct Pending {
    std::string key, found;
    std::filesystem::path path;
  };

  std::optional<std::string> enlist(const std::filesystem::path& path);
  std::optional<std::string> enlist_header(const std::string& name, const std::filesystem::path* includer);
  void read_pending();
  std::string rewritten(const Pending& file, const std::string& text);

  const SpecFolder& folder_;
  std::vector<std::filesystem::path> include_dirs_;
  std::map<std::string, std::string> keys_;  ///< By true name.
  std::map<std::string, std::string> files_;
  std::vector<Pending> pending_;
  std::size_t bytes_ = 0;
  std::map<std::string, std::string> defines_;
  std::set<std::string> template_parameters_;
};

}  // namespace warptune
