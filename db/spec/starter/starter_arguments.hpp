#pragma once

#include "db/spec/starter/starter.hpp"
#include "db/spec/starter/starter_parameters.hpp"

namespace warptune {

/// Returns the JSON text of a list of strings.
std::string quoted_list(const std::vector<std::string>& texts);

/// Drafts a spec's dimensions and arguments from a kernel's parameters, whose kinds must be set.
class StarterArguments {
 public:
  /// It takes new names from `tuned`, and appends to `advice`. `seen` is null unless there was a real launch.
  StarterArguments(const SourceOutline& outline, const KernelOutline& kernel, StarterParameters& tuned,
                   std::vector<std::string>& advice, const SeenLaunch* seen);

  /// There is at least one.
  const std::vector<std::string>& dimensions() const { return dimensions_; }
  /// Returns the dimensions with their default values.
  NamedIntegers sizes() const;
  const std::vector<DataFile>& data_files() const { return data_files_; }
  /// Each is JSON text.
  const std::vector<std::string>& arguments() const { return arguments_; }
  /// Returns the names that the launch passes, or nothing if it passes what it would by default.
  std::vector<std::string> passed() const { return has_tensor_map_ ? passed_ : std::vector<std::string>{}; }
  bool writes() const { return writes_; }

 private:
  void add_dimensions(const Declaration& declaration);
  std::string unique_argument_name(std::string name);
  /// Returns the JSON text of the element type, or "" if it is unknown.
  std::string type_of(const Declaration& declaration) const;

  // These return the keys of an argument that follow its name.
  std::string keys_of(const Declaration& declaration, const std::string& name);
  std::string scalar_keys(const Declaration& declaration, const std::string& name);
  std::string array_keys(const Declaration& declaration, const std::string& name);
  std::string seen_array_keys(const Declaration& declaration, const std::string& name,
                              const SeenArray& array);
  /// Returns "" if a field of the struct cannot be described.
  std::string item_fields(const Declaration& item) const;

  /// Adds the array that a texture or a tensor map is made of, and returns its name as JSON text.
  std::string add_backing_array(const std::string& name, std::string_view type);
  void add_symbol(Declaration constant);

  const KernelOutline& kernel_;
  StarterParameters& tuned_;
  std::vector<std::string>& advice_;
  const SeenLaunch* seen_;
  NamedIntegers seen_sizes_;
  std::vector<DataFile> data_files_;
  std::vector<std::string> dimensions_, arguments_, passed_;
  std::map<const Declaration*, std::string> dimension_of_;
  std::set<std::string> argument_names_;
  bool writes_ = false, has_tensor_map_ = false;
};

}  // namespace warptune
