#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "db/formats/import/parameter_types.hpp"
#include "db/formats/import/recording.hpp"
#include "db/json/json_reader.hpp"

namespace warptune {

// The readers of other tuners' files share these types and functions.

/// One candidate's result as another tuner's file gives it. Times are in the file's unit, which may be stated
/// after the entries.
struct ExternalEntry {
  Config config;
  std::optional<double> time;
  double time_unit_us = 0;  ///< The unit of `time` and `samples`, or zero if it is the file's unit.
  Timing samples;           ///< These are not in microseconds.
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

/// A file's entries, grouped by the run that they belong to.
using EntriesByRun = std::map<RunNames, std::vector<ExternalEntry>>;

/// Reads a name. Returns nothing for null or blank text.
std::optional<std::string> read_optional_name(JsonReader& json);

/// Reads a list of distinct names.
std::vector<std::string> read_parameter_names(JsonReader& json);

/// Adds a note unless the file states version 1 of its format.
void note_version(Recording& recording, const std::string& version);

/// Reads a number or a list of numbers as a size. Returns nothing if it is anything else, such as an
/// expression.
std::optional<Problem> read_external_size(JsonReader& json);

/// Reads a parameter's value. A number in quotes becomes a number. A list or null becomes the text that
/// Python prints for it.
Value read_external_value(JsonReader& json);

/// Builds the recording's runs, including their finalists. `floats` names parameters that are known to be
/// floats even if all of their values in the entries are whole.
void add_external_runs(Recording& recording, EntriesByRun entries, double unit_us,
                       FloatParameters floats = {});

/// Sets the GPU, kernel, size and id of each run from the recording's identities.
void name_external_runs(Recording& recording);

}  // namespace warptune
