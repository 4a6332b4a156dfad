#include "tuner/finals/finals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/model/timing_thresholds.hpp"
#include "tuner/backend/candidate_source.hpp"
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
        checks_.clear();
      }
    }
  }

 private:
  /// What verifying has found out about an entrant that has not failed.
  struct Checks {
    std::optional<double> max_error;
    std::vector<Problem> other_sizes;
  };

  RaceResult run_on_one_gpu() {
    // The finals start again after a failure, because that makes room for the next fastest candidate.
    while (true) {
      const std::vector<Entrant> entrants = verified_entrants();
      const std::size_t rejected_before = rejected_.size();
      const Sampler sampler = [&](const std::vector<std::size_t>& indices, int rounds) {
        return sample(entrants, indices, rounds);
      };
      RaceResult result = race(entrants, sampler, plan_.time, [&] { return evaluator_.now_s(); });
      for (Finalist& finalist : result.finalists)
        finalist.is_default = finalist.config == plan_.default_config;
      verify_again(result.finalists);
      if (rejected_.size() == rejected_before && plan_.task.settings.objective == Objective::Energy) {
        result.finalists = rank_by_energy([&](const Config& config) { return energy_j(config); },
                                          result.finalists, plan_.incumbent);
        verify_again(result.finalists);
      }
      if (rejected_.size() == rejected_before) return result;
    }
  }

  /// Verifies finalists after they were timed, because a kernel may keep state between launches or fail only
  /// sometimes. It also gives them what all their checks have found.
  void verify_again(std::vector<Finalist>& finalists) {
    std::vector<Config> configs;
    for (const Finalist& finalist : finalists) {
      if (!rejected_.contains(finalist.config)) configs.push_back(finalist.config);
    }
    if (!configs.empty()) reject(verify(configs, plan_.task.problem));
    for (Finalist& finalist : finalists) {
      const Checks& checks = checks_[finalist.config];
      finalist.max_error = checks.max_error;
      finalist.checked_sizes = plan_.task.settings.compare ? checks.other_sizes : std::vector<Problem>{};
    }
  }

  double energy_j(const Config& config) {
    if (rejected_.contains(config)) return 0;
    const FinalsAnswer answer = evaluator_.answer({FinalsRequest::Kind::Energy, {config}})[0];
    if (answer.failure) reject({*answer.failure});
    return answer.energy_j;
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
    std::vector extras{plan_.default_config, plan_.incumbent};
    extras.insert(extras.end(), plan_.extra_entrants.begin(), plan_.extra_entrants.end());
    for (const std::optional<Config>& extra : extras) {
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
        if (checks_.try_emplace(entrant.config).second) fresh.push_back(entrant.config);
      }
      if (fresh.empty()) return entrants;
      reject(verify(fresh, plan_.task.problem));
      if (!plan_.task.can_check_other_sizes()) continue;
      verify_at_check_sizes(fresh);
      verify_at_tentative_sizes(fresh);
    }
  }

  /// Returns the results of the configurations that fail.
  std::vector<Result> verify(const std::vector<Config>& configs, const Problem& problem) {
    std::vector<FinalsAnswer> answers = evaluator_.answer({FinalsRequest::Kind::Verify, configs, problem});
    const bool elsewhere = problem != plan_.task.problem;
    std::vector<Result> failures;
    for (std::size_t i = 0; i < configs.size(); ++i) {
      Checks& checks = checks_[configs[i]];
      if (std::optional<Result>& failure = answers[i].failure) {
        if (elsewhere) failure->message = fmt::format("at {}: {}", to_text(problem), failure->message);
        failures.push_back(std::move(*failure));
      } else if (elsewhere) {
        checks.other_sizes.push_back(problem);
      } else {
        checks.max_error = std::max(checks.max_error, answers[i].max_error);
      }
    }
    return failures;
  }

  void verify_at_check_sizes(const std::vector<Config>& configs) {
    std::map<Problem, std::vector<Config>> by_size;
    for (const Config& config : configs) {
      if (rejected_.contains(config)) continue;
      for (const Problem& size : check_sizes(*plan_.task.spec, plan_.gpu, plan_.task.problem, config))
        by_size[size].push_back(config);
    }
    for (const auto& [size, group] : by_size) {
      std::vector<Result> failures;
      try {
        failures = verify(group, size);
      } catch (const InputError& error) {
        throw InputError(fmt::format("at the size {}, {}{}", to_text(size), error.what(), check_size_advice));
      }
      for (Result& failure : failures) {
        if (failure.config == plan_.default_config) failure.message += check_size_advice;
      }
      reject(failures);
    }
  }

  void verify_at_tentative_sizes(const std::vector<Config>& configs) {
    std::map<Problem, std::vector<Config>> by_size;
    for (const Config& config : configs) {
      const auto size = tentative_check_size(*plan_.task.spec, plan_.gpu, plan_.task.problem, config);
      if (size && !rejected_.contains(config)) by_size[*size].push_back(config);
    }
    for (const auto& [size, group] : by_size) {
      std::vector<Result> failures;
      try {
        failures = verify(group, size);
      } catch (const InputError&) {
        continue;  // The reference does not support this size.
      }
      if (failures.size() < group.size()) supported_sizes_.insert(size);
      if (supported_sizes_.contains(size)) reject(failures);
    }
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
    for (Result result : failures) {
      if (!rejected_.insert(result.config).second) continue;
      plan_.on_failure(result);
      const bool was_leader = plan_.leaders.remove(result.config);
      if (result.inconclusive && (was_leader || result.config == plan_.incumbent)) {
        throw FinalsDisturbed(
            fmt::format("{}: the finals were given up, and no winner was changed. The finalist {} failed for "
                        "a cause that may be the machine's ({}): {}",
                        title_of(plan_.task.spec->name, plan_.task.problem), to_text(result.config),
                        name_of(result.status), result.message));
      }
      if (result.config == plan_.default_config && default_is_reference(plan_.task))
        throw InputError(default_failed(result));
      if (result.config == plan_.default_config) plan_.default_config.reset();
      if (result.config == plan_.incumbent) plan_.incumbent.reset();
      std::erase(plan_.extra_entrants, result.config);
    }
  }

  TaskEvaluator& evaluator_;
  FinalsPlan plan_;
  std::map<Config, Checks> checks_;
  std::set<Config> rejected_;
  std::set<Problem> supported_sizes_;  ///< The tentative check sizes at which an entrant has passed.
};

}  // namespace

