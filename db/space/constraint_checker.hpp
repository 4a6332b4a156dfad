#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "db/space/constraint_schedule.hpp"

namespace warptune {

/// Gives a plan's axes their values, one after another, and applies the rules on the way. For one thread.
///
/// Rules run in the plan's order, not the spec's, so one may fail to evaluate where another, written to guard
/// it, has not run yet. Such an error counts only for a configuration that no rule rejects.
class ConstraintChecker {
 public:
  /// `remember` keeps each rule's verdicts, which pays when the whole space is walked.
  explicit ConstraintChecker(const ConstraintSchedule& schedule, bool cache_results = false);

  /// Applies the rules that need no parameter.
  bool start();

  /// Gives a value to the axis at `depth` in the plan's order, after those before it. False if a rule
  /// objects.
  bool assign(std::size_t depth, std::uint32_t position);

  /// Once every axis has a value. Throws InputError if a rule could not be evaluated.
  const Point& finish();

  /// Values tried and expressions evaluated so far: a measure of time that is the same on every machine.
  std::uint64_t work() const { return work_; }

  /// The latest rule in the plan that has rejected something. If nothing passed, it took what was left.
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
  std::vector<char> missing_;                   ///< By slot: a derived name whose expression failed.
  std::vector<std::vector<RuleResult>> cache_;  ///< By step, then by the values of its axes. May be empty.
  std::optional<std::size_t> failed_step_;      ///< The first rule on the way here that gave an error.
  std::size_t last_rejecting_step_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace warptune
