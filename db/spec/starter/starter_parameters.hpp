#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/spec/starter/seen_values.hpp"
#include "db/spec/starter/source_outline.hpp"

namespace warptune {

/// Guesses which two of the dimensions are the sides of an image. There must be at least one.
std::pair<std::string, std::string> width_and_height(const std::vector<std::string>& dimensions);

/// Guesses from the names in a source which parameters to tune, and how the grid and block depend on them.
class StarterParameters {
 public:
  struct LaunchShape {
    std::vector<std::string> grid, block;  ///< Each item is the text of an expression.
  };

  /// All three arguments must outlive this object, which appends its guesses to `advice`.
  StarterParameters(const SourceOutline& outline, const KernelOutline& kernel,
                    std::vector<std::string>& advice);

  /// Returns a name like `wanted` that is valid in expressions and is not yet in use.
  std::string unique_name(std::string wanted);

  /// Returns a launch shape with one thread per element of the problem, which must have at least one
  /// dimension. This may add parameters.
  LaunchShape geometry(const std::vector<std::string>& dimensions);

  /// Returns a launch shape that gives that of a real launch with the default configuration. This may add
  /// parameters.
  LaunchShape geometry(const NamedIntegers& sizes, const SeenLaunch& seen);

  bool tunes(const std::string& name) const { return usual_.contains(name); }

  /// Returns the kernel's name with its template arguments, in the form of a TextTemplate.
  const std::string& launched() const { return launched_; }

  /// Returns the label that stands for each of the template's type parameters.
  const std::map<std::string, std::string>& type_labels() const { return type_labels_; }

  /// These return the members of the spec's objects "defines", "labels" and "parameters", as JSON text.
  const std::vector<std::string>& defines() const { return defines_; }
  const std::vector<std::string>& labels() const { return labels_; }
  const std::vector<std::string>& parameters() const { return parameters_; }

 private:
  void add_parameter(const std::string& name, std::optional<std::int64_t> given, std::string_view more_keys);
  void add_macros();
  std::string template_arguments();
  bool uses_second_axis(const std::string& variable) const;

  /// Returns an argument of one of the kernel's attributes as a spec's expression, if it can be one.
  std::optional<std::string> attribute(const std::string& name, std::size_t position) const;

  /// Returns a parameter that appears to be the block's size along an axis. Adds one if there is none.
  std::string block_size(bool second);
  std::string seen_block_size(std::size_t axis, std::int64_t threads, bool is_flat);

  const SourceOutline& outline_;
  const KernelOutline& kernel_;
  std::vector<std::string>& advice_;
  std::set<std::string> taken_;
  std::map<std::string, std::int64_t> usual_;  ///< The default of each parameter of the source.
  std::vector<std::string> defines_, labels_, parameters_, block_sizes_;
  std::string launched_, tile_;
  std::map<std::string, std::string> type_labels_;
};

}  // namespace warptune
