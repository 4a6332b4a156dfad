#pragma once

#include <nvrtc.h>

#include <filesystem>
#include <vector>

#include "tuner/process/shared_library.hpp"

namespace warptune {

/// NVRTC, loaded at run time. It is $WARPTUNE_NVRTC if that is set. Otherwise it is the first that is found
/// in the build's toolkit, $CUDA_HOME, $CUDA_PATH, NVIDIA's Python packages beside this installation,
/// /usr/local/cuda or the loader's path.
class Nvrtc {
  void* library_ = open_library();

 public:
  /// Throws Error, saying what to do, if there is none.
  Nvrtc();

  int version = 0;  ///< The version as a number: 1300 for 13.0.
  std::filesystem::path file;
  std::vector<std::filesystem::path> include_dirs;  ///< The folders of CUDA's headers near the library.

#define WARPTUNE_NVRTC(function) \
  decltype(&::function) function = library_function<decltype(&::function)>(library_, #function, "NVRTC")
  // NOLINTBEGIN(bugprone-macro-parentheses)
  WARPTUNE_NVRTC(nvrtcAddNameExpression);
  WARPTUNE_NVRTC(nvrtcCompileProgram);
  WARPTUNE_NVRTC(nvrtcCreateProgram);
  WARPTUNE_NVRTC(nvrtcDestroyProgram);
  WARPTUNE_NVRTC(nvrtcGetCUBIN);
  WARPTUNE_NVRTC(nvrtcGetCUBINSize);
  WARPTUNE_NVRTC(nvrtcGetErrorString);
  WARPTUNE_NVRTC(nvrtcGetLoweredName);
  WARPTUNE_NVRTC(nvrtcGetNumSupportedArchs);
  WARPTUNE_NVRTC(nvrtcGetProgramLog);
  WARPTUNE_NVRTC(nvrtcGetProgramLogSize);
  WARPTUNE_NVRTC(nvrtcGetPTX);
  WARPTUNE_NVRTC(nvrtcGetPTXSize);
  WARPTUNE_NVRTC(nvrtcGetSupportedArchs);
  WARPTUNE_NVRTC(nvrtcVersion);
  // NOLINTEND(bugprone-macro-parentheses)
#undef WARPTUNE_NVRTC

 private:
  static void* open_library();
};

}  // namespace warptune
