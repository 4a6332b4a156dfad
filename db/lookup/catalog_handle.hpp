#pragma once

#include <array>
#include <functional>

#include "db/lookup/catalog.hpp"

namespace warptune {

/// Keeps a Catalog for a long-lived program, and holds no lock between calls. It replaces the Catalog as a
/// whole, so no answer mixes two states of a database. If that fails, it keeps the one that it has.
class CatalogHandle {
 public:
  /// `on_reload` is called whenever the Catalog has been replaced. Throws StoreError.
  CatalogHandle(DatabasePaths paths, std::function<void()> on_reload);

  /// Returns what `work` makes of the Catalog. If that needs to read a file which has changed, it replaces
  /// the Catalog and calls `work` again.
  auto use(const auto& work) {
    try {
      return work(*catalog_);
    } catch (const DatabaseChanged&) {
      load();
    }
    // The new Catalog stays locked meanwhile, so that a busy tuner cannot change the file again.
    const Unlocker unlocker(catalog_.get(), std::mem_fn(&Catalog::unlock));
    return work(*catalog_);
  }

  /// Replaces the Catalog if a database has been written to, replaced, created or deleted. Throws StoreError.
  void refresh();

 private:
  using Unlocker = std::unique_ptr<Catalog, decltype(std::mem_fn(&Catalog::unlock))>;

  std::array<FileStamp, 2> current_stamps() const;
  void load();  ///< Leaves the new Catalog locked.

  DatabasePaths paths_;
  std::optional<std::filesystem::path> absolute_user_path_;
  std::function<void()> on_reload_;
  std::array<FileStamp, 2> stamps_;  ///< Those of both paths, from just before the Catalog was read.
  std::unique_ptr<Catalog> catalog_;
};

}  // namespace warptune
