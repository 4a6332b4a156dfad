#include "tuner/cli/diagnosis.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/base/locations.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/lookup/current_gpu.hpp"
#include "db/store/store.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/compile/cuda_installations.hpp"
#include "tuner/driver/driver.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

using PartState = Diagnosis::State;

/// Returns whether files can be created in the folder, once it has been created itself.
bool can_write_in(const fs::path& folder) {
  std::error_code ignored;
  fs::path existing = fs::absolute(folder, ignored);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  return fs::is_directory(existing, ignored) && access(existing.c_str(), W_OK | X_OK) == 0;
}

/// Returns the first line of the error if a kernel that includes `header` does not compile.
std::optional<std::string> trial_compile_error(CompilePool& pool, const std::string& header) {
  const std::string text = fmt::format("#include <{}>\n__global__ void trial() {{}}\n", header);
  const Compiled compiled =
      pool.compile({.source = "trial.cu", .files = {{"trial.cu", text}}, .kernels = {"trial"}, .arch = 80})
          .get();
  if (compiled.image) return std::nullopt;
  return compiled.log.substr(0, compiled.log.find('\n'));
}

class Doctor {
 public:
  std::vector<Diagnosis> examine(const std::string& database) && {
    examine_driver_and_gpus();
    examine_compiler();
    examine_nvcc();
    examine_cupti();
    const DatabasePaths paths = database_paths(database);
    examine_database(paths.user);
    if (!paths.named) examine_shipped(paths.shipped);
    examine_cache();
    return std::move(diagnoses_);
  }

 private:
  void add(std::string part, PartState state, std::string found, std::string advice = {}) {
    diagnoses_.push_back({std::move(part), state, std::move(found), std::move(advice)});
  }

  void examine_driver_and_gpus() {
    std::string failure;
    try {
      devices_ = list_devices();
    } catch (const Error& error) {
      failure = error.what();
    }
    // An emulated device needs no driver.
    const bool emulated = !devices_.empty() && devices_[0].origin == Origin::Emulated;
    const char* advice = "Install NVIDIA's driver, 525 or later, or give this container a GPU";
    if (!driver_version_) {
      add("driver", emulated ? PartState::Absent : PartState::Problem, "no libcuda.so.1 that works", advice);
    } else {
      const std::string found = fmt::format("{} for CUDA {}.{}", installed_driver_version(),
                                            *driver_version_ / 1000, *driver_version_ % 1000 / 10);
      const bool old = *driver_version_ < oldest_driver_cuda_version;
      add("driver", old ? PartState::Problem : PartState::Ok, std::string(trimmed(found)), old ? advice : "");
    }
    if (devices_.empty()) add("gpu", PartState::Problem, "none", failure);
    for (const DeviceInfo& device : devices_) {
      add("gpu", PartState::Ok,
          fmt::format("device {} is {}, sm_{}, with {}", device.ordinal, device.gpu.name, device.gpu.arch,
                      format_bytes(static_cast<double>(device.memory_bytes))));
    }
  }

  void examine_compiler() {
    CompilePool pool(1, CompilePool::default_limit_s, CompileCache({}, 0));
    std::string found = "none";
    try {
      const CompilerInfo& info = pool.info();
      found = fmt::format("{} at {}; {}", info.version, info.library, info.reason);
      cuda_major_ = std::stoi(info.version);
      if (const auto error = trial_compile_error(pool, "stddef.h"))
        throw Error(fmt::format("It compiles nothing: {}\n{}", *error, cuda_install_advice(cuda_major_)));
      pool.require_loadable();
      for (const DeviceInfo& device : devices_) pool.require_arch(device.gpu.arch);
    } catch (const Error& error) {
      add("nvrtc", PartState::Problem, found, error.what());
      add("headers", PartState::Warning, "not examined",
          "Repair NVRTC first, because the headers are those beside it");
      return;
    }
    add("nvrtc", PartState::Ok, found);
    examine_headers(pool);
  }

  void examine_headers(CompilePool& pool) {
    const std::vector<std::string>& folders = pool.info().include_dirs;
    const std::string found = folders.empty() ? "none beside NVRTC" : joined(folders);
    for (const char* header : {"cuda_fp16.h", "cuda/std/cstdint", "cooperative_groups.h"}) {
      const auto error = trial_compile_error(pool, header);
      if (!error) continue;
      return add("headers", PartState::Warning,
                 fmt::format("{}; <{}> does not compile: {}", found, header, *error),
                 "The built-in kernels need no headers, but yours may. " + cuda_install_advice(cuda_major_));
    }
    add("headers", PartState::Ok, found);
  }

