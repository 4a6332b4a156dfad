#include "tuner/tuning/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "tuner/process/clock.hpp"
#include "tuner/tuning/fit_memory.hpp"
#include "tuner/tuning/history.hpp"

namespace warptune {

namespace {

/// Of a shared budget, the part that is spread evenly before anything is known.
constexpr double first_pass_share = 0.55;
/// Less than this would go to inputs and finals.
constexpr double shortest_pass_s = 1;

/// The fraction of its time that more search may yet save: judged by how much of the space is untried, how
/// far the winner is from the memory's limit, and whether the search was still gaining.
double likely_gain(const TuneOutcome& outcome, std::span<const CurrentWinner> current_winners) {
  if (outcome.end != SearchEnd::Budget) return 0;
  const double untried = 1 - static_cast<double>(outcome.evaluated + outcome.reused) / outcome.valid;
  double headroom = 0.15;
  if (const double ceiling = ceiling_gbps(outcome.run, current_winners);
      ceiling > 0 && !outcome.finalists.empty()) {
    const double share = gbps(outcome.run.bytes, outcome.finalists[0].timing.median_us) / ceiling;
    // Far above the ceiling, the kernel is not bound by memory and the share says nothing.
    if (share > 0 && share < 1.1) headroom = std::clamp(1 - share, 0.02, headroom);
  }
  return std::max(untried, 0.0) * headroom * (outcome.still_improving ? 2 : 1);
}

class StationCampaign {
 public:
  StationCampaign(const Campaign& campaign, Station& station, const DatabasePaths& paths,
                  const TuneHooks& hooks)
      : campaign_(campaign),
        station_(station),
        hooks_(hooks),
        own_(open_for_writing(paths)),
        shipped_(open_for_reading({std::nullopt, paths.shipped})) {}

  CampaignOutcome run(bool alone) && {
    CampaignOutcome outcome;
    try {
      plan();
      first_pass();
      while (shares_budget() && further_pass()) {
      }
    } catch (const Interrupted&) {
      outcome.interrupted = true;
    } catch (const std::exception& error) {
      outcome.failure = std::current_exception();
      // The others may go on for hours before the command ends.
      if (!alone)
        hooks_.on_note(fmt::format("{} has stopped: {}", station_.info().device.gpu.name, error.what()));
    }
    for (Item& item : items_) {
      if (item.outcome) outcome.tuned.push_back(std::move(*item.outcome));
    }
    return outcome;
  }

 private:
  struct Item {
    Assignment assignment;
    std::optional<TuneOutcome> outcome;
  };

  bool shares_budget() const { return campaign_.budget_s && items_.size() > 1; }

  void plan() {
    const StationInfo& info = station_.info();
    const std::int64_t free_bytes = station_.free_bytes();
    for (const Assignment& wanted : campaign_.assignments) {
      Assignment assignment = fit_memory(wanted, info.device.gpu, free_bytes);
      const auto repeats = [&](const Item& item) {
        return item.assignment.task.spec == assignment.task.spec &&
               item.assignment.task.problem == assignment.task.problem;
      };
      if (std::any_of(items_.begin(), items_.end(), repeats)) continue;
      std::optional<TuneOutcome> stored = campaign_.skip_tuned ? already_tuned(assignment) : std::nullopt;
      items_.push_back({std::move(assignment), std::move(stored)});
    }
    if (!campaign_.budget_s) return;
    // A campaign that resumes gets the part of the budget that the rest would have had. A little is kept for
    // the last commit and for ending the worker.
    const double budget_s =
        *campaign_.budget_s * static_cast<double>(untouched()) / static_cast<double>(items_.size());
    end_s_ = campaign_.start_s + budget_s - std::min(0.02 * budget_s, 2.0);
  }

  /// Marks an assignment that would count as tuned but for its toolchain.
  std::optional<TuneOutcome> already_tuned(Assignment& assignment) {
    const Run run = describe_run(assignment, station_.info());
    std::optional<CurrentWinner> standing = standing_for(own_, run);
    if (!standing || !assignment.pins.empty() || standing->run.caveats.unverified || !campaign_.budget_s ||
        standing->run.budget_s < *campaign_.budget_s) {
      return std::nullopt;
    }
    assignment.searched_before = true;
    if (!same_toolchain(standing->run, run)) return std::nullopt;
    TuneOutcome outcome{std::move(standing->run), {}, std::move(standing->finalists)};
    outcome.already_tuned = true;
    return outcome;
  }

