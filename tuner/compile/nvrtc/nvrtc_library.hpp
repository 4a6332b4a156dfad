#pragma once

#include <nvrtc.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/process/shared_library.hpp"

namespace warptune {

/// A libnvrtc that has been loaded, and why it was chosen.
struct ChosenNvrtc {
  void* handle = nullptr;
  int version = 0;  ///< The version as a number: 1300 for 13.0.
  std::string reason;
  std::string driver_mismatch;  ///< If the driver cannot load its machine code, says so and what to do.
};

/// Loads $WARPTUNE_NVRTC if that is set. Otherwise loads the first NVRTC whose machine code the driver can
/// load, from cuda_roots or else the loader's path. If all are too new for the driver, it takes the first,
/// which still serves `warptune check`. Throws Error, saying what to do, if there is none.
ChosenNvrtc choose_nvrtc();

/// The chosen NVRTC, with its headers and its functions.
class Nvrtc : public ChosenNvrtc {
 public:
  Nvrtc();

  std::filesystem::path file;
  std::vector<std::filesystem::path> include_dirs;  ///< The folders of CUDA's headers near the library.

#define WARPTUNE_NVRTC(function) \
  decltype(&::function) function = library_function<decltype(&::function)>(handle, #function, "NVRTC")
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
};

}  // namespace warptune
