#pragma once

#include <cuda.h>

#include <span>

#include "tuner/capture/capture_record.hpp"
#include "tuner/cupti/cupti_types.hpp"

namespace warptune {

/// Saves one launch of the watched program: its arguments, and its arrays before and after. It waits for the
/// launch's stream. Its methods throw Error, and it removes its files unless `finish` has returned.
class LaunchRecorder {
 public:
  /// Call it before the launch. The files' names start with `prefix`, and they may take `max_bytes`.
  LaunchRecorder(const cupti::LaunchParameters& launch, std::span<const std::string> symbols,
                 std::filesystem::path prefix, std::int64_t max_bytes);
  ~LaunchRecorder();
  LaunchRecorder(const LaunchRecorder&) = delete;
  LaunchRecorder& operator=(const LaunchRecorder&) = delete;

  /// Call it after the launch.
  SeenLaunch finish();

  /// Returns whether work in the stream runs now, instead of being captured into a graph.
  static bool runs_now(void* stream);

 private:
  void read_arguments(const cupti::LaunchParameters& launch);
  void find_arrays();
  void find_symbols(std::span<const std::string> symbols);
  std::string save(std::uint64_t address, std::int64_t bytes, const char* extension);

  CUstream stream_;
  CUfunction function_;
  std::filesystem::path prefix_;
  std::int64_t bytes_left_;
  SeenLaunch seen_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace warptune
