#include "db/store/config_json.hpp"

#include "db/base/utf8.hpp"
#include "db/json/json_reader.hpp"

namespace warptune {

std::optional<Config> config_from_json(std::string_view json) {
  // No kernel has nearly this many. The limit bounds the cost of sorting the names in a damaged row.
  constexpr std::size_t max_names = 4096;
  if (valid_utf8_prefix(json).size() < json.size()) return std::nullopt;
  JsonReader reader({.text = json, .describe = [](const JsonPlace&) { return "a configuration"; }});
  Config config;
  try {
    for (reader.enter_object(JsonReader::Keys::Unchecked); reader.next_key();) {
      config.set(reader.key(), reader.value());
      if (config.size() > max_names) return std::nullopt;
    }
    reader.finish();
  } catch (const InputError&) {
    return std::nullopt;
  }
  return config;
}

}  // namespace warptune
