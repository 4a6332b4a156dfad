#include "db/lookup/snapshot.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

namespace warptune {

FileStamp stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return {};
  return {{status.st_dev, status.st_ino},
          status.st_size,
          status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec};
}

DatabaseChanged::DatabaseChanged(const std::filesystem::path& file)
    : StoreError(Cause::Locked,
                 fmt::format("the database {} changed while it was being read; try again", file.string())) {}

Snapshot::Snapshot(std::span<const Store> stores) : stores_(stores) {
  for (const Store& store : stores) {
    locks_.push_back(store.lock_for_reading());
    states_.push_back(
        {std::filesystem::absolute(store.path()), stamp_of(store.path()), store.data_version()});
  }
}

// SQLite does not notice that a file was copied over its own if both have had the same number of commits.
bool Snapshot::was_overwritten(std::size_t layer) const {
  const FileState& state = states_[layer];
  const FileStamp now = stamp_of(state.absolute_path);
  return now.device_and_inode == state.stamp.device_and_inode && now != state.stamp;
}

bool Snapshot::has_changed(std::size_t layer) const {
  return was_overwritten(layer) || stores_[layer].data_version() != states_[layer].data_version;
}

bool Snapshot::is_outdated() const {
  for (std::size_t layer = 0; layer < stores_.size(); ++layer) {
    if (has_changed(layer)) return true;
  }
  return false;
}

std::unique_ptr<Transaction> Snapshot::lock_if_unchanged(std::size_t layer) const {
  if (!locks_.empty()) return nullptr;
  // Taking the lock reads the file, which would look damaged if it has been overwritten.
  if (was_overwritten(layer)) throw DatabaseChanged(path(layer));
  std::unique_ptr<Transaction> lock = stores_[layer].lock_for_reading();
  if (has_changed(layer)) throw DatabaseChanged(path(layer));
  return lock;
}

}  // namespace warptune
