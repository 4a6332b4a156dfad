#include <fmt/core.h>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/spec/job.hpp"

namespace warptune {

Bindings base_scope(const Gpu& gpu, const Problem& problem) {
  Bindings scope{{"gpu_arch", std::int64_t{gpu.arch}},
                 {"gpu_l2_bytes", gpu.l2_bytes},
                 {"gpu_shared_bytes", gpu.shared_bytes},
                 {"gpu_sms", std::int64_t{gpu.sm_count}}};
  for (const auto& [name, size] : problem.dimensions) scope.set(name, size);
  for (const auto& [name, value] : problem.labels) scope.set(name, value);
  return scope;
}

Bindings make_scope(const Spec& spec, const Gpu& gpu, const Problem& problem, const Config& config) {
  Bindings scope = config;
  for (const auto& [name, value] : base_scope(gpu, problem)) scope.set(name, value);
  for (const NamedExpression& derived : spec.derived) {
    try {
      scope.set(derived.name, derived.value.evaluate(scope));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): an error only where the name is used.
    }
  }
  return scope;
}

std::optional<std::string> broken_rule(const Spec& spec, const Bindings& scope) {
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.when.empty()) continue;
    const Value* value = scope.find(parameter.name);
    if (value != nullptr && !same_value(*value, parameter.default_value) && !parameter.when.holds(scope)) {
      return fmt::format("{} keeps its default unless {}", parameter.name, parameter.when.text());
    }
  }
  for (const Expression& constraint : spec.constraints) {
    if (!constraint.holds(scope)) return constraint.text();
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> macros(const Spec& spec, const Bindings& scope) {
  std::vector<std::pair<std::string, std::string>> list;
  const auto define = [&](const std::string& name, const Value& value) {
    const auto* flag = std::get_if<bool>(&value);
    const std::string text = flag != nullptr ? std::to_string(*flag ? 1 : 0) : to_text(value);
    list.emplace_back(name, text);
    if (is_c_identifier(text)) list.emplace_back(name + '_' + text, "1");
  };
  for (const Parameter& parameter : spec.parameters) {
    const Value* value = scope.find(parameter.name);
    if (parameter.macro) define(parameter.name, value != nullptr ? *value : parameter.default_value);
  }
  for (const NamedExpression& macro : spec.defines) define(macro.name, macro.value.evaluate(scope));
  return list;
}

}  // namespace warptune
