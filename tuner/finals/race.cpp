#include "tuner/finals/race.hpp"

#include <algorithm>
#include <numeric>

#include "db/model/timing_thresholds.hpp"

namespace warptune {

namespace {

/// Widens an interval from 95% to about 99.7%, because many pairs are compared, each of them several times.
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
      : entrants_(entrants), sample_(sample), now_s_(now_s), samples_(entrants.size()) {}

  RaceResult run(const RaceTime& allowed) {
    constexpr double elimination_share = 0.75;
    const double start_s = now_s_();
    Group all(samples_.size());
    std::iota(all.begin(), all.end(), 0);
    const Group survivors = eliminate(all, start_s + elimination_share * allowed.usual_s,
                                      start_s + elimination_share * allowed.max_s);
    const double confirmation_s =
        (1 - elimination_share) * std::clamp(now_s_() - start_s, allowed.usual_s, allowed.max_s);
    Group finalists = confirmation_group(survivors);
    const std::vector<Samples> before = samples_;
    if (!finalists.empty()) {
      const int rounds = std::min(affordable_rounds(finalists, now_s_() + confirmation_s),
                                  samples_[finalists[0]].all.samples);
      time(finalists, std::max(rounds, min_rounds()));
    }
    if (finalists.empty()) return {};
    const std::size_t winner = choose(finalists);
    const Samples& samples = samples_[winner];
    const bool unstable =
        clearly_faster(samples.latest, before[winner].all, timing_thresholds.unstable_drift) ||
        clearly_faster(before[winner].all, samples.latest, timing_thresholds.unstable_drift) ||
        relative_width(samples.all) > timing_thresholds.unstable_width;
    if (unstable) correct_for_drift(samples);
    return {ranking(winner), unstable};
  }

 private:
  struct Samples {
    std::vector<double> times_us;
    std::vector<int> batches;  ///< For each of the times, the batch of rounds that it is from.
    Timing all, latest;        ///< Over all rounds, and over the last batch. Not valid after a failure.

    /// Returns the median over the batches that the other entrant took part in too.
    double median_beside(const Samples& other) const {
      std::vector<double> shared_us;
      for (std::size_t i = 0; i < times_us.size(); ++i) {
        if (std::ranges::binary_search(other.batches, batches[i])) shared_us.push_back(times_us[i]);
      }
      return summarize(shared_us).median_us;
    }
  };

  int min_rounds() const {
    // Long jobs vary little, so they need fewer rounds.
    const auto is_short = [](const Entrant& entrant) {
      return entrant.expected_us > 0 && entrant.expected_us < timing_thresholds.long_job_us;
    };
    return std::any_of(entrants_.begin(), entrants_.end(), is_short)
               ? timing_thresholds.min_rounds
               : timing_thresholds.min_rounds_of_long_jobs;
  }

  /// Times the group, removes the entrants that failed, and sorts the rest with the fastest first.
  void time(Group& group, int rounds) {
    const double start_s = now_s_();
    const std::vector<std::vector<double>> times_us = sample_(group, rounds);
    double timed_s = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      Samples& samples = samples_[group[i]];
      samples.times_us.insert(samples.times_us.end(), times_us[i].begin(), times_us[i].end());
      samples.batches.resize(samples.times_us.size(), batch_);
      samples.latest = summarize(times_us[i]);
      samples.all = samples.latest.valid() ? summarize(samples.times_us) : Timing{};
      timed_s += samples.latest.median_us * rounds / 1e6;
    }
    ++batch_;
    overhead_s_ = std::max(0.0, now_s_() - start_s - timed_s) / (static_cast<double>(group.size()) * rounds);
    std::erase_if(group, [&](std::size_t i) { return !samples_[i].all.valid(); });
    sort(group);
  }

  void sort(Group& group) const {
    std::stable_sort(group.begin(), group.end(), [&](std::size_t a, std::size_t b) {
      return samples_[a].all.median_us < samples_[b].all.median_us;
    });
  }

  int affordable_rounds(const Group& group, double until_s) const {
    double round_s = 0;
    for (const std::size_t i : group) round_s += samples_[i].all.median_us / 1e6 + overhead_s_;
    return static_cast<int>(std::clamp((until_s - now_s_()) / round_s, 0.0, 1e6));
  }

