#include "db/base/locations.hpp"
#include "db/store/store.hpp"

namespace warptune {

DatabasePaths database_paths(const std::string& named) {
  if (!named.empty()) return {named, std::nullopt, true};
  if (const auto variable = environment_variable("WARPTUNE_DB")) return {*variable, std::nullopt, true};
  DatabasePaths paths{.shipped = installed_file("share/warptune/shipped.db")};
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

Store open_for_writing(const DatabasePaths& paths) {
  if (!paths.user) {
    throw StoreError(StoreError::Cause::Missing,
                     "there is no place for the database, since HOME is not set; name one with --db or "
                     "WARPTUNE_DB");
  }
  return {*paths.user, Store::Access::Write};
}

}  // namespace warptune
