#include "tuner/tuning/range_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/legality.hpp"
#include "tuner/tuning/fit_memory.hpp"

namespace warptune {
namespace {

/// Returns the distance between two sizes, reduced if one is odd where the other is even. That alone may be
/// why their winners differ, and a size between them would then tell nothing new.
double weighted_distance(const Problem& a, const Problem& b) {
  const auto same_parity = [](const auto& x, const auto& y) { return x.second % 2 == y.second % 2; };
  return distance(a, b) * (std::ranges::equal(a.dimensions, b.dimensions, same_parity) ? 1 : 0.1);
}

}  // namespace

RangeSizes::RangeSizes(const PlannedTask& planned, Gpu gpu, std::int64_t free_bytes)
    : planned_(planned),
      gpu_(std::move(gpu)),
      free_bytes_(free_bytes),
      picker_(
          planned.range.value(), [this](const Problem& size) { return can_tune(size); },
          planned.task.settings.seed, [this](const Problem& size) { return is_wanted(size); }) {}

std::optional<std::string> RangeSizes::obstacle_to_all() {
  // A copy is asked, so that these sizes can still be picked.
  return SizePicker(picker_).outline().empty() ? std::optional(obstacle_) : std::nullopt;
}

bool RangeSizes::is_wanted(const Problem& size) const {
  return !planned_.from_spec || spec_.sample_when.empty() ||
         spec_.sample_when.holds(make_scope(spec_, gpu_, size, default_config(spec_)));
}

bool RangeSizes::can_tune(const Problem& size) {
  Task task = planned_.task;
  task.problem = size;
  try {
    if (!is_legal(spec_, gpu_, size, default_config(spec_))) const Space has_a_candidate(spec_, gpu_, size);
    fit_memory({task}, gpu_, free_bytes_ / 2);
  } catch (const InputError& error) {
    if (obstacle_.empty()) obstacle_ = fmt::format("at {}, {}", to_text(size), error.what());
    return false;
  }
  return true;
}

std::vector<Problem> RangeSizes::first() {
  std::vector<Problem> sizes = picker_.outline();
  if (sizes.empty()) throw InputError("no size of the range can be tuned; " + obstacle_);
  const auto add_landmark = [&](const auto& is_past) {
    const std::optional<Problem> size = picker_.landmark([&](const Problem& each) {
      const Bindings scope = make_scope(spec_, gpu_, each, default_config(spec_));
      const auto job = make_legal_job(spec_, gpu_, scope);
      return std::holds_alternative<Job>(job) && is_past(scope, std::get<Job>(job));
    });
    if (size) sizes.push_back(*size);
  };
  add_landmark([&](const Bindings& scope, const Job&) {
    return !spec_.bytes.empty() && spec_.bytes.number(scope) > static_cast<double>(gpu_.l2_bytes);
  });
  add_landmark([&](const Bindings&, const Job& job) { return first_grid_blocks(job) > gpu_.sm_count; });
  return sizes;
}

std::optional<Problem> RangeSizes::next(const RangeTimes& times, const PortfolioGoal& goal,
                                        std::size_t tuned) {
  constexpr std::size_t gap_interval = 3;
  if (tuned % gap_interval == 0) return picker_.in_largest_gap();
  std::multimap<double, std::pair<Problem, Problem>, std::greater<>> by_priority;
  for (const RangeTimes::Size& a : times.sizes()) {
    for (const RangeTimes::Size& b : times.sizes()) {
      // The later of two sizes has timed the earlier one's winner.
      const auto at_b = b.losses.find(a.finalists.front().config),
                 at_a = a.losses.find(b.finalists.front().config);
      if (at_b == b.losses.end()) continue;
      const double loss = std::min({at_b->second, at_a != a.losses.end() ? at_a->second : 1, 1.0});
      if (loss > goal.mean_loss)
        by_priority.emplace(loss * weighted_distance(a.run.problem, b.run.problem),
                            std::pair(a.run.problem, b.run.problem));
    }
  }
  for (const auto& [priority, ends] : by_priority) {
    if (std::optional<Problem> size = picker_.between(ends.first, ends.second)) return size;
  }
  return picker_.in_largest_gap();
}

std::optional<Problem> RangeSizes::least_tested(const Portfolio& portfolio, const RangeTimes& times,
                                                const PortfolioGoal& goal) {
  return picker_.far_from([&](const Problem& size) -> std::vector<Problem> {
    for (const std::size_t clause : portfolio.clauses_for(size)) {
      const Config& config = portfolio.rule[clause].config;
      if (is_legal(spec_, gpu_, size, config)) return times.sizes_within(goal.worst_loss, config);
    }
    return {};
  });
}

}  // namespace warptune
