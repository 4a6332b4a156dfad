#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/spec/starter/source_outline.hpp"

namespace warptune {

/// The part of a starter spec that is guessed from names: what to tune, and how that shapes the launch.
class StarterParameters {
 public:
  struct LaunchShape {
    std::vector<std::string> grid, block;  ///< Expressions.
  };

  /// All three must outlive it. It adds to `advice`.
  StarterParameters(const SourceOutline& outline, const KernelOutline& kernel,
                    std::vector<std::string>& advice);

  /// A name like `wanted` that expressions can use and nothing else has.
  std::string unique_name(std::string wanted);

  /// The value of a constant expression in C, if ours reads it the same way.
  std::optional<std::int64_t> integer_in(const std::string& text, int depth = 0) const;

  /// A thread for each element of a problem with these dimensions, at least one. May add parameters.
  LaunchShape geometry(const std::vector<std::string>& dimensions);

  /// The kernel's name with its template arguments, as a text template.
  const std::string& launched() const { return launched_; }

  /// The label that stands for each of the template's type parameters.
  const std::map<std::string, std::string>& type_labels() const { return type_labels_; }

  /// Members of the spec's objects of these names, as JSON.
  const std::vector<std::string>& defines() const { return defines_; }
  const std::vector<std::string>& labels() const { return labels_; }
  const std::vector<std::string>& parameters() const { return parameters_; }

 private:
  void add_parameter(const std::string& name, std::optional<std::int64_t> given, bool is_macro);
  void add_macros();
  std::string template_arguments();
  std::size_t axes() const;

  /// A parameter that seems to size the block along an axis, or else a new one.
  std::string block_size(bool second);

  const SourceOutline& outline_;
  const KernelOutline& kernel_;
  std::vector<std::string>& advice_;
  std::set<std::string> taken_;
  std::vector<std::string> defines_, labels_, parameters_, block_sizes_;
  std::string launched_, tile_;
  std::map<std::string, std::string> type_labels_;
};

}  // namespace warptune
