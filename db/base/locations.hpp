#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace warptune {

/// Finds a file of this installation, such as "libexec/warptune/warptune-worker". The search goes up from the
/// program or shared library that contains this code, so that an installation can be moved.
std::optional<std::filesystem::path> installed_file(std::string_view relative);

/// Finds the database of results that is installed with warptune.
std::optional<std::filesystem::path> shipped_database_file();

/// These return $XDG_DATA_HOME/warptune and $XDG_CACHE_HOME/warptune. If the variable is unset, they use
/// XDG's default under HOME, and return nothing if HOME is unset too.
std::optional<std::filesystem::path> user_data_dir();
std::optional<std::filesystem::path> user_cache_dir();

/// Returns the value of an environment variable, or nothing if it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

}  // namespace warptune
