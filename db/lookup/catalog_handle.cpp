#include "db/lookup/catalog_handle.hpp"

namespace warptune {

CatalogHandle::CatalogHandle(DatabasePaths paths, std::function<void()> on_reload)
    : paths_(std::move(paths)) {
  if (paths_.user) absolute_user_path_ = std::filesystem::absolute(*paths_.user);
  load();
  catalog_->unlock();
  on_reload_ = std::move(on_reload);
}

std::array<FileStamp, 2> CatalogHandle::current_stamps() const {
  return {stamp_of(absolute_user_path_.value_or("")), stamp_of(paths_.shipped.value_or(""))};
}

void CatalogHandle::load() {
  // The timeout is short, so that a locked database does not stall the application.
  constexpr std::chrono::seconds lock_timeout(2);
  // A relative path is kept for answers and messages, unless the program has changed its working folder.
  std::error_code no_folder;
  if (paths_.user && std::filesystem::absolute(*paths_.user, no_folder) != absolute_user_path_)
    paths_.user = absolute_user_path_;
  const std::array<FileStamp, 2> stamps = current_stamps();
  catalog_ = std::make_unique<Catalog>(open_for_reading(paths_, lock_timeout));
  stamps_ = stamps;
  if (on_reload_) on_reload_();
}

void CatalogHandle::refresh() {
  if (current_stamps() == stamps_ && !catalog_->snapshot().is_outdated()) return;
  load();
  catalog_->unlock();
}

}  // namespace warptune
