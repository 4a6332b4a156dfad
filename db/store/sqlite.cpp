#include "db/store/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

namespace warptune {
namespace {

constexpr int max_value_bytes = 128 << 20;
/// SQLITE_DBCONFIG_TRUSTED_SCHEMA is the newest feature in use. cmake/Dependencies.cmake has the same
/// version.
constexpr int oldest_sqlite = 3'031'000;

using Handle = std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)>;

sqlite3_file* main_file_of(sqlite3* handle) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return file;
}

[[noreturn]] void throw_failure(const std::filesystem::path& file, int code, std::string_view detail,
                                int system_errno) {
  using Cause = StoreError::Cause;
  const auto fail = [&](Cause cause, std::string_view what) {
    return StoreError(cause, fmt::format("the database {} {}", file.string(), what));
  };
  const std::string reason =
      system_errno != 0 ? std::generic_category().message(system_errno) : std::string(detail);
  if (code == SQLITE_READONLY_ROLLBACK) {
    throw fail(Cause::Locked,
               "was left in the middle of a write; run `warptune list` on it as a user who may write to it");
  }
  if (code == SQLITE_READONLY_DBMOVED) {
    throw fail(Cause::Io, "was moved, deleted or replaced while in use; nothing more was written to it");
  }
  switch (code & 0xff) {
    case SQLITE_INTERRUPT:
      throw fail(Cause::Io, "was left as it was, because the write was interrupted");
    case SQLITE_NOMEM:
      throw std::bad_alloc();
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      throw fail(Cause::Locked, "is locked by another process");
    case SQLITE_NOTADB:
      throw StoreError(Cause::NotOurs, fmt::format("{} is not a warptune database", file.string()));
    case SQLITE_READONLY:
    case SQLITE_PERM:
      throw fail(Cause::ReadOnly, "cannot be written: it or its folder is read-only");
    case SQLITE_FULL:
      throw fail(Cause::Full, "cannot grow: the disk is full");
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
      if (system_errno == ENOSPC || system_errno == EDQUOT || system_errno == EFBIG) {
        throw fail(Cause::Full, fmt::format("cannot grow: {}", reason));
      }
      throw fail(Cause::Io, fmt::format("cannot be used: {}", reason));
    default:
      // Our statements are fixed, so any other failure comes from what the file holds.
      throw fail(Cause::Damaged, fmt::format("is damaged ({}); restore a backup, or move it away", detail));
  }
}

}  // namespace

Connection::Connection(std::filesystem::path file, Mode mode, std::chrono::milliseconds lock_timeout,
                       Notify on_long_wait)
    : file_(std::move(file)),
      mode_(mode),
      lock_timeout_(lock_timeout),
      on_long_wait_(std::move(on_long_wait)) {
  if (sqlite3_libversion_number() < oldest_sqlite) {
    throw StoreError(StoreError::Cause::Io,
                     fmt::format("warptune needs SQLite 3.31 or later, but this program has loaded SQLite {}",
                                 sqlite3_libversion()));
  }
  // An absolute path cannot be taken for ":memory:" or a URI.
  const std::string name = std::filesystem::absolute(file_);
  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(std::filesystem::symlink_status(name, ignored));
  open(name, mode == Mode::Read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  has_locks_ = locks_work();
  if (has_locks_) return;

  sqlite3_close_v2(release_handle());
  if (mode == Mode::Write) {
    if (is_new) std::filesystem::remove(name, ignored);
    throw StoreError(
        StoreError::Cause::Io,
        fmt::format("the database {} cannot be written: its file system has no locks; use --db or "
                    "WARPTUNE_DB to name a file on a local disk, and copy that file here afterwards",
                    file_.string()));
  }
  open(name, SQLITE_OPEN_READONLY, "unix-none");
}

Connection::~Connection() { sqlite3_close_v2(release_handle()); }

void Connection::open(const std::string& name, int flags, const char* file_system) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, file_system);
  Handle handle(opened, sqlite3_close_v2);
  if (code != SQLITE_OK) throw_failure(file_, code, sqlite3_errstr(code), sqlite3_system_errno(opened));

  sqlite3_extended_result_codes(opened, 1);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_drop_modules(opened, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, max_value_bytes);
  sqlite3_busy_handler(
      opened,
      [](void* self, int attempts) { return static_cast<Connection*>(self)->wait_for_lock(attempts); }, this);
  constexpr int instructions_between_checks = 50'000;
  sqlite3_progress_handler(
      opened, instructions_between_checks,
      [](void* self) { return static_cast<Connection*>(self)->is_interrupted() ? 1 : 0; }, this);
  handle_ = handle.release();
}

