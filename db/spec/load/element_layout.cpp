#include "db/spec/load/element_layout.hpp"

#include <string>

namespace warptune {

std::optional<ElementLayout> parse_element_layout(std::string_view name) {
  if (const auto type = parse_element_type(name)) return ElementLayout{*type, 1};
  for (const int lanes : {16, 8, 4, 3, 2, 1}) {
    const std::string ending = std::to_string(lanes);
    if (!name.ends_with(ending)) continue;
    std::string_view element = name.substr(0, name.size() - ending.size());
    if (element.ends_with("longlong")) element.remove_suffix(4);
    if (const auto type = parse_element_type(element)) return ElementLayout{*type, lanes};
  }
  return std::nullopt;
}

}  // namespace warptune
