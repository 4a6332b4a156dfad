#include "tuner/compile/cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "db/base/error.hpp"
#include "db/base/hash.hpp"
#include "db/base/locations.hpp"
#include "db/base/words.hpp"
#include "db/expr/value.hpp"
#include "tuner/process/file_descriptor.hpp"

namespace warptune {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t checksum_bytes = 32;
constexpr std::string_view entry_suffix = ".entry";
constexpr std::string_view scratch_suffix = ".tmp";

/// The checksum covers the key too, so that an entry that is stored under the wrong name counts as damaged.
std::string checksum(const std::string& key, std::string_view bytes) {
  return hash_text(key + hash_text(bytes));
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & 0022) == 0;
}

bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    return false;
  return (status.st_mode & 0077) == 0 || chmod(folder.c_str(), status.st_mode & 0700) == 0;
}

/// Adds a line for the file `name` in the open folder `parent`, or for each file under it if it is a folder.
/// A toolkit has thousands of headers, and std::filesystem would resolve the whole path of each.
void describe_files(int parent, const char* name, const std::string& path, int depth,
                    std::vector<std::string>& files) {
  // The limit ends a cycle of symbolic links.
  constexpr int max_depth = 13;
  struct stat status{};
  if (fstatat(parent, name, &status, 0) != 0) return;
  if (S_ISREG(status.st_mode)) {
    // Installers set the time of modification as they like, but cannot set the time of the last change.
    files.push_back(
        fmt::format("{} {} {}.{}", path, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  }
  if (!S_ISDIR(status.st_mode) || depth > max_depth) return;
  const int opened = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) return;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(fdopendir(opened), closedir);
  if (!folder) close(opened);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view child = entry->d_name;
    if (child != "." && child != "..")
      describe_files(opened, entry->d_name, path + '/' + entry->d_name, depth + 1, files);
  }
}

}  // namespace

CompileCache::CompileCache(const fs::path& folder, std::int64_t limit_bytes) : limit_bytes_(limit_bytes) {
  if (!folder.empty() && limit_bytes > 0 && make_private_folder(folder)) folder_ = folder;
}

CompileCache CompileCache::from_environment() {
  const CacheSettings settings = CacheSettings::from_environment();
  return {settings.folder, settings.limit_bytes};
}

CacheSettings CacheSettings::from_environment() {
  const std::string limit = environment_variable("WARPTUNE_CACHE_MB").value_or("1024");
  const double mib = as_number(parse_value(limit)).value_or(-1);
  if (mib < 0 || mib > 1e9)
    throw InputError(fmt::format("WARPTUNE_CACHE_MB must be a number of MiB, not '{}'", limit));
  const auto chosen = environment_variable("WARPTUNE_CACHE_DIR");
  const std::optional<fs::path> parent = chosen ? fs::absolute(*chosen) : user_cache_dir();
  return {parent ? *parent / "cubins" : fs::path(), static_cast<std::int64_t>(mib * 1024 * 1024)};
}

std::optional<std::string> CompileCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = (folder_ / key).concat(entry_suffix);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status) ||
      status.st_size < static_cast<off_t>(checksum_bytes) || status.st_size > limit_bytes_) {
    return std::nullopt;
  }
  std::string entry(status.st_size, '\0');
  if (read(file.get(), entry.data(), entry.size()) != status.st_size) return std::nullopt;
  std::string bytes = entry.substr(checksum_bytes);
  if (!entry.starts_with(checksum(key, bytes))) return std::nullopt;
  futimens(file.get(), nullptr);
  return bytes;
}

void CompileCache::keep(const std::string& key, std::string_view bytes) const {
  if (folder_.empty()) return;
  const std::string entry = checksum(key, bytes).append(bytes);
  const fs::path draft = (folder_ / random_id()).concat(scratch_suffix);
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return;
  // There is no fsync, because the checksum catches an entry that a power cut left incomplete.
  if (write(file.get(), entry.data(), entry.size()) != std::ssize(entry) ||
      rename(draft.c_str(), (folder_ / key).concat(entry_suffix).c_str()) != 0) {
    unlink(draft.c_str());
    return;
  }
  note_growth(entry.size());
}

void CompileCache::note_growth(std::size_t bytes) const {
  // Listing the folder is slow, so it waits until an eighth of the limit has been added. Every process
  // appends a byte for each KiB to one file, whose length is thus the growth in KiB.
  const FileDescriptor tally(
      open((folder_ / "growth").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string marks(bytes / 1024 + 1, '.');
  const bool counted = tally && write(tally.get(), marks.data(), marks.size()) > 0;
  if (counted && lseek(tally.get(), 0, SEEK_END) * 1024 < limit_bytes_ / 8) return;
  if (!counted || ftruncate(tally.get(), 0) == 0) trim();
}

void CompileCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code listing, ignored;
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours(24);
  for (fs::directory_iterator file(folder_, listing), end; !listing && file != end; file.increment(listing)) {
    const fs::path& path = file->path();
    const auto used = file->last_write_time(ignored);
    if (path.extension() == scratch_suffix && used < abandoned) fs::remove_all(path, ignored);
    if (path.extension() != entry_suffix) continue;
    entries.push_back(
        {used, std::max<std::int64_t>(0, static_cast<std::int64_t>(file->file_size(ignored))), path});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  std::int64_t room = limit_bytes_ / 8 * 7;
  for (const Entry& entry : entries) {
    room -= entry.bytes;
    if (room < 0) fs::remove(entry.path, ignored);
  }
}

std::string hash_of_files(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const auto contains_it = [&](const std::string& other) { return path.starts_with(other + '/'); };
    if (!std::ranges::any_of(paths, contains_it)) describe_files(AT_FDCWD, path.c_str(), path, 0, files);
  }
  std::ranges::sort(files);
  return hash_text(joined(files));
}

}  // namespace warptune
