#include "db/spec/format/data_path.hpp"

#include <filesystem>

#include "db/expr/expression.hpp"

namespace warptune {

bool depends_on_problem(const std::string& data_path) {
  std::error_code ignored;
  return data_path.find('{') != std::string::npos && !std::filesystem::exists(data_path, ignored);
}

std::string data_path_at(const std::string& data_path, const Bindings& scope) {
  return depends_on_problem(data_path) ? TextTemplate{data_path}.expand(scope) : data_path;
}

std::string with_doubled_braces(const std::string& literal) {
  std::string text;
  for (const char c : literal) text.append(c == '{' || c == '}' ? 2 : 1, c);
  return text;
}

}  // namespace warptune
