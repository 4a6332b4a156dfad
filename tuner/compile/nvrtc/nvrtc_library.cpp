#include "tuner/compile/nvrtc/nvrtc_library.hpp"

#include <fmt/core.h>

#include "db/base/locations.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

/// Returns the folders that may hold the library, best first. An empty path stands for the loader's own
/// search.
std::vector<fs::path> nvrtc_folders() {
  std::vector<fs::path> roots{fs::path(WARPTUNE_CUDA_INCLUDE_DIR).parent_path()};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment_variable(variable)) roots.emplace_back(*root);
  }
  for (const char* package : {"../nvidia/cu13", "../nvidia/cuda_nvrtc"}) {
    if (const auto root = installed_file(package)) roots.push_back(*root);
  }
  roots.emplace_back("/usr/local/cuda");

  std::vector<fs::path> folders;
  for (const fs::path& root : roots) {
    folders.push_back(root / "lib64");
    folders.push_back(root / "lib");
  }
  folders.emplace_back();
  return folders;
}

}  // namespace

void* Nvrtc::open_library() {
  if (const auto chosen = environment_variable("WARPTUNE_NVRTC")) {
    if (void* library = dlopen(chosen->c_str(), RTLD_LAZY)) return library;
    throw Error(fmt::format("WARPTUNE_NVRTC does not name NVRTC: {}", dlerror()));
  }
  for (const fs::path& folder : nvrtc_folders()) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
      if (void* library = dlopen((folder / name).c_str(), RTLD_LAZY)) return library;
    }
  }
  throw Error(
      "NVRTC (libnvrtc.so.12 or .13) was not found. Install the CUDA Toolkit or NVIDIA's nvidia-cuda-nvrtc "
      "package, and set CUDA_HOME, or set WARPTUNE_NVRTC to the library");
}

Nvrtc::Nvrtc() {
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  version = major * 100 + minor;

  Dl_info found{};
  dladdr(reinterpret_cast<void*>(nvrtcVersion), &found);
  file = fs::canonical(found.dli_fname);
  // NVRTC loads this by its bare name, which fails where its folder is not on the loader's path.
  dlopen((file.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor)).c_str(), RTLD_LAZY);

  // These are a toolkit's headers, CCCL's own folder since CUDA 13, and CUDA 12's separate Python packages.
  const fs::path root = file.parent_path().parent_path();
  for (const char* folder : {"include", "include/cccl", "../cuda_runtime/include", "../cuda_cccl/include",
                             "../cuda_nvcc/include"}) {
    if (fs::is_directory(root / folder)) include_dirs.push_back((root / folder).lexically_normal());
  }
  // A distribution's packages put the library under /usr/lib/<triplet>.
  if (include_dirs.empty() && fs::exists(root / "../include/nvrtc.h"))
    include_dirs.push_back(root / "../include");
}

}  // namespace warptune
