#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "db/expr/value.hpp"

namespace warptune {

using Json = nlohmann::ordered_json;

Json json_of(const Bindings& bindings);

/// To standard output, indented. Invalid UTF-8 is replaced.
void print_json(const Json& json);

/// Text from a file or a database, with the control characters that could steer a terminal replaced.
std::string printable(std::string_view text);

/// One printable line or more, to standard output and to standard error.
void print_line(std::string_view text);
void print_message(std::string_view text);

/// Columns of printable text, lined up.
class Table {
 public:
  /// A heading that starts with '>' has its column aligned to the right.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> row);
  void print() const;  ///< To standard output.

 private:
  std::vector<bool> right_;
  std::vector<std::vector<std::string>> rows_;
};

/// For --output. Other commands take a database in that place, so the slip is easy to make.
void refuse_to_replace_database(const std::string& output);

}  // namespace warptune
