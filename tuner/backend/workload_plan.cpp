#include "tuner/backend/workload_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/format/data_path.hpp"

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
  if (fill.kind == Fill::Kind::Constant) rules.low = value(fill.value);
  rules.fill_source = fill.kind == Fill::Kind::Index ? fill.value.text() : data_path_at(fill.path, scope);
  if (!fill.mean.empty()) {
    rules.mean = fill.mean.number(scope);
    rules.deviation = fill.deviation.number(scope);
  }
  if (argument.tolerance)
    rules.tolerance = {tolerance(argument.tolerance->absolute), tolerance(argument.tolerance->relative)};
  rules.allow_nan = argument.allow_nan;
  rules.expected_file = data_path_at(argument.expected, scope);
  return rules;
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
  for (const Buffer& buffer : plan.buffers) {
    const auto named = [&](const Argument& argument) { return argument.name == buffer.name; };
    plan.rules.push_back(
        rules_for(*std::find_if(spec.arguments.begin(), spec.arguments.end(), named), plan.scope));
  }
  // Check sizes get another seed, so that finalists are verified on other values too.
  plan.seed = task.settings.seed + (problem == task.problem ? 0 : 1);
  plan.compare = task.settings.compare;
  return plan;
}

}  // namespace warptune
