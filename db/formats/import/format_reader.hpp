#pragma once

#include <memory>

#include "db/formats/import/recording.hpp"
#include "db/json/json_reader.hpp"

namespace warptune {

/// Reads one format. A file's keys may come in any order, so its format is not known in advance. Each
/// top-level key is offered to every reader, and `finish` is called on the one that found results.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  /// Reads the value of `json.key()` if the key belongs to this format. Otherwise it reads nothing and
  /// returns false.
  virtual bool read_member(JsonReader& json) = 0;
  /// Reads what follows the outermost object, if the format has anything there.
  virtual void read_following_lines(JsonReader& /*json*/) {}

  /// Returns what was read. Throws InputError, to which the caller adds the file's name.
  virtual Recording finish() = 0;

  bool has_results = false;  ///< Whether the file had the key that holds this format's results.
};

std::unique_ptr<FormatReader> kernel_tuner_reader();
std::unique_ptr<FormatReader> t4_reader();
std::unique_ptr<FormatReader> wisdom_reader();
std::unique_ptr<FormatReader> native_reader();

}  // namespace warptune
