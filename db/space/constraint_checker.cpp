#include "db/space/constraint_checker.hpp"

#include <algorithm>

#include "db/base/error.hpp"

namespace warptune {

namespace {

constexpr double max_cached_per_rule = 1 << 20;
constexpr double max_cached_results = 1 << 25;
constexpr std::uint64_t work_per_error = 100;

}  // namespace

ConstraintChecker::ConstraintChecker(const ConstraintSchedule& schedule, bool cache_results)
    : schedule_(schedule),
      point_(schedule.axes.size()),
      slots_(schedule.initial_slots),
      missing_(slots_.size()),
      cache_(schedule.steps.size()) {
  double room = cache_results ? max_cached_results : 0;
  for (std::size_t index = 0; index < schedule.steps.size() && room > 0; ++index) {
    if (schedule.steps[index].kind == ScheduleStep::Kind::Derive) continue;
    double count = 1;
    for (const std::size_t axis : schedule.steps[index].axes) {
      count *= static_cast<double>(schedule.axes[axis].values.size());
    }
    if (count > max_cached_per_rule) continue;
    cache_[index].resize(static_cast<std::size_t>(count));
    room -= count;
  }
}

bool ConstraintChecker::start() { return run_level(0); }

bool ConstraintChecker::assign(std::size_t depth, std::uint32_t position) {
  ++work_;
  point_[schedule_.order[depth]] = position;
  return run_level(depth + 1);
}

bool ConstraintChecker::run_level(std::size_t level) {
  const std::size_t first = schedule_.level_starts[level];
  if (failed_step_ && *failed_step_ >= first) failed_step_.reset();
  for (std::size_t index = first; index < schedule_.level_starts[level + 1]; ++index) {
    const RuleResult result = cached_result(index);
    if (schedule_.steps[index].kind == ScheduleStep::Kind::Derive) {
      missing_[schedule_.steps[index].slot] = static_cast<char>(result == RuleResult::Error);
    } else if (result == RuleResult::Reject) {
      last_rejecting_step_ = std::max(last_rejecting_step_, index);
      return false;
    } else if (result == RuleResult::Error && !failed_step_) {
      failed_step_ = index;
    }
  }
  return true;
}

ConstraintChecker::RuleResult ConstraintChecker::cached_result(std::size_t index) {
  const ScheduleStep& step = schedule_.steps[index];
  if (cache_[index].empty()) return evaluate(step);
  std::size_t key = 0;
  for (const std::size_t axis : step.axes) key = key * schedule_.axes[axis].values.size() + point_[axis];
  RuleResult& cached = cache_[index][key];
  if (cached == RuleResult::Unknown) cached = evaluate(step);
  return cached;
}

ConstraintChecker::RuleResult ConstraintChecker::evaluate(const ScheduleStep& step) {
  ++work_;
  for (const std::size_t axis : step.axes) slots_[axis] = schedule_.axes[axis].values[point_[axis]];
  if (step.kind == ScheduleStep::Kind::When && same_value(slots_[step.slot], step.default_value))
    return RuleResult::Pass;

  // An undefined derived name is an error only if the evaluation reaches it. Slots cannot be undefined, so in
  // that case the expression is evaluated by name.
  const bool all_defined =
      std::ranges::none_of(step.derived, [&](std::size_t slot) { return missing_[slot] != 0; });
  try {
    if (step.kind == ScheduleStep::Kind::Derive) {
      slots_[step.slot] =
          all_defined ? step.bound.evaluate(slots_) : step.expression.evaluate(known_names(step));
      return RuleResult::Pass;
    }
    return (all_defined ? step.bound.holds(slots_) : step.expression.holds(known_names(step)))
               ? RuleResult::Pass
               : RuleResult::Reject;
  } catch (const InputError&) {
    work_ += work_per_error;
    return RuleResult::Error;
  }
}

Bindings ConstraintChecker::known_names(const ScheduleStep& step) const {
  Bindings scope;
  for (const std::string& name : step.expression.names()) {
    const auto slot = static_cast<std::size_t>(std::ranges::find(schedule_.slot_names, name) -
                                               schedule_.slot_names.begin());
    if (missing_[slot] != 0) continue;
    scope.set(name, slot < point_.size() ? schedule_.axes[slot].values[point_[slot]] : slots_[slot]);
  }
  return scope;
}

const Point& ConstraintChecker::finish() {
  if (!failed_step_) return point_;
  const ScheduleStep& rule = schedule_.steps[*failed_step_];
  Config values;
  for (const std::size_t axis : rule.axes)
    values.set(schedule_.axes[axis].name, schedule_.axes[axis].values[point_[axis]]);
  std::string message = schedule_.describe(rule) + " cannot be evaluated";
  if (!values.empty()) message += " for " + to_text(values);
  try {
    // If a derived name failed to evaluate, the first one that did is the cause of the error.
    for (const ScheduleStep& step : schedule_.steps) {
      if (step.kind == ScheduleStep::Kind::Derive && std::ranges::binary_search(rule.derived, step.slot)) {
        step.expression.evaluate(known_names(step));
      }
    }
    rule.expression.holds(known_names(rule));
  } catch (const InputError& cause) {
    message += std::string(": ") + cause.what();
  }
  throw InputError(message);
}

}  // namespace warptune
