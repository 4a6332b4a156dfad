#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

enum class JsonKind { Null, Boolean, Number, String, Array, Object };

inline constexpr int max_json_depth = 64;
inline constexpr std::size_t max_json_keys = 1000;  ///< In one object.

/// JSON that people write by hand. Unlike a general library's tree, it keeps the place of every value, so
/// that a message can point at it.
struct JsonNode {
  JsonKind kind = JsonKind::Null;
  std::string text;                ///< A string's contents; or a number, true or false as it was spelled.
  std::vector<JsonNode> children;  ///< Of a list or an object, in order.
  std::string key;                 ///< In an object.
  int line = 0, column = 0;        ///< From 1, in characters. In an object, that of the key.
};

/// Takes comments of both kinds and trailing commas, and refuses duplicate keys. Throws InputError, whose
/// message starts with "file:line:column".
JsonNode parse_json(std::string_view text, std::string_view file);

}  // namespace warptune
