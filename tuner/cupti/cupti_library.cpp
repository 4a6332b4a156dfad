#include "tuner/cupti/cupti_library.hpp"

#include <fmt/core.h>

#include "db/base/locations.hpp"
#include "tuner/compile/cuda_installations.hpp"

namespace warptune {

CuptiLibrary::CuptiLibrary() {
  if (const auto named = environment_variable("WARPTUNE_CUPTI")) {
    library_ = dlopen(named->c_str(), RTLD_LAZY);
    if (library_ == nullptr) throw Error(fmt::format("WARPTUNE_CUPTI cannot be loaded: {}", dlerror()));
    return;
  }
  constexpr int oldest = 12;
  const int newest = driver_cuda_version().value_or(13000) / 1000;
  std::vector<std::pair<std::filesystem::path, int>> folders{{"", RTLD_NOLOAD}};
  for (const CudaRoot& root : cuda_roots()) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
      folders.emplace_back(root.path / folder, 0);
  }
  folders.emplace_back("", 0);
  for (const auto& [folder, flags] : folders) {
    for (int major = newest; major >= oldest; --major) {
      library_ = dlopen((folder / fmt::format("libcupti.so.{}", major)).c_str(), RTLD_LAZY | flags);
      if (library_ != nullptr) return;
    }
  }
  throw Error(
      fmt::format("CUPTI was not found. Point WARPTUNE_CUPTI at libcupti.so, or run this in the active "
                  "Python environment: "
                  "pip install {}",
                  newest > oldest ? "'cuda-toolkit[cupti]==13.*'" : "nvidia-cuda-cupti-cu12"));
}

std::string CuptiLibrary::describe(int status) const {
  const char* name = nullptr;
  return call("cuptiGetResultString", status, &name) == 0 ? name : fmt::format("status {}", status);
}

}  // namespace warptune
