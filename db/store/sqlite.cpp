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

using Handle = std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)>;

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
  switch (code & 0xff) {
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

Connection::Connection(std::filesystem::path file, Mode mode, std::chrono::milliseconds lock_timeout)
    : file_(std::move(file)), lock_timeout_(lock_timeout) {
  // An absolute path cannot be taken for ":memory:" or a URI.
  open(std::filesystem::absolute(file_).string(),
       mode == Mode::Read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

Connection::~Connection() { sqlite3_close_v2(release_handle()); }

void Connection::open(const std::string& name, int flags) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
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
  handle_ = handle.release();
}

sqlite3* Connection::release_handle() noexcept {
  for (const auto& [sql, statement] : idle_statements_) sqlite3_finalize(statement);
  idle_statements_.clear();
  return std::exchange(handle_, nullptr);
}

// SQLite's own handler backs off to 100 ms, which starves a process among many that poll faster.
int Connection::wait_for_lock(int attempts) {
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) waiting_since_ = now;
  if (now - waiting_since_ >= lock_timeout_) return 0;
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

void Connection::lock_for_reading() {
  const auto read_header = [](sqlite3* handle) {
    return sqlite3_exec(handle, "PRAGMA schema_version", nullptr, nullptr, nullptr);
  };
  int code = read_header(handle_);
  if (code == SQLITE_READONLY_ROLLBACK) {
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
  check(code);
}

void Connection::move_to_memory() {
  const Handle source(release_handle(), sqlite3_close_v2);
  open(":memory:", SQLITE_OPEN_READWRITE);
  sqlite3_backup* backup = sqlite3_backup_init(handle_, "main", source.get(), "main");
  if (backup == nullptr) check(sqlite3_errcode(handle_));
  const int code = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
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

Transaction::Transaction(Connection& connection, Connection::Mode mode) : connection_(connection) {
  if (mode == Connection::Mode::Write) {
    connection.execute("BEGIN IMMEDIATE");
    open_ = true;
  } else if (sqlite3_get_autocommit(connection.handle_) != 0) {
    connection.execute("BEGIN");
    try {
      connection.lock_for_reading();
    } catch (...) {
      sqlite3_exec(connection.handle_, "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
    open_ = true;
  }
}

Transaction::~Transaction() {
  if (!open_ || sqlite3_exec(connection_.handle_, "ROLLBACK", nullptr, nullptr, nullptr) == SQLITE_OK) return;
  // A failed write has ended the transaction itself, and left its journal for the next read to play back.
  sqlite3_exec(connection_.handle_, "PRAGMA schema_version", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  if (open_) connection_.execute("COMMIT");
  open_ = false;
}

std::int64_t query_integer(Connection& connection, std::string_view sql) {
  Query query(connection, sql);
  if (!query.next()) connection.damaged("a query gave no row");
  return query.integer();
}

}  // namespace warptune
