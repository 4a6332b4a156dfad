#include "tuner/compile/cuda_installations.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include "db/base/error.hpp"
#include "db/base/locations.hpp"
#include "db/base/words.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

/// Returns the folders of Python packages: the one that holds this installation, and those of the user's
/// environment.
std::vector<fs::path> python_package_folders() {
  std::vector<fs::path> folders;
  if (const auto beside = installed_file("../nvidia")) folders.push_back(beside->parent_path());
  const std::string python_path = environment_variable("PYTHONPATH").value_or("");
  for (const fs::path folder : split_trimmed(python_path, ':')) {
    // A relative entry would let the current folder supply a library.
    if (folder.is_absolute()) folders.push_back(folder);
  }
  for (const auto& [variable, prefix] :
       {std::pair("VIRTUAL_ENV", ""), {"CONDA_PREFIX", ""}, {"HOME", ".local"}}) {
    const auto root = environment_variable(variable);
    if (!root) continue;
    for (const fs::path& folder : matching_paths(fs::path(*root) / prefix, "lib/python3*/site-packages"))
      folders.push_back(folder);
  }
  return folders;
}

}  // namespace

std::vector<CudaRoot> cuda_roots() {
  std::vector<CudaRoot> roots;
  const auto add = [&](const fs::path& path, const std::string& reason) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) roots.push_back({path, reason});
  };
  for (const std::string variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment_variable(variable.c_str())) add(*root, "in " + variable);
  }
  add(fs::path(WARPTUNE_CUDA_INCLUDE_DIR).parent_path(), "in the toolkit that warptune was built with");
  // CUDA 13's packages share one folder, and those of CUDA 12 each have their own.
  for (const fs::path& folder : python_package_folders()) {
    for (const char* package : {"cu13", "cuda_nvrtc", "cuda_cupti"})
      add(folder / "nvidia" / package, "in one of NVIDIA's Python packages");
  }
  if (const auto conda = environment_variable("CONDA_PREFIX")) add(*conda, "in CONDA_PREFIX");
  for (const char* pattern : {"usr/local/cuda", "usr/local/cuda-1[2-9]*", "opt/cuda"}) {
    for (const fs::path& toolkit : matching_paths("/", pattern)) add(toolkit, "in a toolkit's usual place");
  }
  return roots;
}

std::vector<std::pair<fs::path, std::string>> nvrtc_files() {
  std::vector<std::pair<fs::path, std::string>> files;
  const auto add = [&](const fs::path& folder, const std::string& reason) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"})
      files.emplace_back(folder / name, reason);
  };
  for (const CudaRoot& root : cuda_roots()) {
    add(root.path / "lib64", root.reason);
    add(root.path / "lib", root.reason);
  }
  add({}, "on the library path");
  return files;
}

std::optional<fs::path> find_nvcc() {
  if (const auto named = environment_variable("WARPTUNE_NVCC"))
    return access(named->c_str(), X_OK) == 0 ? std::optional(fs::absolute(*named)) : std::nullopt;
  std::vector<fs::path> folders;
  for (const CudaRoot& root : cuda_roots()) folders.push_back(root.path / "bin");
  const std::string search_path = environment_variable("PATH").value_or("");
  for (const std::string_view folder : split_trimmed(search_path, ':')) folders.emplace_back(folder);
  for (const fs::path& folder : folders) {
    if (access((folder / "nvcc").c_str(), X_OK) == 0) return fs::absolute(folder / "nvcc");
  }
  return std::nullopt;
}

std::optional<std::string> folder_in_option(const std::string& option, std::string_view prefix) {
  if (!option.starts_with(prefix)) return std::nullopt;
  std::string folder = option.substr(prefix.size());
  if (!folder.starts_with('$')) return folder;
  const std::string variable = folder.substr(1, folder.find('/') - 1);
  const std::optional<std::string> value = environment_variable(variable.c_str());
  if (!value)
    throw InputError("the spec's options need the environment variable " + variable + ", for the folder " +
                     folder);
  return fs::absolute(*value).string() + folder.substr(1 + variable.size());
}

std::vector<fs::path> matching_paths(const fs::path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char c : folder.native()) escaped += c == '/' ? std::string{c} : std::string{'\\', c};
  glob_t matches{};
  std::vector<fs::path> paths;
  if (glob((fs::path(escaped) / pattern).c_str(), 0, nullptr, &matches) == 0) {
    for (std::size_t i = matches.gl_pathc; i > 0; --i) paths.emplace_back(matches.gl_pathv[i - 1]);
  }
  globfree(&matches);
  return paths;
}

std::optional<int> driver_cuda_version() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) return std::nullopt;
  const auto get_version = reinterpret_cast<int (*)(int*)>(dlsym(library, "cuDriverGetVersion"));
  int version = 0;
  // The toolkit's stub library fails here.
  if (get_version == nullptr || get_version(&version) != 0 || version == 0) return std::nullopt;
  return version;
}

std::string cuda_install_advice(int major) {
  const char* packages =
      major <= 12
          ? "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12"
          : "'cuda-toolkit[nvrtc,cudart,cccl,crt]==13.*'";
  return fmt::format(
      "Install a CUDA {} toolkit and set CUDA_HOME to it, or run this in the active Python environment: pip "
      "install {}",
      major <= 12 ? 12 : 13, packages);
}

}  // namespace warptune
