#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "db/space/constraint_schedule.hpp"

namespace warptune {

/// Assigns values to a schedule's axes one at a time, and checks each rule as soon as its axes have values.
/// Only one thread at a time may use a checker.
///
/// Rules run in the schedule's order, not in the spec's. A rule can therefore fail to evaluate, for example
/// by dividing by zero, before the rule that guards against that has run. Such an error is reported only if
/// no rule rejects the configuration.
class ConstraintChecker {
 public:
  /// With `cache_results`, each rule's results are cached, which saves time when the whole space is listed.
  explicit ConstraintChecker(const ConstraintSchedule& schedule, bool cache_results = false);

  /// Checks the rules that use no parameter, and returns whether they pass. Call this before `assign`.
  bool start();

  /// Assigns a value to the axis at `depth` in the schedule's order. The axes before it must already have
  /// values. Returns false if a rule rejects the value.
  bool assign(std::size_t depth, std::uint32_t position);

  /// Returns the point, once every axis has a value. Throws InputError if a rule could not be evaluated.
  const Point& finish();

  /// Counts the values tried and the expressions evaluated so far. Unlike time, this is the same on every
  /// machine.
  std::uint64_t work() const { return work_; }

  /// Returns the last rule in the schedule that has rejected anything. If the space is empty, this is the
  /// rule that removed the last configurations.
  const ScheduleStep& last_rejecting_rule() const { return schedule_.steps.at(last_rejecting_step_); }

 private:
  enum class RuleResult : std::uint8_t { Unknown, Pass, Reject, Error };

  bool run_level(std::size_t level);
  RuleResult cached_result(std::size_t index);
  RuleResult evaluate(const ScheduleStep& step);
  Bindings known_names(const ScheduleStep& step) const;

  const ConstraintSchedule& schedule_;
  Point point_;
  std::vector<Value> slots_;
  std::vector<char> missing_;  ///< Marks the slots of the derived names whose expressions failed.
  /// Is indexed by step, and then by the values of that step's axes. It is empty where nothing is cached.
  std::vector<std::vector<RuleResult>> cache_;
  /// The first step that failed to evaluate for the values assigned so far.
  std::optional<std::size_t> failed_step_;
  std::size_t last_rejecting_step_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace warptune
