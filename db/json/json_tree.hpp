#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "db/json/json_reader.hpp"

namespace warptune {

inline constexpr std::size_t max_json_keys = 1000;  ///< The limit per object.

/// A value in a JSON file that a person wrote. It keeps its place, so that an error message can point at it.
struct JsonNode {
  JsonKind kind = JsonKind::Null;
  std::string text;                ///< A string's contents, or the spelling of any other scalar.
  std::vector<JsonNode> children;  ///< The elements of an array or the members of an object, in order.
  std::string key;                 ///< The key of an object's member.
  /// The place of the value, or of its key if it has one. Both count from 1, and columns count characters.
  int line = 0, column = 0;
};

/// Parses `text`, which may have comments and trailing commas, but no duplicate keys, NaN or Infinity. Throws
/// InputError, whose message starts with "file:line:column".
JsonNode parse_json(std::string_view text, std::string_view file);

}  // namespace warptune
