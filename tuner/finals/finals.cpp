#include "tuner/finals/finals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/model/timing_thresholds.hpp"
#include "tuner/finals/check_sizes.hpp"
#include "tuner/finals/energy_finals.hpp"

namespace warptune {

namespace {

constexpr std::size_t min_entrants = 4;

constexpr std::string_view check_size_advice =
    ". Finalists are also checked at awkward sizes, because lookup serves them for nearby ones. Say in the "
    "spec's constraints which sizes the kernel supports, or set \"check_sizes\": []";

class Finals {
 public:
  Finals(TaskEvaluator& evaluator, FinalsPlan plan) : evaluator_(evaluator), plan_(std::move(plan)) {}

  RaceResult run() {
    while (true) {
      try {
        return run_on_one_gpu();
      } catch (const FinalsMoved&) {
        checked_.clear();
      }
    }
  }

 private:
  RaceResult run_on_one_gpu() {
    while (true) {
      const std::vector<Entrant> entrants = verified_entrants();
      const std::size_t rejected_before = rejected_.size();
      const Sampler sampler = [&](const std::vector<std::size_t>& indices, int rounds) {
        return sample(entrants, indices, rounds);
      };
      RaceResult result = race(entrants, sampler, plan_.time, [&] { return evaluator_.now_s(); });
      // A kernel may keep state between launches, or fail only sometimes.
      if (!result.finalists.empty()) reject(verify({result.finalists[0].config}, plan_.task.problem));
      if (rejected_.size() != rejected_before) continue;

      for (Finalist& finalist : result.finalists)
        finalist.is_default = finalist.config == plan_.default_config;
      if (plan_.task.settings.objective == Objective::Energy)
        result.finalists = rank_by_energy(evaluator_, result.finalists, plan_.incumbent);
      return result;
    }
  }

  std::vector<Entrant> pick_entrants() const {
    constexpr double max_entrants = 48;
    constexpr double samples_per_entrant = 40;
    constexpr double sample_overhead_us = 50;
    const double best_us = plan_.leaders.best_us();
    // A slower kernel can still draw less power.
    const double reach = plan_.task.settings.objective == Objective::Energy
                             ? timing_thresholds.energy_finals_reach
                             : timing_thresholds.finals_reach;
    const double affordable = std::min(
        max_entrants, plan_.time.max_s * 1e6 / (samples_per_entrant * (best_us + sample_overhead_us)));

    std::vector<Entrant> entrants;
    for (const auto& [config, timing] : plan_.leaders.entries()) {
      const bool has_room =
          static_cast<double>(entrants.size()) < affordable && timing.low_us <= best_us * reach;
      if (entrants.size() < min_entrants || has_room) entrants.push_back({config, timing.median_us});
    }
    for (const auto& extra : {plan_.default_config, plan_.incumbent}) {
      const auto is_it = [&](const Entrant& entrant) { return entrant.config == extra; };
      if (extra && std::none_of(entrants.begin(), entrants.end(), is_it))
        entrants.push_back({*extra, 0, false});
    }
    for (Entrant& entrant : entrants) entrant.incumbent = entrant.config == plan_.incumbent;
    return entrants;
  }

  /// Picks entrants until all of them have passed. The next fastest candidate replaces one that fails.
  std::vector<Entrant> verified_entrants() {
    while (true) {
      std::vector<Entrant> entrants = pick_entrants();
      std::vector<Config> fresh;
      for (const Entrant& entrant : entrants) {
        if (checked_.insert(entrant.config).second) fresh.push_back(entrant.config);
      }
      if (fresh.empty()) return entrants;
      reject(verify(fresh, plan_.task.problem));
      verify_at_other_sizes(fresh);
    }
  }

  /// Returns the results of the configurations that fail.
  std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) {
    std::vector<Result> failures;
    for (FinalsAnswer& answer : evaluator_.answer({FinalsRequest::Kind::Verify, configs, problem})) {
      if (answer.failure) failures.push_back(std::move(*answer.failure));
    }
    return failures;
  }

  void verify_at_other_sizes(const std::vector<Config>& configs) {
    std::map<Problem, std::vector<Config>> by_size;
    for (const Config& config : configs) {
      for (const Problem& size : check_sizes(*plan_.task.spec, plan_.gpu, plan_.task.problem, config)) {
        by_size[size].push_back(config);
      }
    }
    std::vector<Result> failures;
    for (const auto& [size, group] : by_size) {
      try {
        for (Result& result : verify(group, size)) {
          if (result.config == plan_.default_config) throw default_failed(result);
          result.message = fmt::format("at {}: {}", to_text(size), result.message);
          failures.push_back(std::move(result));
        }
      } catch (const InputError& error) {
        throw InputError(fmt::format("at the size {}, {}{}", to_text(size), error.what(), check_size_advice));
      }
    }
    reject(failures);
  }

  std::vector<std::vector<double>> sample(const std::vector<Entrant>& entrants,
                                          const std::vector<std::size_t>& indices, int rounds) {
    std::vector<Config> configs;
    configs.reserve(indices.size());
    for (const std::size_t i : indices) configs.push_back(entrants[i].config);
    std::vector<std::vector<double>> times_us;
    for (FinalsAnswer& answer : evaluator_.answer({FinalsRequest::Kind::Time, configs, {}, rounds})) {
      if (answer.failure) reject({*answer.failure});
      times_us.push_back(std::move(answer.times_us));
    }
    return times_us;
  }

  void reject(const std::vector<Result>& failures) {
    for (const Result& result : failures) {
      if (!rejected_.insert(result.config).second) continue;
      plan_.on_failure(result);
      if (result.config == plan_.default_config) throw default_failed(result);
      plan_.leaders.remove(result.config);
      if (result.config == plan_.incumbent) plan_.incumbent.reset();
    }
  }

  TaskEvaluator& evaluator_;
  FinalsPlan plan_;
  std::set<Config> checked_, rejected_;
};

}  // namespace

RaceResult run_finals(TaskEvaluator& evaluator, FinalsPlan plan) {
  return Finals(evaluator, std::move(plan)).run();
}

double minimum_finals_s(const MeasureSettings& settings, const Leaderboard& leaders, double default_us) {
  double leaders_us = 0;
  for (std::size_t i = 0; i < std::min(min_entrants, leaders.entries().size()); ++i)
    leaders_us += leaders.entries()[i].timing.median_us;
  // Every entrant is verified and timed in the first stage. The leaders and one more entrant are timed in the
  // second stage. Before that the search's last candidate must end, and afterwards the winner is verified
  // again.
  const double stage_runs =
      timing_thresholds.min_rounds_of_long_jobs * (settings.cache == CacheMode::Warm ? 2 : 1);
  const double race_us = (1 + stage_runs) * (leaders_us + default_us + leaders.best_us()) +
                         stage_runs * (leaders_us + leaders.best_us());
  return race_us / 1e6 + (settings.objective == Objective::Energy ? energy_finals_s : 0);
}

InputError default_failed(const Result& result) {
  return InputError(fmt::format("the default configuration ({}) failed ({}): {}", to_text(result.config),
                                name_of(result.status), result.message));
}

}  // namespace warptune
