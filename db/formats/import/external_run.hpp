#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "db/formats/import/recording.hpp"
#include "db/formats/json_reader.hpp"

namespace warptune {

// What the readers of other tuners' files share.

/// An entry as its file gives it. Times are in the file's unit, which may be stated after the entries.
struct ExternalEntry {
  Config config;
  std::optional<double> time;
  double time_unit_us = 0;  ///< Zero: the file's unit.
  Timing samples;           ///< In the file's unit, whatever the fields' names.
  double compile = 0, measure = 0, verify = 0;
  std::optional<std::int64_t> timestamp_ms;
  Status status = Status::Ok;
  std::string message;

  /// Reads a time, or the string that stands for a failure in its place.
  void read_time(JsonReader& json);
  void read_samples(JsonReader& json);
  void read_timestamp(JsonReader& json);
  /// Fails the entry with the status that `reason`, such as "CompilationFailedConfig", stands for.
  void fail(std::string reason);
};

/// The number that `text` spells in the usual way, or else the text.
Value unquoted(std::string text);

/// A parameter's value. A number in quotes is a number; a list or null becomes text, as Python shows it.
Value read_external_value(JsonReader& json);

/// Makes the recording's one run from its entries, winner included, and names it as the file does.
void add_external_run(Recording& recording, std::vector<ExternalEntry> entries, double unit_us);

/// Names the run of another tuner's file, by `names` where they are given, and derives its id.
void name_external_run(Recording& recording, const RunNames& names);

}  // namespace warptune
