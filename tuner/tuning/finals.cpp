#include "tuner/tuning/finals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/tuning/check_sizes.hpp"
#include "tuner/tuning/energy_finals.hpp"

namespace warptune {

namespace {

constexpr std::size_t fewest_entrants = 4;

constexpr std::string_view check_size_advice =
    ". Finalists are also checked at awkward sizes, because lookup serves them for nearby ones. Say in the "
    "spec's constraints which sizes the kernel supports, or set \"check_sizes\": []";

class Finals {
 public:
  Finals(Rig& rig, FinalsPlan plan) : rig_(rig), plan_(std::move(plan)) {}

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
      const Sampler sampler = [&](const std::vector<std::size_t>& who, int rounds) {
        return sample(entrants, who, rounds);
      };
      RaceResult result = race(entrants, sampler, plan_.time, [&] { return rig_.now_s(); });
      // A kernel may keep state between launches, or go wrong only now and then.
      if (!result.finalists.empty()) reject(rig_.verify({result.finalists[0].config}, plan_.task.problem));
      if (rejected_.size() != rejected_before) continue;

      for (Finalist& finalist : result.finalists)
        finalist.is_default = finalist.config == plan_.default_config;
      if (plan_.task.objective == Objective::Energy)
        result.finalists = rank_by_energy(rig_, result.finalists, plan_.incumbent);
      return result;
    }
  }

  std::vector<Entrant> pick_entrants() const {
    constexpr double most = 48;
    constexpr double samples_each = 40;
    constexpr double sample_overhead_us = 50;
    const double best_us = plan_.leaders.best_us();
    // A slower kernel can still draw less power.
    const double reach = plan_.task.objective == Objective::Energy ? 1.3 : finals_reach;
    const double affordable =
        std::min(most, plan_.time.longest_s * 1e6 / (samples_each * (best_us + sample_overhead_us)));

    std::vector<Entrant> entrants;
    for (const auto& [config, timing] : plan_.leaders.entries()) {
      const bool has_room =
          static_cast<double>(entrants.size()) < affordable && timing.low_us <= best_us * reach;
      if (entrants.size() < fewest_entrants || has_room) entrants.push_back({config, timing.median_us});
    }
    for (const auto& outsider : {plan_.default_config, plan_.incumbent}) {
      const auto is_it = [&](const Entrant& entrant) { return entrant.config == outsider; };
      if (outsider && std::none_of(entrants.begin(), entrants.end(), is_it))
        entrants.push_back({*outsider, 0, false});
    }
    for (Entrant& entrant : entrants) entrant.incumbent = entrant.config == plan_.incumbent;
    return entrants;
  }

  /// Those that fail make room for the next in line.
  std::vector<Entrant> verified_entrants() {
    while (true) {
      std::vector<Entrant> entrants = pick_entrants();
      std::vector<Config> fresh;
      for (const Entrant& entrant : entrants) {
        if (checked_.insert(entrant.config).second) fresh.push_back(entrant.config);
      }
      if (fresh.empty()) return entrants;
      reject(rig_.verify(fresh, plan_.task.problem));
      verify_at_other_sizes(fresh);
    }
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
        for (Result& result : rig_.verify(group, size)) {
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
                                          const std::vector<std::size_t>& who, int rounds) {
    std::vector<Config> configs;
    configs.reserve(who.size());
    for (const std::size_t i : who) configs.push_back(entrants[i].config);
    Samples samples = rig_.sample(configs, rounds);
    reject(samples.failures);
    return std::move(samples.times_us);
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

  Rig& rig_;
  FinalsPlan plan_;
  std::set<Config> checked_, rejected_;
};

}  // namespace

RaceResult run_finals(Rig& rig, FinalsPlan plan) { return Finals(rig, std::move(plan)).run(); }

double shortest_finals_s(const Task& task, const Leaderboard& leaders, double default_us) {
  double leaders_us = 0;
  for (std::size_t i = 0; i < std::min(fewest_entrants, leaders.entries().size()); ++i)
    leaders_us += leaders.entries()[i].timing.median_us;
  // All are verified and run the heats, and the leaders and one more run the decider too. The search's last
  // candidate has to end first, and the winner is verified again.
  const double stage_runs = fewest_long_rounds * (task.cache == CacheMode::Warm ? 2 : 1);
  const double race_us = (1 + stage_runs) * (leaders_us + default_us + leaders.best_us()) +
                         stage_runs * (leaders_us + leaders.best_us());
  return race_us / 1e6 + (task.objective == Objective::Energy ? energy_finals_s : 0);
}

InputError default_failed(const Result& result) {
  return InputError(fmt::format("the default configuration ({}) failed ({}): {}", to_text(result.config),
                                name_of(result.status), result.message));
}

}  // namespace warptune
