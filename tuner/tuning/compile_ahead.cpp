#include "tuner/tuning/compile_ahead.hpp"

#include <algorithm>

namespace warptune {
namespace {

/// Returns the leading finalists that other GPUs and other versions of the kernel have at the task's size.
std::vector<Config> earlier_leaders(const Databases& databases, const Task& task, bool& knows_kernel) {
  constexpr std::size_t per_run = 4;
  std::vector<Config> configs;
  for (const Store* store : databases.all()) {
    for (const auto& [run, finalists] : store->current_winners(task.spec->name)) {
      knows_kernel = true;
      if (run.problem != task.problem) continue;
      for (const Finalist& each : std::span(finalists).first(std::min(per_run, finalists.size()))) {
        if (std::optional<Config> config = completed(*task.spec, each.config))
          configs.push_back(std::move(*config));
      }
    }
  }
  return configs;
}

}  // namespace

void compile_ahead(GpuBackend& backend, const Databases& databases, const PlannedTask& planned) try {
  const Task& task = planned.task;
  bool has_priors = false;
  std::vector<Config> configs =
      planned.sampled ? std::vector{default_config(*task.spec)} : named_configs(*task.spec);
  configs.insert(configs.end(), planned.contenders.begin(), planned.contenders.end());
  if (planned.reuse.any && !planned.sampled)
    std::ranges::move(earlier_leaders(databases, task, has_priors), std::back_inserter(configs));
  const Space space(*task.spec, backend.gpu(), task.problem, planned.pins);
  std::erase_if(configs, [&](const Config& config) { return !space.locate(config); });

  // Whatever the priors and the results are, these strategies will try the points that they choose now.
  const bool is_blind = planned.strategy == "exhaustive" || planned.strategy == "random";
  if (!planned.only_contenders && (is_blind || !has_priors)) {
    const auto strategy = make_strategy(planned.strategy, space, task.settings.seed);
    for (const Config& config : configs) strategy->reserve(space.locate(config).value());
    const std::size_t count =
        std::min<std::size_t>(is_blind ? 128 : 16, planned.max_evals.value_or(SIZE_MAX));
    for (const Point& point : strategy->ask(count)) configs.push_back(space.config(point));
  }
  backend.compile_ahead(task, configs);
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the task reports this when its turn comes.
}

}  // namespace warptune
