#include "db/space/plan.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "db/base/error.hpp"

namespace warptune {

namespace {

/// `derived` holds the steps of the derived names so far, whose slots are the last ones.
PlanStep make_step(PlanStep::Kind kind, const Expression& expression, const Plan& plan,
                   const std::vector<PlanStep>& derived) {
  PlanStep step{.kind = kind, .expression = expression, .bound = expression.bind(plan.slot_names)};
  const std::size_t first_derived = plan.slot_names.size() - derived.size();
  std::set<std::size_t> axes;
  std::set<std::size_t> slots;
  for (const std::string& name : expression.names()) {
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(plan.slot_names, name) - plan.slot_names.begin());
    if (slot < plan.axes.size()) axes.insert(slot);
    if (slot < first_derived) continue;
    const PlanStep& source = derived.at(slot - first_derived);
    axes.insert(source.axes.begin(), source.axes.end());
    slots.insert(source.derived.begin(), source.derived.end());
    slots.insert(slot);
  }
  step.axes.assign(axes.begin(), axes.end());
  step.derived.assign(slots.begin(), slots.end());
  return step;
}

std::vector<PlanStep> make_rules(const Spec& spec, const Plan& plan, const std::vector<PlanStep>& derived) {
  std::vector<PlanStep> rules;
  for (std::size_t axis = 0; axis < spec.parameters.size(); ++axis) {
    const Parameter& parameter = spec.parameters[axis];
    if (parameter.when.empty()) continue;
    PlanStep& rule = rules.emplace_back(make_step(PlanStep::Kind::When, parameter.when, plan, derived));
    rule.slot = axis;
    rule.default_value = parameter.default_value;
    const auto place = std::ranges::lower_bound(rule.axes, axis);
    if (place == rule.axes.end() || *place != axis) rule.axes.insert(place, axis);
  }
  for (const Expression& constraint : spec.constraints) {
    rules.push_back(make_step(PlanStep::Kind::Constraint, constraint, plan, derived));
  }
  return rules;
}

/// Always completes the rule that has the fewest combinations still open, so that most pruning comes early.
/// Axes that no rule mentions come last, where they multiply nothing but the output.
std::vector<std::size_t> binding_order(const std::vector<Axis>& axes, const std::vector<PlanStep>& rules) {
  std::vector<std::size_t> order;
  std::vector<bool> bound(axes.size());
  const auto bind = [&](std::size_t axis) {
    if (!bound[axis]) order.push_back(axis);
    bound[axis] = true;
  };
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].values.size() == 1) bind(axis);
  }
  while (true) {
    const PlanStep* next = nullptr;
    double fewest = std::numeric_limits<double>::infinity();
    for (const PlanStep& rule : rules) {
      double open = 1;
      for (const std::size_t axis : rule.axes) {
        if (!bound[axis]) open *= static_cast<double>(axes[axis].values.size());
      }
      if (open > 1 && open < fewest) {
        fewest = open;
        next = &rule;
      }
    }
    if (next == nullptr) break;
    for (const std::size_t axis : next->axes) bind(axis);
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) bind(axis);
  return order;
}

/// Within a level, a derived name comes just before the first rule that needs it, or else after them all.
void schedule(Plan& plan, const std::vector<PlanStep>& derived, const std::vector<PlanStep>& rules) {
  std::vector<std::size_t> level_of_axis(plan.axes.size());
  for (std::size_t i = 0; i < plan.order.size(); ++i) level_of_axis[plan.order[i]] = i + 1;
  const auto level_of = [&](const PlanStep& step) {
    std::size_t level = 0;
    for (const std::size_t axis : step.axes) level = std::max(level, level_of_axis[axis]);
    return level;
  };

  const std::size_t first_derived = plan.slot_names.size() - derived.size();
  std::vector<bool> scheduled(derived.size());
  std::vector<std::vector<PlanStep>> levels(plan.order.size() + 1);
  std::vector<std::pair<std::size_t, const PlanStep*>> by_level;
  by_level.reserve(rules.size());
  for (const PlanStep& rule : rules) by_level.emplace_back(level_of(rule), &rule);
  std::ranges::sort(by_level);
  for (const auto& [level, rule] : by_level) {
    for (const std::size_t slot : rule->derived) {
      const std::size_t index = slot - first_derived;
      if (!scheduled[index]) levels[level_of(derived[index])].push_back(derived[index]);
      scheduled[index] = true;
    }
    levels[level].push_back(*rule);
  }
  for (const std::vector<PlanStep>& level : levels) {
    plan.level_starts.push_back(plan.steps.size());
    plan.steps.insert(plan.steps.end(), level.begin(), level.end());
  }
  plan.level_starts.push_back(plan.steps.size());
}

}  // namespace

Plan::Plan(const Spec& spec, const Bindings& base_scope, const Bindings& pins) {
  for (const Parameter& parameter : spec.parameters) {
    if (parameter.values.empty()) throw InputError("the parameter '" + parameter.name + "' has no values");
    const Value* pin = pins.find(parameter.name);
    axes.push_back({parameter.name, pin != nullptr ? std::vector{*pin} : parameter.values});
    slot_names.push_back(parameter.name);
    initial_slots.push_back(axes.back().values.front());
  }
  for (const auto& [name, value] : base_scope) {
    slot_names.push_back(name);
    initial_slots.push_back(value);
  }
  std::vector<PlanStep> derived;
  for (const NamedExpression& named : spec.derived) {
    derived.push_back(make_step(PlanStep::Kind::Derive, named.value, *this, derived));
    derived.back().slot = slot_names.size();
    slot_names.push_back(named.name);
    initial_slots.emplace_back();
  }
  const std::vector<PlanStep> rules = make_rules(spec, *this, derived);
  order = binding_order(axes, rules);
  schedule(*this, derived, rules);
}

std::string Plan::describe(const PlanStep& rule) const {
  const std::string quoted = "'" + rule.expression.text() + "'";
  const std::string text = rule.kind == PlanStep::Kind::Constraint
                               ? "the constraint " + quoted
                               : "the condition " + quoted + " of the parameter " + axes[rule.slot].name;
  return rule.expression.place().empty() ? text : text + " (" + std::string(rule.expression.place()) + ")";
}

}  // namespace warptune
