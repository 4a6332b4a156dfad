#pragma once

#include "tuner/capture/capture_record.hpp"

namespace warptune {

struct WatchedRun {
  /// The records of all its processes, joined. Of a kernel's launches, it has the one with the most threads.
  CaptureRecord record;
  std::string failure;  ///< How the program ended, unless it was with status 0.
};

/// Runs a command to its end, with `scratch` as the folder for the files. Its standard output goes to
/// standard error. Throws InputError if it cannot be started, and Error if it cannot be watched.
WatchedRun watch_program(const std::vector<std::string>& command, const CaptureRequest& request,
                         const std::filesystem::path& scratch);

}  // namespace warptune
