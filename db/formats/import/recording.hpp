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

enum class RecordingFormat { KernelTuner, T4, Warptune };

/// Says what a run measured. Other tuners' files may omit any of these names.
struct RunNames {
  std::optional<std::string> gpu, kernel;
  std::optional<Problem> problem;
  Origin origin = Origin::Imported;  ///< Emulated times keep that origin when they are imported.

  friend bool operator<(const RunNames& a, const RunNames& b) {
    return std::tie(a.gpu, a.kernel, a.problem, a.origin) < std::tie(b.gpu, b.kernel, b.problem, b.origin);
  }
};

/// The contents of a file of results. Another tuner's file gives one run and no spec. That run's GPU name and
/// kernel are empty if neither the file nor the caller names them.
struct Recording {
  std::filesystem::path file;
  RecordingFormat format = RecordingFormat::Warptune;
  std::vector<StoredSpec> specs;
  std::vector<RunRecord> runs;
  /// Lists each parameter's values in the file's order. Only a Kernel Tuner cache has these.
  std::vector<std::pair<std::string, std::vector<Value>>> parameters;
  /// These remarks are shown to the user, for example that the run was interrupted.
  std::vector<std::string> notes;

  RunNames names;            ///< The names that another tuner's file gives.
  std::string results_hash;  ///< The hash of that file's results, from which the run's id is derived.

  /// Returns false if the file names each of its runs, as our JSON export and our T4 export of several runs
  /// do.
  bool takes_names() const { return !results_hash.empty(); }

  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    notes.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
};

/// Reads a Kernel Tuner cache, a T4 file or our JSON export. The format is recognized by content, and the
/// encoding may be any that read_text_file accepts. Time and memory are linear in the number of results.
/// `names` replace those in another tuner's file. Throws InputError, naming the file and the place.
Recording read_recording(const std::filesystem::path& file, const RunNames& names = {});

/// This limits a recording's size after decompression.
inline constexpr std::size_t max_recording_bytes = std::size_t{8} << 30;

}  // namespace warptune
