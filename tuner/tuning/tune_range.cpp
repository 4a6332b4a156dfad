#include "tuner/tuning/tune_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/spec/legality.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/ranges/size_picker.hpp"
#include "tuner/tuning/compile_ahead.hpp"
#include "tuner/tuning/fit_memory.hpp"
#include "tuner/tuning/range_times.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_sizes_per_dimension = 16, max_sizes = 48;  ///< In a round, before any are held out.
constexpr std::size_t sizes_per_held_out = 3, min_held_out = 2;
constexpr double no_limit_s = std::numeric_limits<double>::infinity();
constexpr int max_rounds = 3;
constexpr double min_sizes_to_improve = 10;
/// The first round gets this share of the budget, so that there is time for a second round.
constexpr double first_round_share = 0.5;
/// With a small budget, the first round gets more than its share: enough for this many sizes.
constexpr double min_sizes_in_round = 25;
/// The share of a round's time for searching at the sizes that the rule is made from.
constexpr double search_share = 0.55;
/// A budget of at least `min_survey_budget_s` ends with a survey, which gets this share of it.
constexpr double survey_share = 0.3, min_survey_budget_s = 15;
/// The share of the budget for checking an earlier portfolio.
constexpr double check_share = 0.6;

/// Returns the distance between two sizes, reduced if one is odd where the other is even. That alone may be
/// why their winners differ, and a size between them would then tell nothing new.
double weighted_distance(const Problem& a, const Problem& b) {
  const auto same_parity = [](const auto& x, const auto& y) { return x.second % 2 == y.second % 2; };
  return distance(a, b) * (std::ranges::equal(a.dimensions, b.dimensions, same_parity) ? 1 : 0.1);
}

class RangeTuner {
 public:
  RangeTuner(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
             const PortfolioGoal& goal, const TuneHooks& hooks, double command_budget_s,
             std::vector<TaskOutcome>& outcomes)
      : backend_(backend),
        databases_(databases),
        planned_(planned),
        goal_(goal),
        hooks_(hooks),
        command_budget_s_(command_budget_s),
        outcomes_(outcomes) {}

  void run(double budget_s) {
    const double end_s = now_s() + budget_s;
    if (planned_.may_shrink && SizePicker(picker_).outline().empty())
      return hooks_.on_note(
          fmt::format("{} {} is left out: {}", spec_.name, to_text(*planned_.range), obstacle_));
    const std::optional<Portfolio> earlier = earlier_portfolio();
    if (!earlier) return store(fit(first_sizes(), end_s));
    check(*earlier, now_s() + check_share * budget_s);
    const Portfolio checked = verified_portfolio(&*earlier);
    const bool has_time = end_s - now_s() > min_sizes_to_improve * usual_size_s;
    if (!checked.rule.empty() && (meets_goal(checked) || (!has_time && serves_all(checked))))
      return store(checked);
    times_.stop_holding_out();
    const Portfolio fitted = fit({}, end_s), kept = verified_portfolio(&*earlier);
    const double margin = goal_.mean_loss * static_cast<double>(kept.losses(true).sizes) / 2;
    store(serves_all(kept) && cost_of(kept, goal_, true) <= cost_of(fitted, goal_, true) + margin ? kept
                                                                                                  : fitted);
  }

 private:
  static bool serves_all(const Portfolio& portfolio) {
    return !portfolio.rule.empty() && portfolio.losses(false).unserved + portfolio.losses(true).unserved == 0;
  }

  bool meets_goal(const Portfolio& portfolio) const {
    return meets(portfolio.losses(false), goal_) && meets(portfolio.losses(true), goal_);
  }

  std::optional<Portfolio> earlier_portfolio() {
    if (!planned_.from_spec || !planned_.reuse.any || goal_ != PortfolioGoal{}) return std::nullopt;
    const Run like = describe_run(planned_, backend_.info());
    std::optional<Run> best;
    for (const Store* store : databases_.all()) {
      std::optional<Run> run = portfolio_run_for(*store, like, planned_.range.value());
      if (run && (!best || (best->gpu != gpu_ && run->gpu == gpu_))) best = std::move(run);
    }
    const auto is_offered = [&](const Config& config) { return has_listed_values(spec_, config); };
    return best && std::ranges::all_of(best->portfolio.value().configs(), is_offered) ? best->portfolio
                                                                                      : std::nullopt;
  }

