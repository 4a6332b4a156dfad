#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/space/point.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// One expression to evaluate while a configuration is built: a derived name, a constraint or a parameter's
/// `when`. The last two are called rules. A slot is a position in the array of values that the expressions
/// read.
struct ScheduleStep {
  enum class Kind { Derive, Constraint, When };
  Kind kind = Kind::Constraint;
  Expression expression;
  BoundExpression bound;
  std::size_t slot = 0;  ///< For Derive, the slot of the result. For When, the parameter's slot.
  Value default_value;   ///< For When, the parameter's default.
  /// The axes that the step depends on, directly or through derived names, in ascending order.
  std::vector<std::size_t> axes;
  /// The slots of the derived names that it depends on, in ascending order.
  std::vector<std::size_t> derived;
};

/// Orders a spec's parameters and rules so that each rule is checked as soon as its parameters have values.
struct ConstraintSchedule {
  /// Throws InputError if a parameter has no values.
  ConstraintSchedule(const Spec& spec, const Bindings& base_scope, const Bindings& pins);

  /// Describes a rule for a message, as in "the constraint 'A < B'".
  std::string describe(const ScheduleStep& rule) const;

  std::vector<Axis> axes;
  /// Names the axes first, then the base scope, then the derived names.
  std::vector<std::string> slot_names;
  std::vector<Value> initial_slots;
  std::vector<std::size_t> order;  ///< The order in which the axes get their values.

  /// The steps from level_starts[n] up to level_starts[n + 1] form level n. They can be evaluated as soon as
  /// the first n axes in `order` have values.
  std::vector<ScheduleStep> steps;
  std::vector<std::size_t> level_starts;
};

}  // namespace warptune
