#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// Finds what this machine has of CUDA.

namespace warptune {

/// A folder that has, or may have, `lib` or `lib64` in it: a toolkit, or one of NVIDIA's Python packages.
struct CudaRoot {
  std::filesystem::path path;
  std::string reason;  ///< How it was found, in words that follow "it is", such as "in CUDA_HOME".
};

/// Returns the roots that exist, best first: $CUDA_HOME, $CUDA_PATH, the build's toolkit, NVIDIA's Python
/// packages, and the toolkits in their usual places.
std::vector<CudaRoot> cuda_roots();

/// Returns the files that may be NVRTC, best first, each with the reason of its CudaRoot. The last ones are
/// bare names, for the loader to find.
std::vector<std::pair<std::filesystem::path, std::string>> nvrtc_files();

/// Returns the program that WARPTUNE_NVCC names, or else the first nvcc of cuda_roots, or else of the PATH.
std::optional<std::filesystem::path> find_nvcc();

/// Returns the folder of an option such as "--system-include=$CUTLASS/include", with its variable expanded.
/// Returns nothing if the option does not start with `prefix`. Throws InputError if the variable is not set.
std::optional<std::string> folder_in_option(const std::string& option, std::string_view prefix);

/// Returns the paths that match a shell pattern under `folder`, in reverse order of their names.
std::vector<std::filesystem::path> matching_paths(const std::filesystem::path& folder,
                                                  const std::string& pattern);

/// Returns the newest CUDA that the driver supports, such as 12040 for 12.4, or nothing if there is no
/// driver. It loads the driver's library, but does not initialise it.
std::optional<int> driver_cuda_version();

/// Says how to install NVRTC and the headers of a major version of CUDA, and have warptune find them.
std::string cuda_install_advice(int major);

}  // namespace warptune
