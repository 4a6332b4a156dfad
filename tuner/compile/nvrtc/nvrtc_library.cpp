#include "tuner/compile/nvrtc/nvrtc_library.hpp"

#include <fmt/core.h>

#include "db/base/locations.hpp"
#include "tuner/compile/cuda_installations.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

/// Returns nothing if the file cannot be loaded, and dlerror then says why.
std::optional<ChosenNvrtc> load_nvrtc(const fs::path& file, const std::string& reason) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY);
  void* get_version = handle != nullptr ? dlsym(handle, "nvrtcVersion") : nullptr;
  if (get_version == nullptr) return std::nullopt;
  int major = 0;
  int minor = 0;
  reinterpret_cast<decltype(&nvrtcVersion)>(get_version)(&major, &minor);
  return ChosenNvrtc{handle, major * 100 + minor, "it is " + reason};
}

}  // namespace

ChosenNvrtc choose_nvrtc() {
  constexpr int oldest_version = 1200;
  // A driver loads the machine code of every NVRTC up to its own major version, whatever the minor one.
  const std::optional<int> driver = driver_cuda_version();
  const int driver_major = driver.value_or(0) / 1000;
  const auto too_new = [&](const ChosenNvrtc& nvrtc) { return driver && nvrtc.version / 100 > driver_major; };
  const auto with_mismatch = [&](ChosenNvrtc nvrtc, const std::string& advice) {
    nvrtc.driver_mismatch = fmt::format(
        "the driver supports CUDA {0}.{1}, and cannot load the machine code of NVRTC {2}.{3}. Update the "
        "driver to one "
        "for CUDA {2} (CUDA 13 needs 580), or use NVRTC 12. {4}",
        driver_major, *driver % 1000 / 10, nvrtc.version / 100, nvrtc.version % 100, advice);
    return nvrtc;
  };

  if (const auto named = environment_variable("WARPTUNE_NVRTC")) {
    const std::optional<ChosenNvrtc> nvrtc = load_nvrtc(*named, "named by WARPTUNE_NVRTC");
    if (!nvrtc) throw Error(fmt::format("WARPTUNE_NVRTC does not name NVRTC: {}", dlerror()));
    return too_new(*nvrtc) ? with_mismatch(*nvrtc, "Change WARPTUNE_NVRTC, or unset it") : *nvrtc;
  }
  std::optional<ChosenNvrtc> first_too_new;
  for (const auto& [file, reason] : nvrtc_files()) {
    std::optional<ChosenNvrtc> nvrtc = load_nvrtc(file, reason);
    if (!nvrtc || nvrtc->version < oldest_version) continue;
    if (!too_new(*nvrtc)) {
      if (first_too_new)
        nvrtc->reason +=
            fmt::format(", and NVRTC {} is too new for the driver", first_too_new->version / 100);
      return *nvrtc;
    }
    if (!first_too_new) first_too_new = nvrtc;
  }
  if (first_too_new) return with_mismatch(*first_too_new, cuda_install_advice(driver_major));
  throw Error(fmt::format("NVRTC (libnvrtc.so.12 or .13) was not found. {}",
                          cuda_install_advice(driver ? driver_major : 13)));
}

Nvrtc::Nvrtc() : ChosenNvrtc(choose_nvrtc()) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(nvrtcVersion), &found);
  file = fs::canonical(found.dli_fname);
  // NVRTC loads this by its bare name, which fails where its folder is not on the loader's path.
  dlopen(
      (file.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", version / 100, version % 100)).c_str(),
      RTLD_LAZY);

  const fs::path root = file.parent_path().parent_path();
  // CCCL has had its own folder since CUDA 13. CUDA 12's Python packages each have their own headers.
  std::vector<const char*> folders{"include", "include/cccl"};
  if (root.filename() == "cuda_nvrtc")
    folders.insert(folders.end(),
                   {"../cuda_runtime/include", "../cuda_cccl/include", "../cuda_nvcc/include"});
  for (const char* folder : folders) {
    if (fs::is_directory(root / folder)) include_dirs.push_back((root / folder).lexically_normal());
  }
  // A distribution's packages put the library under /usr/lib/<triplet>.
  if (include_dirs.empty() && fs::exists(root / "../include/nvrtc.h"))
    include_dirs.push_back(root / "../include");
}

}  // namespace warptune