  /// Searches at one size for each member of an earlier portfolio, and then at random sizes.
  void check(const Portfolio& earlier, double end_s) {
    times_.add_leaders(earlier.configs());
    std::vector<Problem> sizes;
    for (const Config& member : earlier.configs()) {
      const auto sample = std::ranges::find_if(earlier.samples, [&](const Portfolio::Sample& each) {
        return each.clause && earlier.rule[*each.clause].config == member;
      });
      if (auto size = sample != earlier.samples.end() ? picker_.take(sample->size) : std::nullopt)
        sizes.push_back(*size);
    }
    const std::size_t known = sizes.size();
    const auto affordable = static_cast<std::size_t>(
        std::clamp((end_s - now_s()) / usual_size_s, 0.0, static_cast<double>(sizes_per_round())));
    for (std::size_t count = known; count < std::max(known + min_held_out, affordable); ++count) {
      if (std::optional<Problem> size = picker_.random()) sizes.push_back(*size);
    }
    compile_ahead_at(sizes, times_.leaders());
    for (std::size_t i = 0; i < sizes.size() && (i < known + min_held_out || now_s() < end_s); ++i)
      search_at(sizes[i], (end_s - now_s()) / static_cast<double>(sizes.size() - i), i >= known);
  }

  void compile_ahead_at(const std::vector<Problem>& sizes, const std::vector<Config>& contenders) {
    PlannedTask planned = planned_;
    planned.contenders = contenders;
    planned.sampled = planned.only_contenders = true;
    for (const Problem& size : sizes) {
      planned.task.problem = size;
      compile_ahead(backend_, databases_, planned);
    }
  }

  std::size_t sizes_per_round() const {
    return std::min(max_sizes, max_sizes_per_dimension * planned_.range->varying_dimensions().size());
  }

  Portfolio fit(const std::vector<Problem>& first, double end_s) {
    const double budget_s = end_s - now_s();
    if (std::isinf(budget_s) || budget_s < min_survey_budget_s) return run_rounds(first, end_s);
    Portfolio portfolio = run_rounds(first, end_s - survey_share * budget_s);
    if (portfolio.configs().size() == 1 && meets_goal(portfolio)) return portfolio;
    survey(end_s);
    return verified_portfolio();
  }

  /// Times a few good configurations at many more sizes. Without a search a size costs little, and a rule
  /// that is made from few sizes gives some regions to a configuration that was never timed there.
  void survey(double end_s) {
    constexpr std::size_t shortlist_size = 12;
    const std::vector<Config> eligible = times_.eligible();
    const std::vector<Config> shortlist = fit_portfolio(*planned_.range, eligible, times_.table(eligible),
                                                        {0, goal_.worst_loss, shortlist_size})
                                              .configs();
    std::vector<Problem> sizes;
    for (std::size_t count = 0; count < 2 * sizes_per_round(); ++count) {
      if (std::optional<Problem> size = picker_.in_largest_gap()) sizes.push_back(*size);
    }
    compile_ahead_at(sizes, shortlist);
    for (std::size_t i = 0; i < sizes.size() && now_s() < end_s; ++i) {
      const auto is_legal_there = [&](const Config& each) { return is_legal(spec_, gpu_, sizes[i], each); };
      if (std::ranges::none_of(shortlist, is_legal_there)) {
        search_at(sizes[i], usual_size_s, false);
        continue;
      }
      PlannedTask& planned = plan_at(sizes[i], shortlist);
      planned.only_contenders = true;
      visit(planned, no_limit_s, false);
      planned.reuse = {};
    }
  }

