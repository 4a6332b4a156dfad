#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "db/model/records.hpp"

namespace warptune {

enum class RecordingFormat { KernelTuner, T4, Warptune };

/// What a run is of. Other tuners' files may leave any of it unsaid.
struct RunNames {
  std::optional<std::string> gpu, kernel;
  std::optional<Problem> problem;
  Origin origin = Origin::Imported;  ///< Times that no GPU measured stay marked as such.

  friend bool operator<(const RunNames& a, const RunNames& b) {
    return std::tie(a.gpu, a.kernel, a.problem, a.origin) < std::tie(b.gpu, b.kernel, b.problem, b.origin);
  }
};

/// What a file of results holds. Another tuner's file gives one run, of origin Imported, and no spec; its
/// GPU's name and its kernel are empty where neither the file nor the caller names them.
struct Recording {
  std::filesystem::path file;
  RecordingFormat format = RecordingFormat::Warptune;
  std::vector<StoredSpec> specs;
  std::vector<RunRecord> runs;
  /// From a Kernel Tuner cache: each parameter's values, in the file's order. Otherwise empty.
  std::vector<std::pair<std::string, std::vector<Value>>> parameters;
  /// What the user should know of how the file was read, such as that it was interrupted.
  std::vector<std::string> notes;

  RunNames names;            ///< What another tuner's file says itself.
  std::string results_hash;  ///< Of such a file's one run.

  /// False where the file names each of its runs: our own JSON, and our T4 export of several.
  bool takes_names() const { return !results_hash.empty(); }
};

/// Reads a Kernel Tuner cache, a T4 file or our own JSON export, told apart by content and saved in any way
/// that read_text_file takes. Time and memory are linear in the number of results. Throws InputError, naming
/// the file and the place. `names` replace those of another tuner's file.
Recording read_recording(const std::filesystem::path& file, const RunNames& names = {});

/// The most that a recording may unpack to.
inline constexpr std::size_t max_recording_bytes = std::size_t{8} << 30;

}  // namespace warptune
