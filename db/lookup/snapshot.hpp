#pragma once

#include <span>

#include "db/store/store.hpp"

namespace warptune {

/// What the file system says about a file. All fields are zero if there is none.
struct FileStamp {
  std::pair<std::uint64_t, std::uint64_t> device_and_inode;
  std::int64_t bytes = 0;
  std::int64_t modified_ns = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

FileStamp stamp_of(const std::filesystem::path& file);

/// A database no longer holds the state that a Snapshot was made of.
class DatabaseChanged : public StoreError {
 public:
  explicit DatabaseChanged(const std::filesystem::path& file);
};

/// The state of some databases at one moment. It keeps writers waiting until `unlock` is called. After that,
/// a read throws DatabaseChanged if its file has been written to. A file that was deleted, or that another
/// was renamed over, is still open and can be read as before. The stores must outlive the snapshot.
class Snapshot {
 public:
  explicit Snapshot(std::span<const Store> stores);

  void unlock() noexcept { locks_.clear(); }

  /// Returns what `reader` makes of one database.
  auto read(std::size_t layer, const auto& reader) const {
    const std::unique_ptr<Transaction> lock = lock_if_unchanged(layer);
    return reader(stores_[layer]);
  }

  /// Returns whether any of the files has been written to.
  bool is_outdated() const;

  const std::filesystem::path& path(std::size_t layer) const { return stores_[layer].path(); }

 private:
  struct FileState {
    std::filesystem::path absolute_path;
    FileStamp stamp;
    std::int64_t data_version = 0;
  };

  bool was_overwritten(std::size_t layer) const;
  bool has_changed(std::size_t layer) const;
  std::unique_ptr<Transaction> lock_if_unchanged(std::size_t layer) const;

  std::span<const Store> stores_;
  std::vector<FileState> states_;
  std::vector<std::unique_ptr<Transaction>> locks_;
};

}  // namespace warptune
