#include "tuner/tune_library/result_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "db/json/json_text.hpp"
#include "db/store/baselines_json.hpp"
#include "db/store/portfolio_json.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/device_json.hpp"
#include "tuner/history/priors.hpp"

namespace warptune {
namespace {

/// Returns the candidates fastest first, with the failures last. A finalist has the time of the finals.
std::vector<Result> stored_candidates(const TaskOutcome& outcome, const Spec& spec,
                                      const DatabasePaths& databases) {
  const auto is_offered = [&](const Config& config) {
    return config.size() == spec.parameters.size() && has_listed_values(spec, config) &&
           !broken_rule(spec, make_scope(spec, outcome.run.gpu, outcome.run.problem, config));
  };
  std::map<Config, Result> latest;
  for (const Store& store : open_for_reading({databases.user, std::nullopt})) {
    for (const Run& run : store.runs(spec.name)) {
      if (!same_setting(run, outcome.run)) continue;
      store.for_each_result(run.id, [&](const Result& result) {
        // This run's search has asked the caller's rule already, which can be slow.
        if (result.config.includes(outcome.pins) && (run.id == outcome.run.id || is_offered(result.config)))
          latest[result.config] = result;
      });
    }
  }
  for (const Finalist& finalist : outcome.finalists)
    latest[finalist.config] = {finalist.config, Status::Ok, finalist.timing};
  std::vector<Result> results;
  results.reserve(latest.size());
  for (auto& [config, result] : latest) results.push_back(std::move(result));
  std::ranges::sort(results, {},
                    [](const Result& each) { return std::pair(!each.timed(), each.timing.median_us); });
  return results;
}

JsonText candidate_json(const Result& result) {
  return JsonText::object({{"config", JsonText::raw(to_json(result.config))},
                           {"status", name_of(result.status)},
                           {"time_us", result.timed() ? JsonText(result.timing.median_us) : JsonText()},
                           {"message", result.message}});
}

}  // namespace

std::string candidate_details_json(const Result& result) {
  const ResultDetails& details = result.details;
  return JsonText::object({{"config", JsonText::raw(to_json(result.config))},
                           {"status", name_of(result.status)},
                           {"message", result.message},
                           {"time_us", time_of(result)},
                           {"samples_us", JsonText::array(details.samples_us)},
                           {"compile_ms", result.compile_ms},
                           {"measure_ms", result.measure_ms},
                           {"registers", result.resources.registers},
                           {"energy_j", details.energy_j},
                           {"core_mhz", std::int64_t{details.state.core_mhz}},
                           {"memory_mhz", std::int64_t{details.state.memory_mhz}},
                           {"celsius", std::int64_t{details.state.celsius}}})
      .text();
}

std::string result_json(const TaskOutcome& outcome, const Spec& spec, const DatabasePaths& databases) {
  const Run& run = outcome.run;
  const std::vector<Result> candidates = stored_candidates(outcome, spec, databases);
  const Finalist* winner = winner_of(outcome);
  if (winner == nullptr) {
    const std::string example =
        candidates.empty() ? ""
                           : fmt::format(". For example, {} failed ({}): {}", to_text(candidates[0].config),
                                         name_of(candidates[0].status), candidates[0].message);
    throw Error(fmt::format("{}: no candidate passed{}", title_of(run.kernel, run.problem), example));
  }
  const auto usual = std::ranges::find(outcome.finalists, true, &Finalist::is_default);
  const auto size_text = [](const Problem& size) { return to_text(size); };
  return JsonText::object(
             {{"kernel", run.kernel},
              {"gpu", run.gpu.name},
              {"device", device_json(outcome.device)},
              {"size", to_text(run.problem)},
              {"origin", name_of(run.origin)},
              {"run_id", run.id},
              {"config", JsonText::raw(to_json(winner->config))},
              {"time_us", winner->timing.median_us},
              {"low_us", winner->timing.low_us},
              {"high_us", winner->timing.high_us},
              {"kernel_time_us", winner->kernel_time_us},
              {"default_us",
               usual != outcome.finalists.end() ? JsonText(usual->timing.median_us) : JsonText()},
              {"max_error", winner->max_error},
              {"checked_sizes",
               JsonText::array(winner->checked_sizes.value_or(std::vector<Problem>{}), size_text)},
              {"caveats", JsonText::array(names_of(run.caveats))},
              {"evaluated", outcome.evaluated},
              {"exhausted", outcome.end == SearchEnd::Exhausted},
              {"elapsed_s", run.elapsed_s},
              {"tflops", run.flops ? JsonText(tflops(*run.flops, winner->timing.median_us)) : JsonText()},
              {"baselines", baselines_json(run.baselines)},
              {"portfolio", run.portfolio ? portfolio_json(*run.portfolio) : JsonText()},
              {"candidates", JsonText::array(candidates, candidate_json)}})
      .text();
}

}  // namespace warptune
