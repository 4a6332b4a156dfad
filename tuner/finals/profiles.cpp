#include "tuner/finals/profiles.hpp"

#include <fmt/core.h>

#include "tuner/backend/candidate_source.hpp"

namespace warptune {

std::vector<Profile> take_profiles(GpuBackend& backend, const Task& task, const std::vector<Config>& configs,
                                   const Notice& note) try {
  const std::unique_ptr<TaskEvaluator> evaluator = backend.open(task);
  std::vector<FinalsAnswer> answers = evaluator->answer({FinalsRequest::Kind::Verify, configs, task.problem});
  std::vector<Profile> profiles;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    FinalsAnswer& answer = answers[i];
    if (!answer.failure) answer = evaluator->answer({FinalsRequest::Kind::Count, {configs[i]}}).at(0);
    if (answer.failure) {
      note(fmt::format("{}: {} has no counters ({}): {}", title_of(task.spec->name, task.problem),
                       to_text(configs[i]), name_of(answer.failure->status), answer.failure->message));
    } else if (!answer.readings.obstacle.empty()) {
      note("there are no hardware counters, because " + answer.readings.obstacle);
      break;
    } else {
      profiles.push_back({configs[i], std::move(answer.readings.counters)});
    }
  }
  return profiles;
} catch (const FinalsMoved&) {
  return {};
}

}  // namespace warptune
