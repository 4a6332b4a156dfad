#pragma once

#include <span>
#include <string_view>

#include "db/store/sqlite.hpp"

namespace warptune {

/// The SQL scripts that lead from an empty file to the current format: step N turns format N into format N
/// + 1. A released step never changes. Each table's CREATE statement must appear word for word in a step, so
/// a step either adds a column with ALTER TABLE or creates the table again.
using Migrations = std::span<const std::string_view>;
Migrations migrations();

/// Migrates the database to the current format, all or nothing. In read mode, it migrates a private copy.
/// Throws StoreError and leaves the file unchanged if it is newer, belongs to another program, or has altered
/// tables.
void prepare_schema(Connection& connection, Connection::Mode mode, Migrations steps);

/// Throws StoreError if the format is too new. Call it inside a transaction, because a newer release may have
/// migrated the file since it was opened.
void check_not_newer(Connection& connection, Migrations steps);

/// A transaction that first checks that the file is still in a format that this release knows.
class CheckedTransaction : public Transaction {
 public:
  CheckedTransaction(Connection& connection, Connection::Mode mode) : Transaction(connection, mode) {
    check_not_newer(connection, migrations());
  }
};

}  // namespace warptune
