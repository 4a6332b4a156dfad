#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace warptune {

/// A file of this installation, such as "libexec/warptune/warptune-worker". It is looked for above the
/// program or shared library that holds this code, so an installation can be moved.
std::optional<std::filesystem::path> installed_file(std::string_view relative);

/// $XDG_DATA_HOME/warptune and $XDG_CACHE_HOME/warptune, with XDG's defaults. Nothing without HOME.
std::optional<std::filesystem::path> user_data_dir();
std::optional<std::filesystem::path> user_cache_dir();

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

}  // namespace warptune
