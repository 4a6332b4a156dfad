#include "tuner/tuning/tune_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/spec/legality.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/ranges/size_picker.hpp"
#include "tuner/tuning/fit_memory.hpp"
#include "tuner/tuning/range_times.hpp"

namespace warptune {
namespace {

constexpr double usual_size_s = 1.2;  ///< With less time, a size has hardly any search before its finals.
constexpr std::size_t max_sizes_per_dimension = 16, max_sizes = 48;  ///< In a round, before any are held out.
constexpr std::size_t sizes_per_held_out = 3;
constexpr int max_rounds = 3;
/// The share of the budget for searching at the sizes that the rule is made from.
constexpr double search_share = 0.55;

/// Returns the distance between two sizes, reduced if one is odd where the other is even. That alone may be
/// why their winners differ, and a size between them would then tell nothing new.
double weighted_distance(const Problem& a, const Problem& b) {
  const auto same_parity = [](const auto& x, const auto& y) { return x.second % 2 == y.second % 2; };
  return distance(a, b) * (std::ranges::equal(a.dimensions, b.dimensions, same_parity) ? 1 : 0.1);
}

class RangeTuner {
 public:
  RangeTuner(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
             const PortfolioGoal& goal, const TuneHooks& hooks, std::vector<TaskOutcome>& outcomes)
      : backend_(backend),
        databases_(databases),
        planned_(planned),
        goal_(goal),
        hooks_(hooks),
        outcomes_(outcomes) {}

  void run(double budget_s) {
    const double start_s = now_s(), end_s = start_s + budget_s;
    const std::size_t at_most =
        std::min(max_sizes, max_sizes_per_dimension * planned_.range->varying_dimensions().size());
    Portfolio portfolio = run_round(first_sizes(), at_most, end_s);
    const double half_round_s = (now_s() - start_s) / 2;
    // If the rule fails at the held-out sizes, the next round makes it from those too, and holds out new
    // ones.
    for (int round = 1; round < max_rounds && !goal_.configs && end_s - now_s() > half_round_s; ++round) {
      if (!meets(portfolio.losses(false), goal_) || meets(portfolio.losses(true), goal_)) break;
      for (const RangeTimes::Size& size : std::vector(times_.sizes()))
        times_.add(size.run, size.finalists, false);
      portfolio = run_round({}, at_most / 2, end_s);
    }
    store(portfolio);
  }

 private:
  /// Searches at up to `at_most` new sizes, starting with `first`, and then at sizes that it holds out.
  Portfolio run_round(const std::vector<Problem>& first, std::size_t at_most, double end_s) {
    const double search_end_s = now_s() + search_share * (end_s - now_s());
    const std::size_t at_least = first.size() + 2;
    for (std::size_t done = 0; done < std::max(at_least, at_most); ++done) {
      const double left_s = search_end_s - now_s();
      if (done >= at_least && left_s < usual_size_s / 2) break;
      const std::optional<Problem> size = done < first.size() ? first[done] : next_size();
      if (!size) break;
      const auto share_s = [&](std::size_t count) {
        return left_s / static_cast<double>(std::max(count, done + 1) - done);
      };
      search_at(*size, std::min(std::max(usual_size_s, share_s(at_most)), share_s(at_least)), false);
    }
    time_everywhere(std::vector(times_.leaders()));  // This is a copy, because a run can add leaders.
    for (std::size_t left = std::min(outcomes_.size(), at_most) / sizes_per_held_out + 1; left > 0; --left) {
      // One share is kept for the finals that the portfolio's members may still need.
      if (const std::optional<Problem> size = picker_.random())
        search_at(*size, (end_s - now_s()) / static_cast<double>(left + 1), true);
    }
    return verified_portfolio();
  }

  double now_s() const { return steady_s() - backend_.lock_wait_s(); }

