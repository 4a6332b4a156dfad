#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/spec/format/field.hpp"

namespace warptune {

inline constexpr std::size_t max_source_bytes = std::size_t{64} << 20;  ///< The limit for a whole spec.
inline constexpr std::size_t max_source_files = 2000;

/// When a T1 file gives expected values by a formula, this prefix and an expression of `i` take the place of
/// the data file's path. No absolute path starts with it.
inline constexpr std::string_view formula_prefix = "formula:";

/// Gives access to the files that a spec refers to, on disk or embedded in the binary.
class SpecFolder {
 public:
  virtual ~SpecFolder() = default;

  /// Returns the canonical name of the file at `path`, which is absolute or relative to the spec. Returns
  /// nothing if there is no such file.
  virtual std::optional<std::string> find(const std::filesystem::path& path) const = 0;

  /// Returns the text of a file, given its canonical name. Throws InputError.
  virtual std::string read(const std::string& found) const = 0;

  /// Returns the absolute path of the folder that paths are relative to, or an empty path if it is not on
  /// disk.
  virtual std::filesystem::path location() const { return {}; }
};

/// Gathers sources and the local headers that they include, so that they can be compiled without access to
/// the spec's folder. Each file gets a key, and each local #include is rewritten to that key. Each method
/// throws InputError for a mistake in the spec.
///
/// A key is the path from the spec's folder. A file outside that folder gets a key under "external/", so that
/// no key contains "..", and a #line directive, so that compiler messages show its real path.
class SourceGatherer {
 public:
  explicit SourceGatherer(const SpecFolder& folder) : folder_(folder) {}

  void add_include_dir(const std::string& dir);

  /// Applies the compiler options that name an include folder or a header. Each option is a text, with the
  /// field that it is from. Returns those that the compiler still needs.
  std::vector<std::pair<Field, std::string>> take_options(
      const std::vector<std::pair<Field, std::string>>& options);
  std::vector<std::pair<Field, std::string>> take_options(const std::vector<Field>& options);

  /// Returns the key of the source that `path` names, from the spec's folder or else from `fallback_dir`.
  std::string add_source(const Field& path, const std::filesystem::path& fallback_dir = {});

  /// Returns the canonical name of a data file, or an absolute path with expressions (see data_path.hpp).
  std::string data_file(const Field& path) const;

  /// Makes the sources that are added later define another name wherever they #define this one.
  void disable_define(const std::string& name) { disabled_defines_.insert(name); }

  struct Define {
    std::string place;  ///< Its "file:line".
    std::string replacement;
  };

  /// Returns the #define of `name` that would override a -D option, if a source has one.
  std::optional<Define> overriding_define(const std::string& name) const;

  /// Returns whether a source declares a template parameter of this name, which a macro would break.
  bool is_template_parameter(const std::string& name) const { return template_parameters_.contains(name); }

  std::map<std::string, std::string> take_files() { return std::move(files_); }

 private:
  struct Pending {
    std::string key, found;
    std::filesystem::path path;
  };

  std::optional<std::string> queue_file(const std::filesystem::path& path);
  std::optional<std::string> queue_header(const std::string& name, const std::filesystem::path* includer);
  void read_pending();
  std::string rewritten(const Pending& file, const std::string& text);

  const SpecFolder& folder_;
  std::vector<std::filesystem::path> include_dirs_;
  std::map<std::string, std::string> keys_;  ///< The key for each canonical name.
  std::map<std::string, std::string> files_;
  std::vector<Pending> pending_;
  std::size_t bytes_ = 0;
  std::map<std::string, Define> defines_;
  std::set<std::string, std::less<>> disabled_defines_;
  std::set<std::string> template_parameters_;
};

}  // namespace warptune
