#pragma once

#include <span>
#include <string_view>

#include "db/store/sqlite.hpp"

namespace warptune {

/// The steps from an empty file to today's format: step N turns format N into format N + 1. A step that was
/// released never changes. Each table's CREATE statement must stand in one of them word for word, so a step
/// changes a table by building it anew.
using Migrations = std::span<const std::string_view>;
Migrations migrations();

/// Brings the database to the last format, all or nothing. For reading, that is done to a copy in memory.
/// Refuses, untouched, a file that is newer, another program's, or has other tables under our names.
void prepare_schema(Connection& connection, Connection::Mode mode, Migrations steps);

/// For use inside a transaction, since a newer release may have migrated the file after it was opened.
void check_not_newer(Connection& connection, Migrations steps);

/// A transaction that first checks that the file is still in a format that this release knows.
class CheckedTransaction : public Transaction {
 public:
  CheckedTransaction(Connection& connection, Connection::Mode mode) : Transaction(connection, mode) {
    check_not_newer(connection, migrations());
  }
};

}  // namespace warptune
