#pragma once

#include "db/spec/format/name_table.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Reads launches of a spec whose arguments have been read. Each method throws InputError.
class LaunchReader {
 public:
  /// Both must outlive the reader.
  LaunchReader(const std::vector<Argument>& arguments, const NameTable& names)
      : arguments_(arguments), names_(names) {}

  /// Reads the list under `key`, which may be absent.
  std::vector<Launch> list(const Field& owner, std::string_view key) const;

  /// Reads the owner's `launches`, of which there must be at least one, or the `function` that stands for
  /// them.
  std::vector<Launch> required(const Field& owner) const;

  /// Returns a call of the host function that `name` names, with the default arguments.
  Launch function(const Field& name) const;

 private:
  Launch launch(const Field& field) const;
  Launch memset(const Field& field) const;
  Launch kernel(const Field& field) const;
  std::array<Expression, 3> extent(const Field& field) const;
  std::vector<std::string> passed(const std::optional<Field>& given) const;
  std::pair<std::string, std::string> swapped_pair(const Field& field) const;

  const std::vector<Argument>& arguments_;
  const NameTable& names_;
};

}  // namespace warptune