  /// Runs the elimination stage. Returns the leaders that cannot be told apart from the best one.
  Group eliminate(Group group, double usual_end_s, double max_end_s) {
    constexpr int max_rounds = 1024;
    constexpr std::size_t always_kept = 4;
    time(group, min_rounds());
    std::erase_if(group, [&](std::size_t i) { return !entrants_[i].is_leader; });
    while (!group.empty()) {
      const Timing leader = samples_[group[0]].all;
      std::erase_if(group, [&](std::size_t i) { return clearly_faster(leader, samples_[i].all, 0); });
      const bool settled = std::all_of(group.begin(), group.end(), [&](std::size_t i) {
        return relative_width(samples_[i].all) < timing_thresholds.tie_margin / 2;
      });
      const bool in_doubt = std::any_of(group.begin(), group.end(), [&](std::size_t i) {
        return samples_[i].all.low_us * timing_thresholds.real_gain < leader.high_us;
      });
      const double until_s = in_doubt ? max_end_s : usual_end_s;
      // When time is short, the slowest entrants are dropped so that the fastest get enough rounds.
      while (group.size() > always_kept && affordable_rounds(group, until_s) < 2 * leader.samples)
        group.pop_back();
      const int rounds =
          std::min({leader.samples, affordable_rounds(group, until_s), max_rounds - leader.samples});
      if (group.size() == 1 || settled || rounds < min_rounds()) break;
      time(group, rounds);
    }
    group.resize(std::min(group.size(), always_kept));
    return group;
  }

  Group confirmation_group(Group group) const {
    const Timing leader = group.empty() ? Timing{} : samples_[group[0]].all;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (!samples_[i].all.valid() || std::find(group.begin(), group.end(), i) != group.end()) continue;
      if (entrants_[i].incumbent || (!entrants_[i].is_leader && !clearly_faster(leader, samples_[i].all)))
        group.push_back(i);
    }
    return group;
  }

  std::size_t choose(const Group& finalists) const {
    const Samples& leader = samples_[finalists[0]];
    for (const std::size_t i : finalists) {
      if (!entrants_[i].incumbent) continue;
      const bool beaten =
          clearly_faster(leader.all, samples_[i].all) &&
          compare(leader.latest, samples_[i].latest, timing_thresholds.tie_margin) == Verdict::Faster;
      if (!beaten) return i;
    }
    return finalists[0];
  }

  /// An entrant that dropped out has missed the later rounds, in which the GPU ran at another speed. This
  /// scales its time so that its ratio to the winner's is that of the rounds which both took part in.
  void correct_for_drift(const Samples& winner) {
    for (Samples& other : samples_) {
      if (!other.all.valid()) continue;
      const double factor = other.median_beside(winner) / winner.median_beside(other) * winner.all.median_us /
                            other.all.median_us;
      for (double* time_us : {&other.all.median_us, &other.all.low_us, &other.all.high_us})
        *time_us *= factor;
    }
  }

  std::vector<Finalist> ranking(std::size_t winner) const {
    Group rest;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (i != winner && samples_[i].all.valid()) rest.push_back(i);
    }
    sort(rest);
    std::vector<Finalist> finalists{{entrants_[winner].config, samples_[winner].all}};
    for (const std::size_t i : rest) {
      finalists.push_back(
          {entrants_[i].config, samples_[i].all, 0, !clearly_faster(samples_[winner].all, samples_[i].all)});
    }
    return finalists;
  }

  const std::vector<Entrant>& entrants_;
  const Sampler& sample_;
  const std::function<double()>& now_s_;
  std::vector<Samples> samples_;
  int batch_ = 0;
  double overhead_s_ = 0;  ///< What one sample costs beyond the time that it measures.
};

}  // namespace

RaceResult race(const std::vector<Entrant>& entrants, const Sampler& sample, const RaceTime& time,
                const std::function<double()>& now_s) {
  return entrants.empty() ? RaceResult{} : Race(entrants, sample, now_s).run(time);
}

}  // namespace warptune