sqlite3* Connection::release_handle() noexcept {
  for (const auto& [sql, statement] : idle_statements_) sqlite3_finalize(statement);
  idle_statements_.clear();
  return std::exchange(handle_, nullptr);
}

// SQLite reports some of these errors as another process's lock. The test uses SQLite's own descriptor,
// because closing a second one would release every lock that this process has on the file.
bool Connection::locks_work() {
  sqlite3_file* file = main_file_of(handle_);
  errno = 0;
  if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
    return errno != ENOLCK && errno != ENOSYS && errno != EOPNOTSUPP && errno != EINVAL;
  file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
  return true;
}

bool Connection::is_interrupted() const { return signals_ && !on_long_wait_ && signals_->any_arrived(); }

// SQLite's own handler backs off to 100 ms, which starves a process among many that poll faster.
int Connection::wait_for_lock(int attempts) {
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) waiting_since_ = now;
  if (now - waiting_since_ >= lock_timeout_ || is_interrupted()) return 0;
  const auto jitter = now.time_since_epoch() % std::chrono::milliseconds(1);
  std::this_thread::sleep_for(std::chrono::milliseconds(std::min(attempts, 8)) + jitter);
  return 1;
}

void Connection::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const std::string detail = sqlite3_errmsg(handle_);
  // After a failed commit, the error number is available only from SQLite's file object.
  int system_errno = sqlite3_system_errno(handle_);
  if (system_errno == 0) sqlite3_file_control(handle_, "main", SQLITE_FCNTL_LAST_ERRNO, &system_errno);
  throw_failure(file_, code, detail, system_errno);
}

void Connection::damaged(std::string_view detail) const { throw_failure(file_, SQLITE_CORRUPT, detail, 0); }

