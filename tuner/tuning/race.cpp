#include "tuner/tuning/race.hpp"

#include <algorithm>
#include <numeric>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

namespace {

/// From 95% to about 99.7%, since many pairs are compared, several times each.
Timing widened(Timing timing) {
  timing.low_us -= (timing.median_us - timing.low_us) / 2;
  timing.high_us += (timing.high_us - timing.median_us) / 2;
  return timing;
}

bool clearly_faster(const Timing& a, const Timing& b, double margin = timing_thresholds.tie_margin) {
  return compare(widened(a), widened(b), margin) == Verdict::Faster;
}

double relative_width(const Timing& timing) { return (timing.high_us - timing.low_us) / timing.median_us; }

class Race {
 public:
  using Group = std::vector<std::size_t>;

  Race(const std::vector<Entrant>& entrants, const Sampler& sample, const std::function<double()>& now_s)
      : entrants_(entrants), sample_(sample), now_s_(now_s), lanes_(entrants.size()) {}

  RaceResult run(const RaceTime& allowed) {
    constexpr double heats_share = 0.75;
    const double start_s = now_s_();
    Group all(lanes_.size());
    std::iota(all.begin(), all.end(), 0);
    const Group survivors =
        heats(all, start_s + heats_share * allowed.usual_s, start_s + heats_share * allowed.longest_s);
    const double decider_s =
        (1 - heats_share) * std::clamp(now_s_() - start_s, allowed.usual_s, allowed.longest_s);
    Group finalists = decider_group(survivors);
    const std::vector<Lane> before = lanes_;
    if (!finalists.empty()) {
      const int rounds =
          std::min(affordable_rounds(finalists, now_s_() + decider_s), lanes_[finalists[0]].all.samples);
      time(finalists, std::max(rounds, fewest_rounds()));
    }
    if (finalists.empty()) return {};
    const std::size_t winner = choose(finalists);
    const Lane& lane = lanes_[winner];
    constexpr double drift = 0.03;
    constexpr double noise = 0.05;
    return {standings(winner), clearly_faster(lane.latest, before[winner].all, drift) ||
                                   clearly_faster(before[winner].all, lane.latest, drift) ||
                                   relative_width(lane.all) > noise};
  }

 private:
  struct Lane {
    std::vector<double> samples_us;
    Timing all, latest;  ///< Not valid once it has failed.
  };

  int fewest_rounds() const {
    // Long jobs vary little.
    constexpr double long_us = 1000;
    const auto is_short = [](const Entrant& entrant) {
      return entrant.expected_us > 0 && entrant.expected_us < long_us;
    };
    return std::any_of(entrants_.begin(), entrants_.end(), is_short) ? 8 : fewest_long_rounds;
  }

  /// Leaves the group without those that failed, fastest first.
  void time(Group& group, int rounds) {
    const double start_s = now_s_();
    const std::vector<std::vector<double>> times_us = sample_(group, rounds);
    double timed_s = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      Lane& lane = lanes_[group[i]];
      lane.samples_us.insert(lane.samples_us.end(), times_us[i].begin(), times_us[i].end());
      lane.latest = summarize(times_us[i]);
      lane.all = lane.latest.valid() ? summarize(lane.samples_us) : Timing{};
      timed_s += lane.latest.median_us * rounds / 1e6;
    }
    overhead_s_ = std::max(0.0, now_s_() - start_s - timed_s) / (static_cast<double>(group.size()) * rounds);
    std::erase_if(group, [&](std::size_t i) { return !lanes_[i].all.valid(); });
    sort(group);
  }

  void sort(Group& group) const {
    std::stable_sort(group.begin(), group.end(), [&](std::size_t a, std::size_t b) {
      return lanes_[a].all.median_us < lanes_[b].all.median_us;
    });
  }

  int affordable_rounds(const Group& group, double until_s) const {
    double round_s = 0;
    for (const std::size_t i : group) round_s += lanes_[i].all.median_us / 1e6 + overhead_s_;
    return static_cast<int>(std::clamp((until_s - now_s_()) / round_s, 0.0, 1e6));
  }

  /// Returns the contenders that are still level with the best of them.
  Group heats(Group group, double usual_end_s, double latest_end_s) {
    constexpr int most_rounds = 1024;
    constexpr double near_enough = 1.01;
    constexpr std::size_t always_kept = 4;
    time(group, fewest_rounds());
    std::erase_if(group, [&](std::size_t i) { return !entrants_[i].contends; });
    while (!group.empty()) {
      const Timing leader = lanes_[group[0]].all;
      std::erase_if(group, [&](std::size_t i) { return clearly_faster(leader, lanes_[i].all, 0); });
      const bool settled = std::all_of(group.begin(), group.end(), [&](std::size_t i) {
        return relative_width(lanes_[i].all) < timing_thresholds.tie_margin / 2;
      });
      const bool in_doubt = std::any_of(group.begin(), group.end(), [&](std::size_t i) {
        return lanes_[i].all.low_us * near_enough < leader.high_us;
      });
      const double until_s = in_doubt ? latest_end_s : usual_end_s;
      // When time is short, the slower part gives its share to the faster.
      while (group.size() > always_kept && affordable_rounds(group, until_s) < 2 * leader.samples)
        group.pop_back();
      const int rounds =
          std::min({leader.samples, affordable_rounds(group, until_s), most_rounds - leader.samples});
      if (group.size() == 1 || settled || rounds < fewest_rounds()) break;
      time(group, rounds);
    }
    group.resize(std::min(group.size(), always_kept));
    return group;
  }

  Group decider_group(Group group) const {
    const Timing leader = group.empty() ? Timing{} : lanes_[group[0]].all;
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      if (!lanes_[i].all.valid() || std::find(group.begin(), group.end(), i) != group.end()) continue;
      if (entrants_[i].incumbent || (!entrants_[i].contends && !clearly_faster(leader, lanes_[i].all)))
        group.push_back(i);
    }
    return group;
  }

  std::size_t choose(const Group& finalists) const {
    const Lane& leader = lanes_[finalists[0]];
    for (const std::size_t i : finalists) {
      if (!entrants_[i].incumbent) continue;
      const bool beaten =
          clearly_faster(leader.all, lanes_[i].all) &&
          compare(leader.latest, lanes_[i].latest, timing_thresholds.tie_margin) == Verdict::Faster;
      if (!beaten) return i;
    }
    return finalists[0];
  }

  std::vector<Finalist> standings(std::size_t winner) const {
    Group rest;
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      if (i != winner && lanes_[i].all.valid()) rest.push_back(i);
    }
    sort(rest);
    std::vector<Finalist> finalists{{entrants_[winner].config, lanes_[winner].all}};
    for (const std::size_t i : rest) {
      finalists.push_back(
          {entrants_[i].config, lanes_[i].all, 0, !clearly_faster(lanes_[winner].all, lanes_[i].all)});
    }
    return finalists;
  }

  const std::vector<Entrant>& entrants_;
  const Sampler& sample_;
  const std::function<double()>& now_s_;
  std::vector<Lane> lanes_;
  double overhead_s_ = 0;  ///< Of one sample, beyond the time that it measures.
};

}  // namespace

RaceResult race(const std::vector<Entrant>& entrants, const Sampler& sample, const RaceTime& time,
                const std::function<double()>& now_s) {
  return entrants.empty() ? RaceResult{} : Race(entrants, sample, now_s).run(time);
}

}  // namespace warptune
