#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/value.hpp"

namespace warptune {

using Json = nlohmann::ordered_json;

Json json_of(const Bindings& bindings);

/// Returns `figure`, or null if it is not positive. Records hold zero for a figure that is unknown.
Json positive_or_null(double figure);

/// Returns a count, which may be an estimate, as an integer. Returns a float if it needs more than 63 bits.
Json count_json(double count);

/// Prints indented JSON to standard output. Invalid UTF-8 is replaced.
void print_json(const Json& json);

/// Returns `text` with '?' in place of each control character other than a newline or a tab. Text from a file
/// or a database could otherwise send escape sequences to the terminal.
std::string printable(std::string_view text);

/// Prints `printable(text)` and a newline to standard output.
void print_line(std::string_view text);

/// Prints `printable(text)` and a newline to standard error.
void print_message(std::string_view text);

/// A table of text that is printed to standard output with its columns aligned.
class Table {
 public:
  /// A heading that starts with '>' has its column aligned to the right.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> row);
  void print() const;

 private:
  std::vector<bool> align_right_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace warptune
