#include "db/json/json_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace warptune {

JsonText::JsonText(double number) {
  if (std::isfinite(number)) text_ = fmt::format("{:.7g}", number);
}

JsonText::JsonText(std::string_view text)
    : text_(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

JsonText JsonText::object(std::initializer_list<Field> fields) {
  JsonText object;
  object.text_ = "{";
  for (const auto& [name, value] : fields) {
    object.text_.append(object.text_.size() > 1 ? ",\"" : "\"")
        .append(name)
        .append("\":")
        .append(value.text_);
  }
  object.text_ += '}';
  return object;
}

}  // namespace warptune