  void examine_nvcc() {
    if (const auto nvcc = find_nvcc()) return add("nvcc", PartState::Ok, *nvcc);
    add("nvcc", PartState::Absent, "none",
        fmt::format(
            "Only sources with host code need it. To get it, install a CUDA {} toolkit and set CUDA_HOME",
            cuda_major_));
  }

  void examine_cupti() {
    const std::string name = fmt::format("libcupti.so.{}", cuda_major_);
    std::vector<fs::path> files;
    for (const CudaRoot& root : cuda_roots()) {
      for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
        files.push_back(root.path / folder / name);
    }
    files.emplace_back(name);
    for (const fs::path& file : files) {
      void* library = dlopen(file.c_str(), RTLD_LAZY);
      const link_map* loaded = nullptr;
      if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0)
        return add("cupti", PartState::Ok, loaded->l_name);
    }
    add("cupti", PartState::Absent, "no " + name,
        fmt::format("Tuning does not need it. To get it, install a CUDA {} toolkit, or run: pip install {}",
                    cuda_major_, cuda_major_ <= 12 ? "nvidia-cuda-cupti-cu12" : "'nvidia-cuda-cupti==13.*'"));
  }

  /// Throws StoreError if the database cannot be read.
  static std::string describe_database(const fs::path& file) {
    const Store store(file, Store::Access::Read, std::chrono::seconds(2));
    return fmt::format("{}, with {} runs", file.string(), store.runs().size());
  }

  void examine_database(const std::optional<fs::path>& file) {
    const std::string name_another = "name another file with --db or WARPTUNE_DB";
    if (!file)
      return add("database", PartState::Problem, "none, because HOME is not set",
                 "Set HOME, or " + name_another);
    std::error_code ignored;
    const bool exists = fs::exists(*file, ignored);
    try {
      const std::string found =
          exists ? describe_database(*file) : file->string() + ", which does not exist yet";
      if (can_write_in(fs::absolute(*file).parent_path()) && (!exists || access(file->c_str(), W_OK) == 0))
        return add("database", PartState::Ok, found);
      add("database", PartState::Problem, found,
          "Tuning cannot write to it. Make it and its folder writable, or " + name_another);
    } catch (const StoreError& error) {
      if (error.cause() == StoreError::Cause::Locked)
        return add("database", PartState::Warning, error.what(),
                   "Wait for the program that is writing to it");
      add("database", PartState::Problem, error.what(), "To keep tuning meanwhile, " + name_another);
    }
  }

  void examine_shipped(const std::optional<fs::path>& file) {
    const char* advice = "Install warptune again, to get the results that come with it";
    if (!file) return add("shipped", PartState::Warning, "no share/warptune/shipped.db", advice);
    try {
      add("shipped", PartState::Ok, describe_database(*file));
    } catch (const StoreError& error) {
      add("shipped", PartState::Problem, error.what(), advice);
    }
  }

  void examine_cache() {
    CacheSettings cache;
    try {
      cache = CacheSettings::from_environment();
    } catch (const InputError& error) {
      return add("cache", PartState::Problem, error.what(), "Correct the variable, or unset it");
    }
    if (cache.limit_bytes == 0) return add("cache", PartState::Ok, "off, because WARPTUNE_CACHE_MB is 0");
    const char* advice = "Every candidate is compiled anew. Set WARPTUNE_CACHE_DIR to a folder of your own";
    if (cache.folder.empty())
      return add("cache", PartState::Warning, "none, because HOME is not set", advice);
    struct stat status{};
    if ((stat(cache.folder.c_str(), &status) == 0 && status.st_uid != geteuid()) ||
        !can_write_in(cache.folder))
      return add("cache", PartState::Warning,
                 cache.folder.string() + " is not a folder of yours that can be written", advice);
    add("cache", PartState::Ok,
        fmt::format("{}, of at most {}", cache.folder.string(),
                    format_bytes(static_cast<double>(cache.limit_bytes))));
  }

  const std::optional<int> driver_version_ = driver_cuda_version();
  int cuda_major_ =
      driver_version_.value_or(CUDA_VERSION) / 1000;  ///< NVRTC's major version, once that is known.
  std::vector<DeviceInfo> devices_;
  std::vector<Diagnosis> diagnoses_;
};

}  // namespace

std::vector<Diagnosis> diagnose_machine(const std::string& database) { return Doctor().examine(database); }

}  // namespace warptune
