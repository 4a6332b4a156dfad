#include "tuner/tuning/tune_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/spec/legality.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/history/priors.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/compile_ahead.hpp"
#include "tuner/tuning/range_sizes.hpp"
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
constexpr double survey_share = 0.4, min_survey_budget_s = 15;
/// A survey may have this many times as many sizes as a round.
constexpr std::size_t survey_size_factor = 3;
/// The share of the budget for checking an earlier portfolio.
constexpr double check_share = 0.6;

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
    if (const auto obstacle = planned_.may_shrink ? sizes_.obstacle_to_all() : std::nullopt)
      return hooks_.on_note(
          fmt::format("{} {} is left out: {}", spec_.name, to_text(*planned_.range), *obstacle));
    const std::optional<Portfolio> earlier = earlier_portfolio();
    if (!earlier) {
      times_.add_leaders(winners_of_single_sizes());
      return store(fit(sizes_.first(), end_s));
    }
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

  /// Returns the latest winners at sizes in the range that were tuned alone. They come from longer searches
  /// than the range can afford.
  std::vector<Config> winners_of_single_sizes() const {
    constexpr std::size_t max_winners = 32;
    if (!planned_.reuse.any) return {};
    Run like = describe_run(planned_, backend_.info());
    std::vector<Config> winners;
    for (const auto& [run, finalists] : databases_.own.current_winners(spec_.name)) {
      like.problem = run.problem;
      if (run.sampled || !planned_.range->contains(run.problem) || !same_setting(run, like)) continue;
      const Config& winner = finalists.front().config;
      std::erase(winners, winner);
      if (has_listed_values(spec_, winner)) winners.push_back(winner);
      if (winners.size() > max_winners) winners.erase(winners.begin());
    }
    return winners;
  }

  /// Searches at one size for each member of an earlier portfolio, and then at random sizes.
  void check(const Portfolio& earlier, double end_s) {
    times_.add_leaders(earlier.configs());
    std::vector<Problem> sizes;
    for (const Config& member : earlier.configs()) {
      const auto sample = std::ranges::find_if(earlier.samples, [&](const Portfolio::Sample& each) {
        return each.clause && earlier.rule[*each.clause].config == member;
      });
      if (auto size = sample != earlier.samples.end() ? sizes_.picker().take(sample->size) : std::nullopt)
        sizes.push_back(*size);
    }
    const std::size_t known = sizes.size();
    const auto affordable = static_cast<std::size_t>(
        std::clamp((end_s - now_s()) / usual_size_s, 0.0, static_cast<double>(sizes_per_round())));
    for (std::size_t count = known; count < std::max(known + min_held_out, affordable); ++count) {
      if (std::optional<Problem> size = sizes_.picker().random()) sizes.push_back(*size);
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

  /// Times a few good configurations at many more sizes, which cost little without a search. A rule that is
  /// made from few sizes gives some regions to a configuration that was never timed there, so most of the
  /// sizes are from such regions.
  void survey(double end_s) {
    constexpr std::size_t shortlist_size = 12, sizes_per_fit = 4;
    const std::vector<Config> shortlist =
        fitted_to(times_.eligible(), {0, goal_.worst_loss, shortlist_size}).configs();
    Portfolio portfolio;
    for (std::size_t done = 0; done < survey_size_factor * sizes_per_round() && now_s() < end_s; ++done) {
      const bool is_first_after_fit = done % sizes_per_fit == 0;
      if (is_first_after_fit) portfolio = fitted_to(shortlist, goal_);
      const std::optional<Problem> size = is_first_after_fit ? sizes_.picker().in_largest_gap()
                                                             : sizes_.least_tested(portfolio, times_, goal_);
      if (size) survey_at(*size, shortlist);
    }
  }

  void survey_at(const Problem& size, const std::vector<Config>& shortlist) {
    const auto is_legal_there = [&](const Config& each) { return is_legal(spec_, gpu_, size, each); };
    if (std::ranges::none_of(shortlist, is_legal_there)) return search_at(size, usual_size_s, false);
    PlannedTask& planned = plan_at(size, shortlist);
    planned.only_contenders = true;
    visit(planned, no_limit_s, false);
    planned.reuse = {};
  }

  Portfolio fitted_to(const std::vector<Config>& configs, const PortfolioGoal& goal) const {
    return fit_portfolio(*planned_.range, configs, times_.table(configs), goal);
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
      const std::optional<Problem> size =
          done < first.size() ? first[done] : sizes_.next(times_, goal_, outcomes_.size());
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
      if (const std::optional<Problem> size = sizes_.picker().random())
        search_at(*size, (end_s - now_s()) / static_cast<double>(held_out - done + 1), true);
    }
    return verified_portfolio();
  }

  double now_s() const { return steady_s() - backend_.lock_wait_s(); }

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
        portfolio = fitted_to(configs, goal_);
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
  RangeSizes sizes_{planned_, gpu_, backend_.free_bytes()};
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
