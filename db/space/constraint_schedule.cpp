#include "db/space/constraint_schedule.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "db/base/error.hpp"

namespace warptune {

namespace {

/// Makes the step for an expression. `derived` holds the steps of the derived names so far, which occupy the
/// last slots.
ScheduleStep make_step(ScheduleStep::Kind kind, const Expression& expression,
                       const ConstraintSchedule& schedule, const std::vector<ScheduleStep>& derived) {
  ScheduleStep step{.kind = kind, .expression = expression, .bound = expression.bind(schedule.slot_names)};
  const std::size_t first_derived = schedule.slot_names.size() - derived.size();
  std::set<std::size_t> axes;
  std::set<std::size_t> slots;
  for (const std::string& name : expression.names()) {
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(schedule.slot_names, name) - schedule.slot_names.begin());
    if (slot < schedule.axes.size()) axes.insert(slot);
    if (slot < first_derived) continue;
    const ScheduleStep& source = derived.at(slot - first_derived);
    axes.insert(source.axes.begin(), source.axes.end());
    slots.insert(source.derived.begin(), source.derived.end());
    slots.insert(slot);
  }
  step.axes.assign(axes.begin(), axes.end());
  step.derived.assign(slots.begin(), slots.end());
  return step;
}

std::vector<ScheduleStep> make_rules(const Spec& spec, const ConstraintSchedule& schedule,
                                     const std::vector<ScheduleStep>& derived) {
  std::vector<ScheduleStep> rules;
  for (std::size_t axis = 0; axis < spec.parameters.size(); ++axis) {
    const Parameter& parameter = spec.parameters[axis];
    if (parameter.when.empty()) continue;
    ScheduleStep& rule =
        rules.emplace_back(make_step(ScheduleStep::Kind::When, parameter.when, schedule, derived));
    rule.slot = axis;
    rule.default_value = parameter.default_value;
    const auto position = std::ranges::lower_bound(rule.axes, axis);
    if (position == rule.axes.end() || *position != axis) rule.axes.insert(position, axis);
  }
  for (const Expression& constraint : spec.constraints) {
    rules.push_back(make_step(ScheduleStep::Kind::Constraint, constraint, schedule, derived));
  }
  return rules;
}

/// Chooses the order of the axes. It repeatedly takes the rule whose unassigned axes have the fewest
/// combinations, so that most configurations are rejected early. Axes that no rule uses come last, where they
/// cause no extra checks.
std::vector<std::size_t> binding_order(const std::vector<Axis>& axes,
                                       const std::vector<ScheduleStep>& rules) {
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
    const ScheduleStep* next = nullptr;
    double fewest = std::numeric_limits<double>::infinity();
    for (const ScheduleStep& rule : rules) {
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

/// Puts each step into the earliest level that has its axes. Within a level, a derived name comes just before
/// the first rule that needs it, or after all the rules if none does.
void assign_levels(ConstraintSchedule& schedule, const std::vector<ScheduleStep>& derived,
                   const std::vector<ScheduleStep>& rules) {
  std::vector<std::size_t> level_of_axis(schedule.axes.size());
  for (std::size_t i = 0; i < schedule.order.size(); ++i) level_of_axis[schedule.order[i]] = i + 1;
  const auto level_of = [&](const ScheduleStep& step) {
    std::size_t level = 0;
    for (const std::size_t axis : step.axes) level = std::max(level, level_of_axis[axis]);
    return level;
  };

  const std::size_t first_derived = schedule.slot_names.size() - derived.size();
  std::vector<bool> scheduled(derived.size());
  std::vector<std::vector<ScheduleStep>> levels(schedule.order.size() + 1);
  std::vector<std::pair<std::size_t, const ScheduleStep*>> by_level;
  by_level.reserve(rules.size());
  for (const ScheduleStep& rule : rules) by_level.emplace_back(level_of(rule), &rule);
  std::ranges::sort(by_level);
  for (const auto& [level, rule] : by_level) {
    for (const std::size_t slot : rule->derived) {
      const std::size_t index = slot - first_derived;
      if (!scheduled[index]) levels[level_of(derived[index])].push_back(derived[index]);
      scheduled[index] = true;
    }
    levels[level].push_back(*rule);
  }
  for (const std::vector<ScheduleStep>& level : levels) {
    schedule.level_starts.push_back(schedule.steps.size());
    schedule.steps.insert(schedule.steps.end(), level.begin(), level.end());
  }
  schedule.level_starts.push_back(schedule.steps.size());
}

}  // namespace

ConstraintSchedule::ConstraintSchedule(const Spec& spec, const Bindings& base_scope, const Bindings& pins) {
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
  std::vector<ScheduleStep> derived;
  for (const NamedExpression& named : spec.derived) {
    derived.push_back(make_step(ScheduleStep::Kind::Derive, named.value, *this, derived));
    derived.back().slot = slot_names.size();
    slot_names.push_back(named.name);
    initial_slots.emplace_back();
  }
  const std::vector<ScheduleStep> rules = make_rules(spec, *this, derived);
  order = binding_order(axes, rules);
  assign_levels(*this, derived, rules);
}

std::string ConstraintSchedule::describe(const ScheduleStep& rule) const {
  const std::string quoted = "'" + rule.expression.text() + "'";
  const std::string text = rule.kind == ScheduleStep::Kind::Constraint
                               ? "the constraint " + quoted
                               : "the condition " + quoted + " of the parameter " + axes[rule.slot].name;
  return rule.expression.place().empty() ? text : text + " (" + std::string(rule.expression.place()) + ")";
}

}  // namespace warptune
