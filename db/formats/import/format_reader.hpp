#pragma once

#include <memory>

#include "db/formats/import/recording.hpp"
#include "db/formats/json_reader.hpp"

namespace warptune {

/// Reads one format. JSON's keys come in any order, so every format is offered each outermost key, and the
/// one that met its results finishes the job.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  /// Reads the value of `json.key()` if the key belongs to this format; otherwise false, with nothing read.
  virtual bool read_member(JsonReader& json) = 0;
  virtual bool has_results() const = 0;
  /// Throws InputError without naming the file.
  virtual Recording finish() = 0;
};

std::unique_ptr<FormatReader> kernel_tuner_reader();
std::unique_ptr<FormatReader> t4_reader();
std::unique_ptr<FormatReader> native_reader();

}  // namespace warptune
