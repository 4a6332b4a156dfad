#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

enum class RecordingFormat { KernelTuner, T4, Wisdom, Warptune };

/// Says what a run measured. Other tuners' files may omit any of these names.
struct RunNames {
  std::optional<std::string> gpu, kernel;
  std::optional<Problem> problem;
  Origin origin = Origin::Imported;  ///< Emulated times keep that origin when they are imported.

  friend bool operator<(const RunNames& a, const RunNames& b) {
    return std::tie(a.gpu, a.kernel, a.problem, a.origin) < std::tie(b.gpu, b.kernel, b.problem, b.origin);
  }
};

/// What another tuner's file says about one of its runs, and what the run's id is derived from.
struct RunIdentity {
  RunNames names;
  std::string results_hash;
};

/// The contents of a file of results. Another tuner's file has no specs, and a run's GPU name and kernel are
/// empty if the file does not state them.
struct Recording {
  std::filesystem::path file;
  RecordingFormat format = RecordingFormat::Warptune;
  std::vector<StoredSpec> specs;
  std::vector<RunRecord> runs;
  /// Lists each parameter's values in the file's order. Only a Kernel Tuner cache has these.
  std::vector<std::pair<std::string, std::vector<Value>>> parameters;
  /// These remarks are shown to the user, for example that the run was interrupted.
  std::vector<std::string> notes;

  /// Has one entry for each of `runs`, except that it is empty for our JSON export, whose runs have ids.
  std::vector<RunIdentity> identities;

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
};

/// Reads a Kernel Tuner cache, a T4 file, a wisdom file or our JSON export. The format is recognized by
/// content, and the encoding may be any that read_text_file accepts. Time and memory are linear in the number
/// of results. Throws InputError, naming the file and the place.
Recording read_recording(const std::filesystem::path& file);

/// This limits a recording's size after decompression.
inline constexpr std::size_t max_recording_bytes = std::size_t{8} << 30;

}  // namespace warptune