  Portfolio run_rounds(const std::vector<Problem>& first, double end_s) {
    const double start_s = now_s();
    compile_ahead_at(first, times_.leaders());
    const double first_round_s =
        std::max(first_round_share * (end_s - start_s), min_sizes_in_round * usual_size_s);
    Portfolio portfolio = run_round(first, sizes_per_round(), std::min(end_s, start_s + first_round_s));
    const double half_round_s = (now_s() - start_s) / 2;
    // If the rule fails at the held-out sizes, the next round makes it from those too, and holds out new
    // ones.
    for (int round = 1; round < max_rounds && !goal_.configs && end_s - now_s() > half_round_s; ++round) {
      if (meets(portfolio.losses(true), goal_)) break;
      times_.stop_holding_out();
      portfolio = run_round({}, sizes_per_round(), end_s);
    }
    return portfolio;
  }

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
    const std::size_t held_out = std::min(outcomes_.size(), at_most) / sizes_per_held_out + 1;
    for (std::size_t done = 0; done < held_out && (done < min_held_out || now_s() < end_s); ++done) {
      // One share is kept for the finals that the portfolio's members may still need.
      if (const std::optional<Problem> size = picker_.random())
        search_at(*size, (end_s - now_s()) / static_cast<double>(held_out - done + 1), true);
    }
    return verified_portfolio();
  }

  double now_s() const { return steady_s() - backend_.lock_wait_s(); }

  bool is_wanted(const Problem& size) const {
    return !planned_.from_spec || spec_.sample_when.empty() ||
           spec_.sample_when.holds(make_scope(spec_, gpu_, size, default_config(spec_)));
  }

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

  PlannedTask& plan_at(const Problem& size, const std::vector<Config>& contenders) {
    PlannedTask& planned = tasks_[size] = planned_;
    planned.task.problem = size;
    planned.contenders = contenders;
    const std::optional<CurrentWinner> earlier =
        current_winner_for(databases_.own, describe_run(planned, backend_.info()));
    planned.sampled = !earlier || earlier->run.sampled;
    return planned;
  }

  void search_at(const Problem& size, double task_s, bool held_out) {
    PlannedTask& planned = plan_at(size, times_.leaders());
    // Without a search, a held-out size would show no loss whatever the rule is.
    visit(planned, std::max(task_s, held_out ? usual_size_s : 0), held_out);
    planned.reuse = {};
    planned.only_contenders = true;
  }

  void visit(const PlannedTask& planned, double task_s, bool held_out) {
    const TaskBudget budget{task_s, planned.sampled};
    if (hooks_.interrupted()) throw Interrupted();
    TaskOutcome outcome = with_context(
        [&] { return "at " + to_text(planned.task.problem); },
        [&] { return tune_task(backend_, databases_, planned, budget, hooks_, command_budget_s_); });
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
      visit(planned, no_limit_s, size.held_out);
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
      if (times_.sizes().empty()) return rejected_.insert(config).second;
      const RangeTimes::Size size = std::ranges::min(times_.sizes(), {}, [&](const RangeTimes::Size& each) {
        return times_.loss_at(each, config).value_or(total_loss);
      });
      PlannedTask& planned = tasks_.at(size.run.problem);
      if (std::ranges::count(planned.entrants, config) != 0) {
        rejected_.insert(config);
      } else {
        planned.entrants.push_back(config);
        visit(planned, no_limit_s, size.held_out);
      }
      return true;
    }
    return false;
  }

  /// Fits portfolios until one has only members that were timed at every size and have been through finals.
  /// With `earlier`, it takes that one's rule instead, without the members that cannot be such.
  Portfolio verified_portfolio(const Portfolio* earlier = nullptr) {
    while (true) {
      std::vector<Config> configs = times_.eligible();
      std::erase_if(configs, [&](const Config& config) { return rejected_.contains(config); });
      Portfolio portfolio;
      if (earlier != nullptr) {
        portfolio = *earlier;
        std::erase_if(portfolio.rule,
                      [&](const auto& clause) { return std::ranges::count(configs, clause.config) == 0; });
        portfolio = with_samples(std::move(portfolio), configs, times_.table(configs));
      } else {
        portfolio = fit_portfolio(*planned_.range, configs, times_.table(configs), goal_);
        if (portfolio.rule.empty())
          throw InputError("no configuration passed at every size of the range where it was tried");
      }
      if (!time_everywhere(portfolio.configs()) && !hold_missing_finals(portfolio.configs()))
        return portfolio;
    }
  }

  void store(const Portfolio& portfolio) {
    std::ranges::sort(outcomes_, std::less{}, [](const TaskOutcome& each) { return each.run.problem; });
    Run& run = outcomes_.back().run;
    run.portfolio = portfolio;
    databases_.own.set_portfolio(run.id, portfolio);
    if (goal_.configs || meets_goal(portfolio)) return;
    hooks_.on_note(fmt::format("{} {}: the rule misses the goal of {:g}% in the mean and {:g}% at worst",
                               spec_.name, to_text(portfolio.range), 100 * goal_.mean_loss,
                               100 * goal_.worst_loss));
  }

  GpuBackend& backend_;
  const Databases& databases_;
  const PlannedTask& planned_;
  const PortfolioGoal& goal_;
  const TuneHooks& hooks_;
  const double command_budget_s_;
  std::vector<TaskOutcome>& outcomes_;
  const Spec& spec_ = *planned_.task.spec;
  const Gpu gpu_ = backend_.info().device.gpu;
  const std::int64_t free_bytes_ = backend_.free_bytes();
  std::string obstacle_;  ///< Why the first size that was passed over cannot be tuned.
  SizePicker picker_{*planned_.range, [this](const Problem& size) { return can_tune(size); },
                     planned_.task.settings.seed, [this](const Problem& size) { return is_wanted(size); }};
  RangeTimes times_{spec_, databases_.own};
  std::map<Problem, PlannedTask> tasks_;
  std::set<std::pair<Problem, Config>> tried_;  ///< What time_everywhere has asked for.
  std::set<Config> rejected_;                   ///< Those that entered finals and did not come out.
};

}  // namespace

void tune_range(GpuBackend& backend, const Databases& databases, const PlannedTask& planned,
                const PortfolioGoal& goal, double budget_s, const TuneHooks& hooks, double command_budget_s,
                std::vector<TaskOutcome>& outcomes) {
  RangeTuner(backend, databases, planned, goal, hooks, command_budget_s, outcomes).run(budget_s);
}

}  // namespace warptune
