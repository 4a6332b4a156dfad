#include "db/base/locations.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace warptune {

namespace fs = std::filesystem;

namespace {

fs::path own_binary() {
  Dl_info info{};
  link_map* binary = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_binary), &info, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
  // The loader keeps no path for the main program.
  const bool in_library = binary != nullptr && binary->l_name[0] != '\0';
  std::error_code ignored;
  return fs::canonical(in_library ? binary->l_name : "/proc/self/exe", ignored);
}

std::optional<fs::path> xdg_dir(const char* variable, const char* under_home) {
  // XDG says to ignore a relative path.
  if (const auto chosen = environment_variable(variable); chosen && fs::path(*chosen).is_absolute()) {
    return fs::path(*chosen) / "warptune";
  }
  if (const auto home = environment_variable("HOME")) return fs::path(*home) / under_home / "warptune";
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> installed_file(std::string_view relative) {
  // The deepest binaries are two folders below the prefix: lib/<triplet> and libexec/warptune.
  fs::path folder = own_binary().parent_path();
  for (int level = 0; level <= 2 && !folder.empty(); ++level, folder = folder.parent_path()) {
    std::error_code ignored;
    if (fs::exists(folder / relative, ignored)) return folder / relative;
  }
  return std::nullopt;
}

std::optional<fs::path> shipped_database_file() { return installed_file("share/warptune/shipped.db"); }

std::optional<fs::path> user_data_dir() { return xdg_dir("XDG_DATA_HOME", ".local/share"); }
std::optional<fs::path> user_cache_dir() { return xdg_dir("XDG_CACHE_HOME", ".cache"); }

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace warptune