  std::ptrdiff_t untouched() const {
    return std::count_if(items_.begin(), items_.end(), [](const Item& item) { return !item.outcome; });
  }

  void first_pass() {
    const double until_s = shares_budget() ? std::lerp(steady_s(), end_s_, first_pass_share) : end_s_;
    for (Item& item : items_) {
      if (!item.outcome) tune(item, (until_s - steady_s()) / static_cast<double>(untouched()));
    }
  }

  /// Shares out the time that is left. False if there is too little, or nothing to gain.
  bool further_pass() {
    const std::vector<CurrentWinner> current_winners = own_.current_winners();
    std::vector<std::pair<double, Item*>> by_gain;
    for (Item& item : items_) {
      if (const double gain = likely_gain(*item.outcome, current_winners); gain > 0)
        by_gain.emplace_back(gain, &item);
    }
    std::stable_sort(by_gain.begin(), by_gain.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    const auto share_s = [&](double gain) {
      double sum = 0;
      for (const auto& entry : by_gain) sum += entry.first;
      return (end_s_ - steady_s()) * gain / sum;
    };
    while (!by_gain.empty() && share_s(by_gain.back().first) < shortest_pass_s) by_gain.pop_back();
    if (by_gain.empty()) return false;
    // The smallest shares go first, so that what they leave or overrun falls to the largest.
    for (; !by_gain.empty(); by_gain.pop_back()) tune(*by_gain.back().second, share_s(by_gain.back().first));
    return true;
  }

  void tune(Item& item, double task_s) {
    if (hooks_.interrupted()) throw Interrupted();
    Assignment& assignment = item.assignment;
    station_.free_bytes();
    // Only a search that was left to its budget vouches for that budget.
    const bool whole =
        assignment.pins.empty() && assignment.max_evals == std::numeric_limits<std::size_t>::max();
    const TimeAllowance allowance{std::max(task_s, 0.0), whole ? campaign_.budget_s.value_or(0) : 0};
    TuneOutcome outcome = with_context(
        assignment, [&] { return tune_task(station_, {own_, shipped_}, assignment, allowance, hooks_); });
    const bool interrupted = outcome.end == SearchEnd::Interrupted;
    if (assignment.max_evals != std::numeric_limits<std::size_t>::max())
      assignment.max_evals -= outcome.evaluated;
    assignment.reuse = {};
    if (item.outcome) add_earlier_pass(outcome, *item.outcome);
    item.outcome = std::move(outcome);
    if (interrupted) throw Interrupted();
  }

  template <class Work>
  static TuneOutcome with_context(const Assignment& assignment, const Work& work) {
    try {
      return work();
    } catch (const InputError& error) {
      const std::string size = to_text(assignment.task.problem);
      throw InputError(
          fmt::format("{}{}{}: {}", assignment.task.spec->name, size.empty() ? "" : " ", size, error.what()));
    }
  }

  static void add_earlier_pass(TuneOutcome& outcome, const TuneOutcome& earlier) {
    outcome.evaluated += earlier.evaluated;
    outcome.reused = earlier.reused;
    outcome.failed_earlier = earlier.failed_earlier;
    outcome.run.elapsed_s += earlier.run.elapsed_s;
    for (const FailureTally::Cause& cause : earlier.failures.causes())
      outcome.failures.add(cause.example, cause.count);
    if (outcome.end == SearchEnd::Interrupted) outcome.finalists = earlier.finalists;
  }

  const Campaign& campaign_;
  Station& station_;
  const TuneHooks& hooks_;
  Store own_;
  std::vector<Store> shipped_;
  std::vector<Item> items_;
  double end_s_ = std::numeric_limits<double>::infinity();
};

}  // namespace

CampaignOutcome run_campaign(const Campaign& campaign, std::span<const std::unique_ptr<Station>> stations,
                             const DatabasePaths& databases, const TuneHooks& hooks) {
  std::vector<std::future<CampaignOutcome>> running;
  for (const auto& station : stations) {
    running.push_back(std::async(std::launch::async, [&] {
      return StationCampaign(campaign, *station, databases, hooks).run(stations.size() == 1);
    }));
  }
  CampaignOutcome all;
  for (auto& future : running) {
    CampaignOutcome one = future.get();
    std::ranges::move(one.tuned, std::back_inserter(all.tuned));
    if (!all.failure) all.failure = one.failure;
    all.interrupted |= one.interrupted;
  }
  return all;
}

}  // namespace warptune
