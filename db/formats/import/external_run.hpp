#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "db/formats/import/recording.hpp"
#include "db/json/json_reader.hpp"

namespace warptune {

// The readers of other tuners' files share these types and functions.

/// One candidate's result as another tuner's file gives it. Times are in the file's unit, which may be stated
/// after the entries.
struct ExternalEntry {
  Config config;
  std::optional<double> time;
  double time_unit_us = 0;  ///< Zero means that `time` is in the file's unit.
  Timing samples;           ///< These are in the file's unit, not in microseconds.
  double compile = 0, measure = 0, verify = 0;
  std::optional<std::int64_t> timestamp_ms;
  Status status = Status::Ok;
  std::string message;

  /// Reads a time, or a string in its place that names a failure.
  void read_time(JsonReader& json);
  void read_samples(JsonReader& json);
  void read_timestamp(JsonReader& json);
  /// Fails the entry with the status that `reason`, such as "CompilationFailedConfig", stands for.
  void fail(std::string reason);
};

/// Returns the number that `text` spells if it would be printed the same way, and otherwise the text.
Value unquoted(std::string text);

/// Reads a parameter's value. A number in quotes becomes a number. A list or null becomes the text that
/// Python prints for it.
Value read_external_value(JsonReader& json);

/// Builds the recording's one run, including its finalists, from the entries. The run gets the names that the
/// file gives.
void add_external_run(Recording& recording, std::vector<ExternalEntry> entries, double unit_us);

/// Sets the GPU, kernel and size of an imported run, preferring `names` to the file's own, and derives its
/// id.
void name_external_run(Recording& recording, const RunNames& names);

}  // namespace warptune