  /// Returns whether a size has a candidate, and leaves half of the memory free.
  bool can_tune(const Problem& size) {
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

  /// Returns the outline, and the sizes at which the data outgrows L2 and the default's grid fills the GPU.
  std::vector<Problem> first_sizes() {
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

  /// Returns a size between two that are each slow with the other's winner, or else one far from all others.
  std::optional<Problem> next_size() {
    constexpr std::size_t gap_interval = 3;
    if (outcomes_.size() % gap_interval == 0) return picker_.in_largest_gap();
    std::multimap<double, std::pair<Problem, Problem>, std::greater<>> by_priority;
    for (const RangeTimes::Size& a : times_.sizes()) {
      for (const RangeTimes::Size& b : times_.sizes()) {
        // The later of two sizes has timed the earlier one's winner.
        const auto at_b = b.losses.find(a.finalists.front().config),
                   at_a = a.losses.find(b.finalists.front().config);
        if (at_b == b.losses.end()) continue;
        const double loss = std::min({at_b->second, at_a != a.losses.end() ? at_a->second : 1, 1.0});
        if (loss > goal_.mean_loss)
          by_priority.emplace(loss * weighted_distance(a.run.problem, b.run.problem),
                              std::pair(a.run.problem, b.run.problem));
      }
    }
    for (const auto& [priority, ends] : by_priority) {
      if (std::optional<Problem> size = picker_.between(ends.first, ends.second)) return size;
    }
    return picker_.in_largest_gap();
  }

  void search_at(const Problem& size, double task_s, bool held_out) {
    PlannedTask& planned = tasks_[size] = planned_;
    planned.task.problem = size;
    planned.contenders = times_.leaders();
    const std::optional<CurrentWinner> earlier =
        current_winner_for(databases_.own, describe_run(planned, backend_.info()));
    planned.sampled = !earlier || earlier->run.sampled;
    visit(planned, {std::max(task_s, 0.0)}, held_out);
    planned.reuse = {};
    planned.only_contenders = true;
  }

  void visit(const PlannedTask& planned, const TaskBudget& budget, bool held_out) {
    if (hooks_.interrupted()) throw Interrupted();
    TaskOutcome outcome =
        with_context([&] { return "at " + to_text(planned.task.problem); },
                     [&] { return tune_task(backend_, databases_, planned, budget, hooks_); });
    if (planned.task.data != nullptr) planned.task.data->release();
    const bool interrupted = outcome.end == SearchEnd::Interrupted;
    times_.add(outcome.run, outcome.finalists, held_out);
    const auto earlier =
        std::ranges::find(outcomes_, outcome.run.problem, [](auto& each) { return each.run.problem; });
    if (earlier != outcomes_.end()) {
      add_earlier_pass(outcome, *earlier);
      if (!interrupted) outcome.end = earlier->end;
      outcomes_.erase(earlier);
    }
    outcomes_.push_back(std::move(outcome));
    if (interrupted) throw Interrupted();
  }

  /// Times the configurations wherever they are legal and have not been tried. Returns whether that took a
  /// run.
  bool time_everywhere(const std::vector<Config>& configs) {
    bool has_run = false;
    for (const RangeTimes::Size& size : std::vector(times_.sizes())) {
      PlannedTask& planned = tasks_.at(size.run.problem);
      planned.contenders = configs;
      std::erase_if(planned.contenders, [&](const Config& config) {
        return size.losses.contains(config) || !times_.loss_at(size, config) ||
               !tried_.emplace(size.run.problem, config).second;
      });
      if (planned.contenders.empty()) continue;
      visit(planned, {}, size.held_out);
      has_run = true;
    }
    return has_run;
  }

  /// Holds finals for the first configuration that is no finalist anywhere, at the size where it does best.
  /// Returns whether there was one.
  bool hold_missing_finals(const std::vector<Config>& configs) {
    for (const Config& config : configs) {
      const auto has_it = [&](const RangeTimes::Size& size) {
        return std::ranges::count(size.finalists, config, &Finalist::config) != 0;
      };
      if (std::ranges::any_of(times_.sizes(), has_it)) continue;
      const RangeTimes::Size size = std::ranges::min(times_.sizes(), {}, [&](const RangeTimes::Size& each) {
        return times_.loss_at(each, config).value_or(total_loss);
      });
      PlannedTask& planned = tasks_.at(size.run.problem);
      if (std::ranges::count(planned.entrants, config) != 0) {
        rejected_.insert(config);
      } else {
        planned.entrants.push_back(config);
        visit(planned, {}, size.held_out);
      }
      return true;
    }
    return false;
  }

  /// Fits portfolios until one has only members that were timed at every size and have been through finals.
  Portfolio verified_portfolio() {
    while (true) {
      std::vector<Config> configs = times_.eligible();
      std::erase_if(configs, [&](const Config& config) { return rejected_.contains(config); });
      Portfolio portfolio = fit_portfolio(*planned_.range, configs, times_.table(configs), goal_);
      if (portfolio.rule.empty())
        throw InputError("no configuration passed at every size of the range where it was tried");
      if (!time_everywhere(portfolio.configs()) && !hold_missing_finals(portfolio.configs()))
        return portfolio;
    }
  }

  void store(const Portfolio& portfolio) {
    std::ranges::sort(outcomes_, std::less{}, [](const TaskOutcome& each) { return each.run.problem; });
    Run& run = outcomes_.back().run;
    run.portfolio = portfolio;
    databases_.own.set_portfolio(run.id, portfolio);
    if (goal_.configs || (meets(portfolio.losses(false), goal_) && meets(portfolio.losses(true), goal_)))
      return;
    hooks_.on_note(fmt::format("{} {}: the rule misses the goal of {:g}% in the mean and {:g}% at worst",
                               spec_.name, to_text(portfolio.range), 100 * goal_.mean_loss,
                               100 * goal_.worst_loss));
  }

  GpuBackend& backend_;
  const Databases& databases_;
  const PlannedTask& planned_;
  const PortfolioGoal& goal_;
  const TuneHooks& hooks_;
  std::vector<TaskOutcome>& outcomes_;
  const Spec& spec_ = *planned_.task.spec;
  const Gpu gpu_ = backend_.info().device.gpu;
  const std::int64_t free_bytes_ = backend_.free_bytes();
  std::string obstacle_;  ///< Why the first size that was passed over cannot be tuned.
  SizePicker picker_{*planned_.range, [this](const Problem& size) { return can_tune(size); },
                     planned_.task.settings.seed};
  RangeTimes times_{spec_, databases_.own};
  std::map<Problem, PlannedTask> tasks_;
  std::set<std::pair<Problem, Config>> tried_;  ///< What time_everywhere has asked for.
  std::set<Config> rejected_;                   ///< Those that entered finals and did not come out.
};

}  // namespace

void tune_range(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                const PortfolioGoal& goal, double budget_s, const TuneHooks& hooks,
                std::vector<TaskOutcome>& outcomes) {
  RangeTuner(backend, databases, planned, goal, hooks, outcomes).run(budget_s);
}

}  // namespace warptune