void Connection::execute(const std::string& script) {
  check(sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Connection::last_insert_id() const { return sqlite3_last_insert_rowid(handle_); }

std::int64_t Connection::changed_rows() const { return sqlite3_changes(handle_); }

std::pair<std::int64_t, std::int64_t> Connection::revision() {
  // The pragma counts only the changes of other connections.
  return {query_integer(*this, "PRAGMA data_version"), sqlite3_total_changes(handle_)};
}

void Connection::lock(Mode mode) {
  // An exclusive lock waits for readers at the start, where trying again is simple, and not at the commit.
  const char* begin_writing = on_long_wait_ ? "BEGIN EXCLUSIVE" : "BEGIN IMMEDIATE";
  while (true) {
    check_not_moved();
    const int code = mode == Mode::Read ? try_to_lock_for_reading()
                                        : sqlite3_exec(handle_, begin_writing, nullptr, nullptr, nullptr);
    if ((code & 0xff) != SQLITE_BUSY || !on_long_wait_) {
      check(code);
      return;
    }
    if (!std::exchange(reported_long_wait_, true)) {
      on_long_wait_(
          fmt::format("the database {} is locked by another process; waiting for it", file_.string()));
    }
    // A waiting writer keeps new readers out, so they get a turn between its attempts.
    std::this_thread::sleep_for(lock_timeout_ / 10);
  }
}

// SQLite notices a move only after it has applied any journal that it finds under the old name.
void Connection::check_not_moved() {
  int moved = 0;
  if (mode_ == Mode::Write) sqlite3_file_control(handle_, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0) throw_failure(file_, SQLITE_READONLY_DBMOVED, "", 0);
}

// SQLite notices that whole pages are missing, but fills up a partial page with zeros.
void Connection::check_not_truncated() {
  if (is_copy_) return;
  sqlite3_file* file = main_file_of(handle_);
  sqlite3_int64 bytes = 0;
  check(file->pMethods->xFileSize(file, &bytes));
  const std::int64_t page_bytes = query_integer(*this, "PRAGMA page_size");
  if (bytes % page_bytes != 0 && bytes < page_bytes * query_integer(*this, "PRAGMA page_count"))
    damaged("its end is missing");
}

int Connection::try_to_lock_for_reading() {
  const auto read_header = [](sqlite3* handle) {
    return sqlite3_exec(handle, "PRAGMA schema_version", nullptr, nullptr, nullptr);
  };
  int code = read_header(handle_);
  if (code == SQLITE_READONLY_ROLLBACK && has_locks_) {
    // A killed writer left its journal, and only a connection that may write can roll that back.
    sqlite3* opened = nullptr;
    const int open_code =
        sqlite3_open_v2(sqlite3_db_filename(handle_, "main"), &opened, SQLITE_OPEN_READWRITE, nullptr);
    const Handle writer(opened, sqlite3_close_v2);
    if (open_code == SQLITE_OK) {
      sqlite3_busy_timeout(opened, static_cast<int>(lock_timeout_.count()));
      read_header(opened);
    }
    code = read_header(handle_);
  }
  return code;
}

void Connection::switch_to_copy() {
  const Handle source(release_handle(), sqlite3_close_v2);
  is_copy_ = true;
  const auto copy_to = [&](const char* name) {
    sqlite3_close_v2(release_handle());
    open(name, SQLITE_OPEN_READWRITE);
    execute("PRAGMA cache_size = -8192");
    sqlite3_backup* backup = sqlite3_backup_init(handle_, "main", source.get(), "main");
    if (backup == nullptr) return sqlite3_errcode(handle_);
    const int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code;
  };
  // A database without a name stays in memory up to the cache's 8 MiB, and then moves to a temporary file
  // that has no name either. Where there is no room for one, all of the copy has to stay in memory.
  if (copy_to("") != SQLITE_DONE) check(copy_to(":memory:"));
}

void Connection::shrink() {
  signals_.emplace();
  const int code = sqlite3_exec(handle_, "VACUUM", nullptr, nullptr, nullptr);
  signals_.reset();
  check(code);
}

Query::Query(Connection& connection, std::string_view sql) : connection_(connection) {
  auto& idle = connection.idle_statements_;
  auto found = idle.find(sql);
  if (found == idle.end()) {
    sqlite3_stmt* prepared = nullptr;
    connection.check(
        sqlite3_prepare_v2(connection.handle_, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
    found = idle.emplace(sql, prepared);
  }
  statement_ = idle.extract(found);
}

Query::~Query() {
  sqlite3_reset(statement_.mapped());
  connection_.idle_statements_.insert(std::move(statement_));
}

void Query::restart() {
  sqlite3_reset(statement_.mapped());
  parameter_ = 0;
}

void Query::bind_integer(std::int64_t value) {
  connection_.check(sqlite3_bind_int64(statement_.mapped(), ++parameter_, value));
}

void Query::bind_null() { connection_.check(sqlite3_bind_null(statement_.mapped(), ++parameter_)); }

void Query::bind(double value) {
  connection_.check(sqlite3_bind_double(statement_.mapped(), ++parameter_, std::isnan(value) ? 0 : value));
}

void Query::bind(std::string_view value) {
  if (value.size() > max_value_bytes / 2) {
    throw InputError(fmt::format("a text of {} bytes is too long to store; the limit is {} MiB", value.size(),
                                 max_value_bytes >> 21));
  }
  // A null pointer would bind NULL.
  connection_.check(sqlite3_bind_text(statement_.mapped(), ++parameter_, value.empty() ? "" : value.data(),
                                      static_cast<int>(value.size()), SQLITE_TRANSIENT));
}

void Query::bind(std::span<const unsigned char> blob) {
  connection_.check(
      sqlite3_bind_blob64(statement_.mapped(), ++parameter_, blob.data(), blob.size(), SQLITE_TRANSIENT));
}

bool Query::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_.mapped());
  connection_.check(code);
  return code == SQLITE_ROW;
}

void Query::run() {
  while (next()) {
  }
}

void Query::wrong_type() const {
  connection_.damaged(fmt::format("a value of '{}' has the wrong type",
                                  sqlite3_column_name(statement_.mapped(), column_ - 1)));
}

std::int64_t Query::integer() {
  sqlite3_value* value = sqlite3_column_value(statement_.mapped(), column_++);
  if (sqlite3_value_type(value) != SQLITE_INTEGER) wrong_type();
  return sqlite3_value_int64(value);
}

bool Query::skip_null() {
  const bool is_null = sqlite3_column_type(statement_.mapped(), column_) == SQLITE_NULL;
  if (is_null) ++column_;
  return is_null;
}

int Query::small_integer() {
  const std::int64_t value = integer();
  if (!std::in_range<int>(value)) wrong_type();
  return static_cast<int>(value);
}

double Query::real() {
  sqlite3_value* value = sqlite3_column_value(statement_.mapped(), column_++);
  const int type = sqlite3_value_type(value);
  if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) wrong_type();
  return sqlite3_value_double(value);
}

std::string_view Query::text() {
  sqlite3_value* value = sqlite3_column_value(statement_.mapped(), column_++);
  if (sqlite3_value_type(value) != SQLITE_TEXT) wrong_type();
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_value_text(value));
  if (bytes == nullptr) throw std::bad_alloc();
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

std::span<const unsigned char> Query::blob() {
  sqlite3_value* value = sqlite3_column_value(statement_.mapped(), column_++);
  if (sqlite3_value_type(value) != SQLITE_BLOB) wrong_type();
  const auto* bytes = static_cast<const unsigned char*>(sqlite3_value_blob(value));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

Transaction::Transaction(Connection& connection, Connection::Mode mode) : connection_(connection) {
  if (mode == Connection::Mode::Read) {
    if (sqlite3_get_autocommit(connection.handle_) == 0) return;
    connection.execute("BEGIN");
    open_ = true;
  }
  try {
    connection.lock(mode);
    open_ = true;
    if (mode == Connection::Mode::Write && !connection.is_copy_) connection.signals_.emplace();
    connection.check_not_truncated();
  } catch (...) {
    roll_back();
    throw;
  }
}

Transaction::~Transaction() { roll_back(); }

void Transaction::roll_back() noexcept {
  if (!open_) return;
  const bool ended = sqlite3_exec(connection_.handle_, "ROLLBACK", nullptr, nullptr, nullptr) == SQLITE_OK;
  // A failed write has ended the transaction itself, and left its journal for the next read to play back.
  if (!ended) sqlite3_exec(connection_.handle_, "PRAGMA schema_version", nullptr, nullptr, nullptr);
  connection_.signals_.reset();
}

void Transaction::commit() {
  if (!open_) return;
  if (connection_.is_interrupted()) connection_.check(SQLITE_INTERRUPT);
  connection_.execute("COMMIT");
  open_ = false;
  connection_.signals_.reset();
}

std::int64_t query_integer(Connection& connection, std::string_view sql) {
  Query query(connection, sql);
  if (!query.next()) connection.damaged("a query gave no row");
  return query.integer();
}

}  // namespace warptune
