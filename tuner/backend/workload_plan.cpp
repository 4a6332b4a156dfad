#include "tuner/backend/workload_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/spec/format/data_path.hpp"
#include "db/spec/operands.hpp"

namespace warptune {

namespace {

ArrayRules rules_for(const Argument& argument, const Bindings& scope) {
  const auto value = [&](const Expression& expression) {
    return expression.empty() ? std::nullopt : std::optional(expression.evaluate(scope));
  };
  const auto tolerance = [&](const Expression& expression) {
    const double amount = expression.empty() ? 0 : expression.number(scope);
    if (amount < 0) throw InputError(fmt::format("the tolerance of '{}' is negative", argument.name));
    return amount;
  };
  const Fill& fill = argument.fill;
  ArrayRules rules;
  rules.fill = fill.kind;
  if (fill.kind == Fill::Kind::Random) {
    rules.low = value(fill.low);
    rules.high = value(fill.high);
  }
  if (fill.kind == Fill::Kind::Random && fill.low.empty() && argument.type.expand(scope) == "bool") {
    rules.low = std::int64_t{0};
    rules.high = std::int64_t{2};
  }
  if (fill.kind == Fill::Kind::Constant) rules.low = value(fill.value);
  rules.fill_source = fill.kind == Fill::Kind::Index ? fill.value.text() : data_path_at(fill.path, scope);
  if (!fill.mean.empty()) {
    rules.mean = fill.mean.number(scope);
    rules.deviation = fill.deviation.number(scope);
  }
  if (argument.tolerance) {
    const auto& [absolute, relative, total] = *argument.tolerance;
    const bool has_only_total = absolute.empty() && relative.empty();
    rules.tolerance = {tolerance(has_only_total ? total : absolute), tolerance(relative), tolerance(total)};
  }
  rules.allow_nan = argument.allow_nan;
  rules.expected_file = data_path_at(argument.expected, scope);
  return rules;
}

/// Returns the parameters that an expression depends on, directly or through derived names.
std::vector<const Parameter*> parameters_in(const Expression& expression, const Spec& spec) {
  std::set<std::string> names(expression.names().begin(), expression.names().end());
  std::for_each(spec.derived.rbegin(), spec.derived.rend(), [&](const NamedExpression& derived) {
    if (names.contains(derived.name))
      names.insert(derived.value.names().begin(), derived.value.names().end());
  });
  std::vector<const Parameter*> found;
  for (const Parameter& parameter : spec.parameters) {
    if (names.contains(parameter.name)) found.push_back(&parameter);
  }
  return found;
}

/// Returns the least and the most elements that an array has over all values of the parameters.
std::pair<std::int64_t, std::int64_t> range_of_lengths(const Argument& array, const Task& task,
                                                       const Gpu& gpu, const Problem& problem,
                                                       std::int64_t by_default) {
  constexpr std::size_t max_combinations = 100'000;
  const std::vector<const Parameter*> parameters = parameters_in(array.count, *task.spec);
  std::size_t combinations = parameters.empty() ? 0 : 1;
  for (const Parameter* parameter : parameters) {
    combinations *= parameter->values.size();
    if (combinations > max_combinations)
      throw InputError(fmt::format("the count of '{}' depends on over {} combinations of parameters",
                                   array.name, max_combinations));
  }
  std::pair range{by_default, by_default};
  Config config = default_config(*task.spec);
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    for (std::size_t rest = combination; const Parameter* parameter : parameters) {
      config.set(parameter->name, parameter->values[rest % parameter->values.size()]);
      rest /= parameter->values.size();
    }
    try {
      const std::int64_t count = make_buffer(array, make_scope(*task.spec, gpu, problem, config)).count;
      range = {std::min(range.first, count), std::max(range.second, count)};
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): no candidate has these values.
    }
  }
  return range;
}

}  // namespace

ReferenceSources resolve_reference(const Spec& spec, const Gpu& gpu, const Problem& problem) {
  const auto cannot_run = [&](const std::string& why) {
    return InputError("the reference cannot run at this size: " + why);
  };
  const Bindings scope = make_scope(spec, gpu, problem, default_config(spec));
  ReferenceSources sources;
  const Job job = make_reference_job(spec, scope);
  if (const auto why = broken_limit(job, gpu)) throw cannot_run(*why);
  if (!job.steps().empty()) {
    // One program serves both, so that it is compiled once.
    const Program program = make_reference_program(spec, scope, job, gpu.arch);
    if (!job.setup.empty()) sources.initializer = {{job.buffers, job.setup}, program};
    if (!job.timed.empty()) sources.reference = {{job.buffers, {}, job.timed, {}, job.copies}, program};
  }
  if (spec.reference.kind == Reference::Kind::Default) {
    if (const auto rule = broken_rule(spec, scope))
      throw cannot_run("the default configuration breaks " + *rule);
    auto resolved = resolve_candidate(spec, gpu, problem, default_config(spec));
    if (const auto* result = std::get_if<Result>(&resolved))
      throw cannot_run("for the default configuration, " + result->message);
    sources.reference = std::get<CandidateSource>(std::move(resolved));
  }
  return sources;
}

WorkloadPlan plan_workload(const Task& task, const Gpu& gpu, const Problem& problem) {
  const Spec& spec = *task.spec;
  WorkloadPlan plan;
  plan.scope = make_scope(spec, gpu, problem, default_config(spec));
  plan.buffers = make_reference_job(spec, plan.scope).buffers;
  for (Buffer& buffer : plan.buffers) {
    const Argument& array = argument_of(spec, buffer.name);
    // All candidates share the longest array, and the elements that all of them have are compared.
    const auto [least, most] = buffer.role == Role::Scratch
                                   ? std::pair(buffer.count, buffer.count)
                                   : range_of_lengths(array, task, gpu, problem, buffer.count);
    buffer.count = most;
    const std::vector<const Argument*> fields = innermost_fields(array);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      ArrayRules& rules = plan.field_rules[plan.rules.size()].emplace_back(rules_for(*fields[i], plan.scope));
      if (least < most) rules.compared_count = least / buffer.components * buffer.fields[i].count;
    }
    plan.rules.push_back(rules_for(array, plan.scope));
    if (least < most) plan.rules.back().compared_count = least;
  }
  // Check sizes get another seed, so that finalists are verified on other values too.
  plan.seed = task.settings.seed + (problem == task.problem ? 0 : 1);
  plan.compare = task.settings.compare;
  return plan;
}

}  // namespace warptune
