#include "tuner/finals/baselines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/transformed.hpp"
#include "tuner/backend/candidate_source.hpp"

namespace warptune {

std::vector<BaselineTime> time_baselines(TaskEvaluator& evaluator, const Task& task, const Finalist& winner,
                                         const Notice& note) try {
  const std::vector<std::string> names = transformed(task.spec->baselines, &Baseline::name);
  if (names.empty()) return {};
  const auto has_failed = [&](const std::string& name, const FinalsAnswer& answer) {
    if (answer.failure) {
      note(fmt::format("{}: the baseline {} is left out ({}): {}", title_of(task.spec->name, task.problem),
                       name, name_of(answer.failure->status), answer.failure->message));
    }
    return answer.failure.has_value();
  };
  const std::vector<FinalsAnswer> checks =
      evaluator.answer({FinalsRequest::Kind::Verify, transformed(names, baseline_config), task.problem});
  std::vector<std::string> passed;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!has_failed(names[i], checks[i])) passed.push_back(names[i]);
  }
  if (passed.empty()) return {};

  constexpr double time_per_entrant_us = 50'000, min_rounds = 5, max_rounds = 200;
  const auto rounds =
      static_cast<int>(std::clamp(time_per_entrant_us / winner.timing.median_us, min_rounds, max_rounds));
  std::vector<Config> configs = transformed(passed, baseline_config);
  configs.push_back(winner.config);
  const std::vector<FinalsAnswer> samples =
      evaluator.answer({FinalsRequest::Kind::Time, configs, {}, rounds});
  const Timing of_winner = summarize(samples.back().times_us);
  std::vector<BaselineTime> times;
  for (std::size_t i = 0; i < passed.size(); ++i) {
    const Timing timing = summarize(samples[i].times_us);
    if (!has_failed(passed[i], samples[i]) && timing.valid() && of_winner.valid())
      times.push_back({passed[i], timing.median_us, of_winner.median_us});
  }
  return times;
} catch (const FinalsMoved&) {
  return {};  // The winner stands, but the new GPU has not verified it.
}

}  // namespace warptune
