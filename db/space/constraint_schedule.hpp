#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/space/point.hpp"
#include "db/spec/spec.hpp"

namespace warptune {

/// One thing to work out on the way to a configuration.
struct ScheduleStep {
  enum class Kind { Derive, Constraint, When };
  Kind kind = Kind::Constraint;
  Expression expression;
  BoundExpression bound;
  std::size_t slot = 0;              ///< Derive: where the value goes. When: the parameter's.
  Value default_value;               ///< When.
  std::vector<std::size_t> axes;     ///< That it depends on, through derived names too. Sorted.
  std::vector<std::size_t> derived;  ///< Slots of the derived names that it depends on. Sorted.
};

/// A spec's rules, arranged so that each is applied as soon as its parameters have values.
struct ConstraintSchedule {
  /// Throws InputError if a parameter has no values.
  ConstraintSchedule(const Spec& spec, const Bindings& base_scope, const Bindings& pins);

  /// For messages: "the constraint 'A < B'".
  std::string describe(const ScheduleStep& rule) const;

  std::vector<Axis> axes;
  std::vector<std::string> slot_names;  ///< The axes, then the base scope, then the derived names.
  std::vector<Value> initial_slots;
  std::vector<std::size_t> order;  ///< In which the axes get their values.

  /// Steps [level_starts[n], level_starts[n + 1]) are those that the first n axes of `order` make possible.
  std::vector<ScheduleStep> steps;
  std::vector<std::size_t> level_starts;
};

}  // namespace warptune
