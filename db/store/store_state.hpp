#pragma once

#include <bitset>
#include <string>
#include <unordered_map>

#include "db/store/schema.hpp"
#include "db/store/store.hpp"

namespace warptune {

/// Where each configuration of a run is, by its hash. It stands in for an index that would double the file.
using ResultPositions = std::unordered_map<std::bitset<128>, std::int64_t>;

struct Store::State {
  State(const std::filesystem::path& file, Connection::Mode mode, std::chrono::milliseconds lock_timeout)
      : connection(file, mode, lock_timeout) {}

  Connection connection;
  std::unordered_map<std::string, ResultPositions> open_runs;
};

/// A transaction on a file that is still in a format which this release knows.
class CheckedTransaction : public Transaction {
 public:
  CheckedTransaction(Connection& connection, Connection::Mode mode) : Transaction(connection, mode) {
    check_not_newer(connection, migrations());
  }
};

}  // namespace warptune