RaceResult run_finals(TaskEvaluator& evaluator, FinalsPlan plan) {
  return Finals(evaluator, std::move(plan)).run();
}

double minimum_finals_s(const Task& task, const Leaderboard& leaders, double default_us, double reference_s) {
  double leaders_us = 0;
  for (std::size_t i = 0; i < std::min(min_entrants, leaders.entries().size()); ++i)
    leaders_us += leaders.entries()[i].timing.median_us;
  // The search's last candidate must end. Then every entrant is verified twice, and timed in the first stage.
  // The leaders and one more entrant are timed in the second stage.
  const double stage_runs =
      timing_thresholds.min_rounds_of_long_jobs * (task.settings.cache == CacheMode::Warm ? 2 : 1);
  const double race_us = (2 + stage_runs) * (leaders_us + default_us) + (1 + stage_runs) * leaders.best_us() +
                         stage_runs * (leaders_us + leaders.best_us());
  const bool has_setup = !task.spec->setup.empty() ||
                         std::ranges::count(task.spec->arguments, Role::InOut, &Argument::role) != 0;
  const double energy_s =
      task.settings.objective == Objective::Energy ? energy_finals_s * (has_setup ? 2 : 1) : 0;
  return reference_s + race_us / 1e6 + energy_s;
}

bool default_is_reference(const Task& task) {
  return task.settings.compare && !task.has_caller_reference() &&
         task.spec->reference.kind == Reference::Kind::Default;
}

std::string default_failed(const Result& result) {
  return fmt::format("the default configuration ({}) failed ({}): {}", to_text(result.config),
                     name_of(result.status), result.message);
}

}  // namespace warptune
