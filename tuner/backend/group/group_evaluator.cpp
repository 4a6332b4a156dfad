#include "tuner/backend/group/group_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "db/model/timing_thresholds.hpp"
#include "tuner/process/clock.hpp"

namespace warptune {
namespace {
constexpr double no_time = std::numeric_limits<double>::infinity();

struct MemberState {
  GpuGroup::Member* member = nullptr;
  std::unique_ptr<TaskEvaluator> evaluator;
  std::vector<Config> in_flight;
  double best_us = no_time;             ///< The best time that this GPU has measured.
  double confirmed_us = no_time;        ///< Its last time that the primary confirmed.
  std::map<Config, double> awaited_us;  ///< Its times of candidates that the primary is timing again.
  std::vector<double> time_ratios;      ///< Its times divided by the primary's, for those candidates.
};

class GroupEvaluator final : public TaskEvaluator {
 public:
  GroupEvaluator(GpuGroup& group, const Task& task) : group_(group) {
    const std::vector<GpuGroup::Member*> members = group.working();
    std::vector<std::future<std::unique_ptr<TaskEvaluator>>> opening;
    opening.reserve(members.size());
    for (GpuGroup::Member* member : members)
      opening.push_back(std::async(std::launch::async, [&, member] { return member->backend->open(task); }));
    for (std::size_t i = 0; i < members.size(); ++i)
      group.attempt(*members[i], [&] { gpus_.push_back({members[i], opening[i].get()}); });
  }

  std::size_t capacity() const override {
    std::size_t sum = 0;
    for (const MemberState& gpu : gpus_) sum += gpu.evaluator->capacity();
    return sum;
  }

  void submit(const Config& config) override {
    MemberState& least_busy = *std::ranges::min_element(gpus_, {}, [](const MemberState& gpu) {
      return static_cast<double>(gpu.in_flight.size()) / static_cast<double>(gpu.evaluator->capacity());
    });
    submit_to(least_busy, config);
  }

  std::vector<Result> collect(double wait_s) override {
    // A thread cannot wait on several evaluators at once, so it polls them all and waits briefly on the
    // first.
    constexpr double poll_s = 0.001;
    const double until_s = steady_s() + wait_s;
    std::vector<Result> results;
    for (double first_wait_s = 0; results.empty(); first_wait_s = poll_s) {
      for (MemberState& gpu : gpus_) {
        group_.attempt(*gpu.member, [&] {
          for (Result& result : gpu.evaluator->collect(&gpu == gpus_.data() ? first_wait_s : 0)) {
            std::erase(gpu.in_flight, result.config);
            if (accept(gpu, result)) results.push_back(std::move(result));
          }
        });
      }
      drop_lost_gpus();
      if (steady_s() >= until_s) break;
    }
    return results;
  }

  void cancel() override {
    for (MemberState& gpu : gpus_) {
      gpu.evaluator->cancel();
      gpu.in_flight.clear();
    }
  }

  void note_best(double time_us) override {
    best_us_ = std::min(best_us_, time_us);
    for (const MemberState& gpu : gpus_) gpu.evaluator->note_best(time_us);
  }

  Caveats conditions() const override {
    Caveats caveats;
    for (const MemberState& gpu : gpus_) caveats = caveats | gpu.evaluator->conditions();
    return caveats;
  }

  double reference_s() const override { return gpus_[0].evaluator->reference_s(); }
  double now_s() const override { return gpus_[0].evaluator->now_s(); }
  std::vector<FinalsAnswer> answer(const FinalsRequest& request) override {
    std::vector<FinalsAnswer> answers;
    if (group_.attempt(*gpus_[0].member, [&] { answers = gpus_[0].evaluator->answer(request); }))
      return answers;
    drop_lost_gpus();
    throw FinalsMoved();
  }

 private:
  /// Returns whether the primary must time a candidate again. Cards of one model differ in speed, and by
  /// a different amount for each candidate. The optimum could miss the finals because a slow card timed
  /// it, or because a fast card's results fill them.
  bool needs_retiming(MemberState& gpu, double time_us) const {
    constexpr double max_gap = 1.3;
    // A card that agreed with the primary on one candidate is trusted for candidates that are not much
    // faster.
    constexpr double trusted_gain = 1.2;
    const bool is_own_best = time_us < gpu.best_us;
    gpu.best_us = std::min(gpu.best_us, time_us);
    if (is_own_best) return time_us < best_us_ * max_gap && time_us * trusted_gain < gpu.confirmed_us;
    const bool may_be_faster = gpu.time_ratios.empty() || summarize(gpu.time_ratios).median_us <
                                                              1 - timing_thresholds.between_cards_margin;
    return may_be_faster && time_us < best_us_ * timing_thresholds.finals_reach;
  }

  void note_ratio(MemberState& gpu, double own_us, double primary_us) {
    constexpr std::size_t min_ratios = 4;
    constexpr std::size_t max_ratios = 32;
    const double ratio = own_us / primary_us;
    gpu.confirmed_us = std::abs(ratio - 1) <= timing_thresholds.between_cards_margin ? own_us : no_time;
    if (gpu.time_ratios.size() < max_ratios) gpu.time_ratios.push_back(ratio);
    const Timing usual = summarize(gpu.time_ratios);
    if (gpu.time_ratios.size() < min_ratios ||
        compare(usual, {1, 1, 1, 1}, timing_thresholds.between_cards_margin) == Verdict::Unclear ||
        std::exchange(gpu.member->reported_unequal, true)) {
      return;
    }
    group_.note(
        fmt::format("{} takes {:.2f} times as long as {}, which times the best of its candidates again",
                    gpu.member->name, usual.median_us, gpus_[0].member->name));
  }

  /// Returns false if the candidate was passed to the primary, whose result will replace this one.
  bool accept(MemberState& gpu, const Result& result) {
    MemberState& primary = gpus_[0];
    const bool timed = result.timed();
    const double time_us = result.timing.median_us;
    for (MemberState& other : gpus_) {
      const auto awaited = other.awaited_us.extract(result.config);
      if (awaited && timed && &gpu == &primary) note_ratio(other, awaited.mapped(), time_us);
    }
    if (!timed) return true;
    if (&gpu != &primary && needs_retiming(gpu, time_us)) {
      gpu.awaited_us[result.config] = time_us;
      submit_to(primary, result.config);
      return false;
    }
    best_us_ = std::min(best_us_, time_us);
    return true;
  }

  static void submit_to(MemberState& gpu, const Config& config) {
    gpu.evaluator->submit(config);
    gpu.in_flight.push_back(config);
  }

  void drop_lost_gpus() {
    std::vector<Config> unfinished;
    std::erase_if(gpus_, [&](const MemberState& gpu) {
      if (gpu.member->lost) unfinished.insert(unfinished.end(), gpu.in_flight.begin(), gpu.in_flight.end());
      return gpu.member->lost;
    });
    for (const Config& config : unfinished) submit(config);
  }

  GpuGroup& group_;
  std::vector<MemberState> gpus_;
  double best_us_ = no_time;
};

}  // namespace

std::unique_ptr<TaskEvaluator> open_group_evaluator(GpuGroup& group, const Task& task) {
  return std::make_unique<GroupEvaluator>(group, task);
}

}  // namespace warptune
