#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "db/store/store_error.hpp"
#include "db/text/output_file.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace warptune {

/// An SQLite connection that is safe on an untrusted file: it runs none of the file's views, triggers or
/// virtual tables, and it refuses huge values. Only one thread at a time may use it. Failures throw
/// StoreError.
class Connection {
 public:
  enum class Mode { Read, Write };

  /// Receives a message for the user.
  using Notify = std::function<void(const std::string&)>;

  /// `lock_timeout` is how long to wait for another process's lock. A connection with `on_long_wait` gives up
  /// no write: it reports the first timeout and goes on waiting, and it commits even if a signal has arrived.
  Connection(std::filesystem::path file, Mode mode, std::chrono::milliseconds lock_timeout,
             Notify on_long_wait = nullptr);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const std::filesystem::path& file() const { return file_; }

  /// Runs statements that have no parameters.
  void execute(const std::string& script);
  std::int64_t last_insert_id() const;

  /// Returns the number of rows that the latest statement changed.
  std::int64_t changed_rows() const;
  /// Returns a value that changes whenever any connection changes the file. Call it inside a transaction.
  std::pair<std::int64_t, std::int64_t> revision();

  /// Closes the file and continues with a private, writable copy of it.
  void switch_to_copy();
  /// Gives the file's unused pages back to the file system. No transaction may be open.
  void shrink();

  [[noreturn]] void damaged(std::string_view detail) const;

 private:
  friend class Query;
  friend class Transaction;

  void open(const std::string& name, int flags, const char* file_system = nullptr);
  sqlite3* release_handle() noexcept;
  void check(int code) const;
  bool locks_work();
  void lock(Mode mode);
  int try_to_lock_for_reading();
  int wait_for_lock(int attempts);
  void check_not_moved();
  void check_not_truncated();
  bool is_interrupted() const;

  std::filesystem::path file_;
  Mode mode_;
  std::chrono::milliseconds lock_timeout_;
  Notify on_long_wait_;
  bool reported_long_wait_ = false;
  bool has_locks_ = true;
  bool is_copy_ = false;
  std::optional<PostponedSignals> signals_;  ///< Set while a write may have a journal on the disk.
  std::chrono::steady_clock::time_point waiting_since_;
  sqlite3* handle_ = nullptr;
  std::multimap<std::string, sqlite3_stmt*, std::less<>> idle_statements_;
};

/// One SQL statement. The connection caches its prepared form. Columns are read from left to right, and their
/// types are checked.
class Query {
 public:
  Query(Connection& connection, std::string_view sql);
  ~Query();
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  /// Restarts the statement with copies of these parameters. NaN is stored as zero, because SQLite would make
  /// it NULL.
  template <class... Values>
  Query& with(const Values&... values) {
    restart();
    (bind(values), ...);
    return *this;
  }

  bool next();  ///< Moves to the next row, if there is one.
  void run();   ///< Runs a statement that returns no rows.

  std::int64_t integer();
  double real();
  std::string_view text();                ///< The text is valid until the next row.
  std::span<const unsigned char> blob();  ///< The bytes are valid until the next row.
  bool flag() { return integer() != 0; }
  int small_integer();
  /// Reads the next column if it is NULL, and returns whether it was.
  bool skip_null();
  std::optional<double> optional_real() { return skip_null() ? std::nullopt : std::optional(real()); }

  Connection& connection() const { return connection_; }

 private:
  void restart();
  void bind(std::integral auto value) { bind_integer(static_cast<std::int64_t>(value)); }
  void bind(double value);
  void bind(std::string_view value);
  void bind(std::span<const unsigned char> blob);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    value ? bind(*value) : bind_null();
  }
  void bind_integer(std::int64_t value);
  void bind_null();
  [[noreturn]] void wrong_type() const;

  Connection& connection_;
  decltype(Connection::idle_statements_)::node_type statement_;
  int parameter_ = 0;
  int column_ = 0;
};

/// A transaction that is rolled back unless it is committed. A write transaction takes its lock at once,
/// because upgrading a lock later can deadlock. A read transaction may be nested in any other.
///
/// A signal that ends the program, such as SIGINT, takes effect only after a write transaction has ended, so
/// that no journal is left behind. Until then it makes the statements fail, which rolls the transaction back.
class Transaction {
 public:
  Transaction(Connection& connection, Connection::Mode mode);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  void roll_back() noexcept;

  Connection& connection_;
  bool open_ = false;
};

/// Runs a statement that returns no rows.
void execute_with(Connection& connection, std::string_view sql, const auto&... values) {
  Query(connection, sql).with(values...).run();
}

/// Returns whether a query has any row.
bool has_row(Connection& connection, std::string_view sql, const auto&... values) {
  return Query(connection, sql).with(values...).next();
}

/// Returns the first column of the first row.
std::int64_t query_integer(Connection& connection, std::string_view sql);

}  // namespace warptune
