#include "db/spec/format/name_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/job.hpp"

namespace warptune {

NameTable::NameTable() {
  for (const auto& entry : base_scope({}, {})) names_.push_back(entry.first);
}

void NameTable::declare(const Field& where, const std::string& name, bool varies) {
  if (!is_expression_name(name))
    where.fail("'{}' cannot be a name; use letters, digits and underscores, and no keyword", name);
  if (std::ranges::find(names_, name) != names_.end()) where.fail("the name '{}' is already taken", name);
  names_.push_back(name);
  if (varies) varying_.push_back(name);
}

bool NameTable::varies(const Expression& expression) const {
  return std::ranges::find_first_of(expression.names(), varying_) != expression.names().end();
}

void NameTable::check(const Expression& expression, AllowedNames allowed) const {
  if (allowed == AllowedNames::ProblemAndIndex) {
    std::vector<std::string> known = names_;
    known.emplace_back("i");
    expression.check_names(known);
  } else {
    expression.check_names(names_);
  }
  if (allowed == AllowedNames::All) return;
  for (const std::string& name : expression.names()) {
    const bool is_index = allowed == AllowedNames::ProblemAndIndex && name == "i";
    if (is_index || std::ranges::find(varying_, name) == varying_.end()) continue;
    throw InputError(fmt::format("{}: this must be the same for every candidate, so it cannot use '{}'",
                                 expression.place(), name));
  }
}

Expression NameTable::read(const Field& field, AllowedNames allowed) const {
  Expression expression = field.expression();
  check(expression, allowed);
  if (expression.names().empty()) expression.evaluate({});
  return expression;
}

TextTemplate NameTable::read_template(const Field& field, AllowedNames allowed) const {
  TextTemplate text{field.text(), field.place()};
  for (const auto& part : text.parts()) {
    if (const auto* expression = std::get_if<Expression>(&part)) check(*expression, allowed);
  }
  if (text.names().empty()) text.expand({});
  return text;
}

Expression NameTable::read_integer(const Field& field, std::int64_t at_least, AllowedNames allowed) const {
  Expression expression = read(field, allowed);
  check_constant_integer(expression, at_least);
  return expression;
}

Expression NameTable::read_number(const Field& field, AllowedNames allowed) const {
  Expression expression = read(field, allowed);
  if (expression.names().empty()) expression.number({});
  return expression;
}

void check_constant_integer(const Expression& expression, std::int64_t at_least) {
  if (!expression.names().empty()) return;
  const std::int64_t integer = expression.integer({});
  if (integer < at_least)
    throw InputError(
        fmt::format("{}: expected at least {} but got {}", expression.place(), at_least, integer));
}

}  // namespace warptune
