#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "db/model/records.hpp"
#include "db/spec/spec.hpp"

namespace warptune::reports {

/// The distinct configurations of a study and their results. Values and messages are stored once and referred to by number, so that a million candidates fit in memory and can be counted without comparing text.
class CandidateTable {
 public:
  struct Row {
    Status status = Status::Ok;
    Timing timing;
    Resources resources;
    double occupancy = 0;
    std::int64_t memory_bytes = 0;
    std::uint32_t message = 0;
    std::optional<float> max_error;

    bool timed() const { return status == Status::Ok && timing.valid(); }
  };

  /// One parameter. Code 0 means that a configuration lacks it; code n stands for values[n - 1].
  struct Column {
    std::string name;
    std::vector<Value> values;
    std::vector<std::uint32_t> codes;  ///< By row.
    std::vector<bool> inactive;        ///< By row: the parameter's `when` is false there.
    std::map<Value, std::uint32_t> code_of;

    /// Returns a row's code, or zero if the parameter is inactive there.
    std::uint32_t active_code(std::size_t row) const { return inactive[row] ? 0 : codes[row]; }
    const Value& value(std::uint32_t code) const { return values[code - 1]; }
    /// Returns every code but 0, sorted by value, with numbers before strings.
    std::vector<std::uint32_t> sorted_codes() const;
  };

  /// Returns the index of a parameter's column, and appends the column if it is new.
  std::size_t column(const std::string& name);

  /// Adds a row, or replaces that of the same configuration. Returns its position.
  std::size_t put(const Result& result);
  /// Gives a row what the finals found, which is more precise.
  void set_finals(std::size_t row, const Finalist& finalist) {
    rows_[row].timing = finalist.timing;
    if (finalist.max_error) rows_[row].max_error = finalist.max_error;
  }

  /// Works out Column::inactive. Call it after the last `put`.
  void mark_inactive(const Spec& spec, const Gpu& gpu, const Problem& problem);

  std::optional<std::size_t> find(const Config& config) const;
  Config config(std::size_t row) const;
  /// Returns the active parameters in column order, such as "TILE=32 PAD=1".
  std::string describe(std::size_t row) const;
  const std::string& message(std::size_t row) const { return messages_[rows_[row].message]; }

  /// Returns all rows: those with a time, fastest first, and then the others.
  std::vector<std::size_t> ranking() const;

  std::size_t size() const { return rows_.size(); }
  const Row& operator[](std::size_t row) const { return rows_[row]; }
  const std::vector<Column>& columns() const { return columns_; }

 private:
  std::vector<Column> columns_;
  std::map<std::string, std::size_t, std::less<>> column_of_;
  std::vector<Row> rows_;
  std::unordered_map<std::u32string, std::size_t> row_of_;  ///< By codes, without trailing zeros.
  std::vector<std::string> messages_{""};
  std::unordered_map<std::string, std::uint32_t> message_of_{{"", 0}};
};

}  // namespace warptune::reports
