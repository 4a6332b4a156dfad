#include <fmt/core.h>

#include "db/base/error.hpp"
#include "db/base/words.hpp"
#include "db/spec/job.hpp"

namespace warptune {
namespace {

/// Is in a scope that the CallerRule has accepted. No expression can use such a name.
constexpr const char* accepted_by_caller = "accepted by the caller";

std::optional<std::string> broken_expression(const Spec& spec, const Bindings& scope) {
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

/// The rule sees only configurations that meet the constraints, which may guard it against a division by
/// zero.
void add_computed(const Spec& spec, Bindings& scope) {
  try {
    if (broken_expression(spec, scope)) return;
  } catch (const InputError&) {
    return;  // broken_rule reports this error.
  }
  const std::optional<Bindings> computed = spec.rule(scope);
  if (!computed) return;
  for (const auto& [name, value] : *computed) scope.set(name, value);
  scope.set(accepted_by_caller, true);
}

}  // namespace

Bindings base_scope(const Gpu& gpu, const Problem& problem) {
  Bindings scope{{"gpu_arch", std::int64_t{gpu.arch}},
                 {"gpu_l2_bytes", gpu.l2_bytes},
                 {"gpu_shared_bytes", gpu.shared_bytes},
                 {"gpu_sms", std::int64_t{gpu.sm_count}}};
  for (const auto& [name, size] : problem.dimensions) scope.set(name, size);
  for (const auto& [name, value] : problem.labels) scope.set(name, value);
  return scope;
}

std::string config_text(const Spec& spec, const Bindings& scope) {
  Config changed, unchanged;
  for (const Parameter& parameter : spec.parameters) {
    const Value* value = scope.find(parameter.name);
    try {
      if (value == nullptr || (!parameter.when.empty() && !parameter.when.holds(scope))) continue;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): an old configuration may lack a name.
    }
    (*value == parameter.default_value ? unchanged : changed).set(parameter.name, *value);
  }
  if (unchanged.empty()) return to_text(changed);
  return changed.empty() ? to_text(unchanged) + " (the default)"
                         : to_text(changed) + " (default " + to_text(unchanged) + ")";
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
  if (spec.rule) add_computed(spec, scope);
  return scope;
}

std::optional<std::string> broken_rule(const Spec& spec, const Bindings& scope) {
  if (auto broken = broken_expression(spec, scope)) return broken;
  if (spec.rule && scope.find(accepted_by_caller) == nullptr) return "that the caller gave as a function";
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
