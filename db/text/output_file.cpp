#include "db/text/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <system_error>
#include <utility>

#include "db/base/error.hpp"
#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"
#include "db/text/text_file.hpp"

namespace warptune {
namespace {

namespace fs = std::filesystem;

constexpr std::array ending_signals{SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGALRM,
                                    SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
constexpr std::array<std::string_view, 3> journal_endings{"-journal", "-wal", "-shm"};

std::string cannot_write(const fs::path& file, int error = errno) {
  return fmt::format("cannot write {}: {}", file.string(), std::generic_category().message(error));
}

/// Returns N if `file` is /proc/self/fd/N under any name of that folder, such as /dev/fd.
std::optional<int> descriptor_named(const fs::path& file) {
  const std::string name = file.filename();
  int number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc{} || end != name.data() + name.size()) return std::nullopt;
  std::error_code absent;
  return fs::equivalent(file.parent_path(), "/proc/self/fd", absent) ? std::optional(number) : std::nullopt;
}

/// Follows symbolic links up to a descriptor, or to a name that is no link and need not exist.
fs::path end_of_links(fs::path file) {
  constexpr int max_links = 40;  // Linux reports a loop after as many.
  for (int links = 0; links < max_links && !descriptor_named(file); ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(file, not_a_link);
    if (not_a_link) break;
    file = file.parent_path() / next;
  }
  return file;
}

bool is_database_file(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return false;
  std::string start(database_signature.size(), ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == database_signature;
}

void refuse_to_damage_database(const fs::path& file, const fs::path& target, OutputFile::Contents contents) {
  if (contents == OutputFile::Contents::Text && is_database_file(target))
    throw InputError(fmt::format("cannot write {}: it is a database; name it with --db", file.string()));
  const std::string& name = target.native();
  for (const std::string_view ending : journal_endings) {
    if (!name.ends_with(ending) || !is_database_file(name.substr(0, name.size() - ending.size()))) continue;
    throw InputError(fmt::format("cannot write {}: it is the name of a database's journal", file.string()));
  }
}

/// SQLite would apply the old file's journal to the new file.
void refuse_to_inherit_journal(const fs::path& file, const fs::path& target) {
  for (const std::string_view ending : journal_endings) {
    const fs::path journal = fs::path(target).concat(ending);
    std::error_code absent;
    if (fs::file_size(journal, absent) == 0 || absent) continue;
    throw Error(fmt::format("cannot write {}: {} exists, so a program is writing to it or was killed",
                            file.string(), journal.string()));
  }
}

void write_all(int descriptor, std::string_view bytes, const fs::path& file) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw Error(cannot_write(file));
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

PostponedSignals::PostponedSignals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigemptyset(&postponed_);
  for (const int number : ending_signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN && sigismember(&blocked, number) == 0) sigaddset(&postponed_, number);
  }
  pthread_sigmask(SIG_BLOCK, &postponed_, nullptr);
}

PostponedSignals::~PostponedSignals() { pthread_sigmask(SIG_UNBLOCK, &postponed_, nullptr); }

bool PostponedSignals::any_arrived() const {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(ending_signals, [&](int number) {
    return sigismember(&postponed_, number) == 1 && sigismember(&pending, number) == 1;
  });
}

OutputFile::OutputFile(fs::path file, Contents contents)
    : file_(std::move(file)), target_(end_of_links(file_)), contents_(contents) {
  if (!file_.has_filename()) throw InputError(fmt::format("'{}' is not the name of a file", file_.string()));
  refuse_to_damage_database(file_, target_, contents_);
  try {
    open_destination();
  } catch (...) {
    discard();
    throw;
  }
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_destination() {
  if (is_stream(target_)) {
    // Opening a descriptor's name would start at the beginning of its file, whereas a copy shares its
    // position.
    const std::optional<int> descriptor = descriptor_named(target_);
    stream_ =
        descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0) : open(target_.c_str(), O_WRONLY | O_CLOEXEC);
    if (stream_ < 0) throw InputError(cannot_write(file_));
    if (contents_ == Contents::Database) open_draft(fs::temp_directory_path());
    return;
  }
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (exists ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) throw InputError(cannot_write(file_));
  if (S_ISDIR(old.st_mode)) throw InputError(cannot_write(file_, EISDIR));
  open_draft(target_.parent_path());
  if (!exists) return;
  // Only root may give a file away, but its group can often be kept.
  [[maybe_unused]] const bool kept =
      fchown(draft_, old.st_uid, old.st_gid) == 0 || fchown(draft_, geteuid(), old.st_gid) == 0;
  fchmod(draft_, old.st_mode & 0777);
}

void OutputFile::open_draft(const fs::path& folder) {
  signals_.emplace();
  const fs::path path = folder / (".warptune-" + random_id());
  draft_ = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, stream_ >= 0 ? 0600 : 0666);
  if (draft_ < 0) throw InputError(cannot_write(file_));
  draft_path_ = path;
}

void OutputFile::write(std::string_view bytes) {
  precondition(contents_ == Contents::Text && (draft_ >= 0 || stream_ >= 0), "the text is not committed yet");
  throw_if_interrupted();
  write_all(draft_ >= 0 ? draft_ : stream_, bytes, file_);
}

const fs::path& OutputFile::draft_path() const {
  precondition(contents_ == Contents::Database && draft_ >= 0, "the database is not committed yet");
  return draft_path_;
}

void OutputFile::commit() {
  precondition(draft_ >= 0 || stream_ >= 0, "the file is not committed yet");
  if (stream_ < 0) {
    if (fsync(draft_) != 0) throw Error(cannot_write(file_));
    if (contents_ == Contents::Database) refuse_to_inherit_journal(file_, target_);
    throw_if_interrupted();
    if (std::rename(draft_path_.c_str(), target_.c_str()) != 0) throw Error(cannot_write(file_));
    draft_path_.clear();
  } else if (draft_ >= 0) {
    copy_draft_to_stream();
  }
  discard();
}

void OutputFile::copy_draft_to_stream() {
  throw_if_interrupted();
  remove_draft();  // A pipe may block for any length of time, so signals must work during the copy.
  std::string piece(1 << 16, '\0');
  while (const ssize_t count = read(draft_, piece.data(), piece.size())) {
    if (count < 0) throw Error(cannot_write(file_));
    write_all(stream_, {piece.data(), static_cast<std::size_t>(count)}, file_);
  }
}

void OutputFile::throw_if_interrupted() const {
  if (signals_ && signals_->any_arrived())
    throw Error(fmt::format("interrupted; {} was not written", file_.string()));
}

void OutputFile::remove_draft() noexcept {
  if (!draft_path_.empty()) {
    unlink(draft_path_.c_str());
    unlink(draft_path_.concat("-journal").c_str());
    draft_path_.clear();
  }
  signals_.reset();
}

void OutputFile::discard() noexcept {
  if (draft_ >= 0) close(std::exchange(draft_, -1));
  if (stream_ >= 0) close(std::exchange(stream_, -1));
  remove_draft();
}

bool is_stream(const fs::path& file) {
  std::error_code absent;
  return descriptor_named(end_of_links(file)) || fs::is_other(file, absent);
}

bool is_standard_output(const fs::path& file) {
  return file == "-" || descriptor_named(end_of_links(file)) == STDOUT_FILENO;
}

}  // namespace warptune
