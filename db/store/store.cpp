#include "db/store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "db/base/locations.hpp"
#include "db/store/schema.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;
using Cause = StoreError::Cause;

void require_writable(const fs::path& file, const fs::path& what) {
  if (faccessat(AT_FDCWD, what.c_str(), W_OK, AT_EACCESS) == 0) return;
  const std::string reason = std::generic_category().message(errno);
  throw StoreError(Cause::ReadOnly, fmt::format("the database {} cannot be written: {}: {}", file.string(),
                                                what == file ? "the file" : "its folder", reason));
}

// SQLite would say only "unable to open database file" for most of these, and would hang on a pipe.
void check_place(const fs::path& file, Store::Access access) {
  if (file.empty()) throw StoreError(Cause::Missing, "the database's name is empty");
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw StoreError(Cause::NotOurs, fmt::format("{} is not a warptune database: it is {}", file.string(),
                                                 fs::is_directory(status) ? "a folder" : "not a plain file"));
  }
  if (!fs::status_known(status)) {
    throw StoreError(Cause::Io,
                     fmt::format("the database {} cannot be used: {}", file.string(), error.message()));
  }
  // SQLite takes a file of one byte for an empty one, and would write over it.
  if (fs::exists(status) && fs::file_size(file, error) == 1) {
    throw StoreError(Cause::NotOurs, fmt::format("{} is not a warptune database", file.string()));
  }
  if (access == Store::Access::Read) {
    if (fs::exists(status)) return;
    throw StoreError(Cause::Missing, fmt::format("the database {} does not exist", file.string()));
  }
  const fs::path folder = fs::weakly_canonical(fs::absolute(file), error).parent_path();
  if (!error) fs::create_directories(folder, error);
  if (error) {
    throw StoreError(
        error == std::errc::no_space_on_device ? Cause::Full : Cause::ReadOnly,
        fmt::format("the database {} cannot be created: its folder: {}", file.string(), error.message()));
  }
  // SQLite creates its journal beside the file. Checking now avoids a search whose results cannot be saved.
  require_writable(file, folder);
  if (fs::exists(status)) require_writable(file, file);
}

}  // namespace

Store::Store(const fs::path& file, Access access, std::chrono::milliseconds lock_timeout,
             Connection::Notify on_long_wait) {
  check_place(file, access);
  connection_ = std::make_unique<Connection>(file, access, lock_timeout, std::move(on_long_wait));
  prepare_schema(*connection_, access, migrations());
  if (access == Access::Read) connection_->execute("PRAGMA query_only = ON");
}

DatabasePaths database_paths(const std::string& named) {
  if (!named.empty()) return {named, std::nullopt, true};
  if (const auto variable = environment_variable("WARPTUNE_DB")) return {*variable, std::nullopt, true};
  DatabasePaths paths{.shipped = shipped_database_file()};
  if (const auto folder = user_data_dir()) paths.user = *folder / "results.db";
  return paths;
}

std::vector<Store> open_for_reading(const DatabasePaths& paths, std::chrono::milliseconds lock_timeout) {
  std::vector<Store> stores;
  for (const auto& file : {paths.user, paths.shipped}) {
    try {
      if (file) stores.emplace_back(*file, Store::Access::Read, lock_timeout);
    } catch (const StoreError& error) {
      if (paths.named || error.cause() != StoreError::Cause::Missing) throw;
    }
  }
  return stores;
}

Store open_for_writing(const DatabasePaths& paths, const Connection::Notify& on_long_wait) {
  if (!paths.user) {
    throw StoreError(StoreError::Cause::Missing,
                     "there is no place for the database, since HOME is not set; name one with --db or "
                     "WARPTUNE_DB");
  }
  if (!on_long_wait) return {*paths.user, Store::Access::Write};
  return {*paths.user, Store::Access::Write, std::chrono::seconds(5), on_long_wait};
}

}  // namespace warptune
