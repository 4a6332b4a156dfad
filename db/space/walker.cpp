#include "db/space/walker.hpp"

#include <algorithm>

#include "db/base/error.hpp"

namespace warptune {

namespace {

constexpr double max_verdicts_of_a_rule = 1 << 20;
constexpr double max_verdicts = 1 << 25;
constexpr std::uint64_t work_of_an_error = 100;

}  // namespace

Walker::Walker(const Plan& plan, bool remember)
    : plan_(plan),
      point_(plan.axes.size()),
      slots_(plan.initial_slots),
      missing_(slots_.size()),
      verdicts_(plan.steps.size()) {
  double room = remember ? max_verdicts : 0;
  for (std::size_t index = 0; index < plan.steps.size() && room > 0; ++index) {
    if (plan.steps[index].kind == PlanStep::Kind::Derive) continue;
    double count = 1;
    for (const std::size_t axis : plan.steps[index].axes) {
      count *= static_cast<double>(plan.axes[axis].values.size());
    }
    if (count > max_verdicts_of_a_rule) continue;
    verdicts_[index].resize(static_cast<std::size_t>(count));
    room -= count;
  }
}

bool Walker::start() { return run_level(0); }

bool Walker::assign(std::size_t depth, std::uint32_t position) {
  ++work_;
  point_[plan_.order[depth]] = position;
  return run_level(depth + 1);
}

bool Walker::run_level(std::size_t level) {
  const std::size_t first = plan_.level_starts[level];
  if (failed_step_ && *failed_step_ >= first) failed_step_.reset();
  for (std::size_t index = first; index < plan_.level_starts[level + 1]; ++index) {
    const Answer given = answer(index);
    if (plan_.steps[index].kind == PlanStep::Kind::Derive) {
      missing_[plan_.steps[index].slot] = static_cast<char>(given == Answer::Error);
    } else if (given == Answer::No) {
      last_objection_ = std::max(last_objection_, index);
      return false;
    } else if (given == Answer::Error && !failed_step_) {
      failed_step_ = index;
    }
  }
  return true;
}

Walker::Answer Walker::answer(std::size_t index) {
  const PlanStep& step = plan_.steps[index];
  if (verdicts_[index].empty()) return evaluate(step);
  std::size_t key = 0;
  for (const std::size_t axis : step.axes) key = key * plan_.axes[axis].values.size() + point_[axis];
  Answer& verdict = verdicts_[index][key];
  if (verdict == Answer::Unknown) verdict = evaluate(step);
  return verdict;
}

Walker::Answer Walker::evaluate(const PlanStep& step) {
  ++work_;
  for (const std::size_t axis : step.axes) slots_[axis] = plan_.axes[axis].values[point_[axis]];
  if (step.kind == PlanStep::Kind::When && same_value(slots_[step.slot], step.default_value))
    return Answer::Yes;

  // A missing name is an error only if evaluation reaches it, which slots cannot express.
  const bool whole =
      std::ranges::none_of(step.derived, [&](std::size_t slot) { return missing_[slot] != 0; });
  try {
    if (step.kind == PlanStep::Kind::Derive) {
      slots_[step.slot] = whole ? step.bound.evaluate(slots_) : step.expression.evaluate(known_names(step));
      return Answer::Yes;
    }
    return (whole ? step.bound.holds(slots_) : step.expression.holds(known_names(step))) ? Answer::Yes
                                                                                         : Answer::No;
  } catch (const InputError&) {
    work_ += work_of_an_error;
    return Answer::Error;
  }
}

Bindings Walker::known_names(const PlanStep& step) const {
  Bindings scope;
  for (const std::string& name : step.expression.names()) {
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(plan_.slot_names, name) - plan_.slot_names.begin());
    if (missing_[slot] != 0) continue;
    scope.set(name, slot < point_.size() ? plan_.axes[slot].values[point_[slot]] : slots_[slot]);
  }
  return scope;
}

const Point& Walker::finish() {
  if (!failed_step_) return point_;
  const PlanStep& rule = plan_.steps[*failed_step_];
  Config culprit;
  for (const std::size_t axis : rule.axes)
    culprit.set(plan_.axes[axis].name, plan_.axes[axis].values[point_[axis]]);
  std::string message = plan_.describe(rule) + " cannot be evaluated";
  if (!culprit.empty()) message += " for " + to_text(culprit);
  try {
    // The cause is the first derived name that failed, if one did.
    for (const PlanStep& step : plan_.steps) {
      if (step.kind == PlanStep::Kind::Derive && std::ranges::binary_search(rule.derived, step.slot)) {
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
