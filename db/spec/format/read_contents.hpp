#pragma once

#include "db/spec/format/name_table.hpp"
#include "db/spec/format/source_files.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// Reads the keys that say what an array starts with, and how it is compared. Each method throws InputError.
class ContentsReader {
 public:
  /// `sources` is null for a stored spec. Both it and `names` must outlive the reader.
  ContentsReader(const Field& root, const NameTable& names, const SourceGatherer* sources);

  /// Reads `fill`, `tolerance`, `allow_nan` and `expected`. The argument must have its role and its type.
  void read(const Field& field, Argument& argument) const;

  /// Reads the value of an element. If both the value and the type are constant, checks that the value fits.
  Expression element(const Field& field, const TextTemplate& type, AllowedNames allowed) const;

 private:
  std::string data_file(const Field& field) const;
  Fill fill(const Field& field, const TextTemplate& type) const;
  Fill normal_fill(const Field& field) const;
  Tolerance tolerance(const Field& field) const;

  const NameTable& names_;
  const SourceGatherer* sources_;
  std::optional<Tolerance> shared_tolerance_;
};

}  // namespace warptune
