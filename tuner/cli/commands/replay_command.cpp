#include "tuner/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "db/base/error.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/replay/recorded_searches.hpp"

namespace warptune {
namespace {

struct ReplayOptions : CommonOptions {
  std::vector<std::string> recording;  ///< Exactly one file or kernel name.
  std::vector<std::string> priors;
  ReplaySettings settings;  ///< The settings of the first repeat.
  std::size_t repeats = 1;
  SearchFilter filter;
};

/// Loads the recordings that --prior names, and warns of each that has no configuration in the replayed
/// space.
std::vector<Prior> replay_priors(const ReplayOptions& options, const RecordedSpace& target) {
  std::vector<Prior> priors;
  for (const std::string& source : options.priors) {
    std::vector<RecordedSpace> searches;
    for (RunRecord& record : load_searches(source, options.database))
      searches.emplace_back(std::move(record));
    bool has_effect = false;
    for (Prior& prior : priors_among(searches, target.run())) {
      has_effect = has_effect || std::ranges::any_of(prior.results, [&](const auto& result) {
                     return target.space().positions(result.first).has_value();
                   });
      priors.push_back(std::move(prior));
    }
    if (!has_effect)
      print_message("The prior " + source + " has no effect: it has no other search with these parameters.");
  }
  return priors;
}

Json replayed_run_json(const RecordedSpace& recorded, std::uint64_t seed, const std::vector<Result>& trace) {
  const Result* best = best_of(trace, trace.size());
  Json json{{"seed", seed},
            {"config", best != nullptr ? json_of(best->config) : Json()},
            {"time_us", best != nullptr ? Json(best->timing.median_us) : Json()},
            {"fraction_of_optimum", fraction_of_optimum(recorded, trace, trace.size())},
            {"trace", Json::array()}};
  for (const Result& result : trace) {
    json["trace"].push_back({{"config", json_of(result.config)},
                             {"status", name_of(result.status)},
                             {"time_us", time_of(result) ? Json(result.timing.median_us) : Json()},
                             {"at_s", result.at_s}});
  }
  return json;
}

void print_replays(const RecordedSpace& recorded, const std::string& strategy,
                   const std::vector<std::vector<Result>>& traces) {
  fmt::print("Replay of {}, with the strategy {}. Nothing was measured.\n",
             printable(describe_search(recorded.run())), strategy);
  fmt::print("The recording has {} candidates; {}.\n\n", recorded.space().size(),
             recorded.optimum_us() > 0 ? "the best took " + format_time(recorded.optimum_us())
                                       : "all of them failed");
  std::size_t longest = 0;
  for (const std::vector<Result>& trace : traces) longest = std::max(longest, trace.size());
  Table table({">evaluations", ">fraction of the optimum", ">worst seed", ">best seed"});
  for (std::size_t mark = 25;; mark *= 2) {
    const std::size_t count = std::min(mark, longest);
    std::vector<double> fractions;
    double sum = 0;
    for (const std::vector<Result>& trace : traces)
      sum += fractions.emplace_back(fraction_of_optimum(recorded, trace, count));
    table.add({std::to_string(count), fmt::format("{:.3f}", sum / static_cast<double>(traces.size())),
               fmt::format("{:.3f}", std::ranges::min(fractions)),
               fmt::format("{:.3f}", std::ranges::max(fractions))});
    if (count == longest) break;
  }
  table.print();
  if (const Result* best = best_of(traces.front(), longest); best != nullptr && traces.size() == 1) {
    fmt::print("\nFound {}: {}\n", format_time(best->timing.median_us), printable(to_text(best->config)));
  }
}

ExitStatus run_replay(const ReplayOptions& options) {
  ReplaySettings settings = options.settings;
  check_strategy(settings.strategy);
  const std::string& source = options.recording.front();
  const RecordedSpace recorded(
      select_search(load_searches(source, options.database), options.filter, source));
  if (std::isfinite(settings.limits.budget_s) && !recorded.has_durations()) {
    throw InputError(source +
                     " does not say how long its candidates took to compile and time, so --budget cannot be "
                     "replayed; use --max-evals");
  }
  const std::vector<Prior> priors = replay_priors(options, recorded);
  if (!priors.empty() && settings.strategy != "auto") print_message("priors guide only the strategy 'auto'");

  std::vector<std::vector<Result>> traces;
  for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
    settings.seed = options.settings.seed + repeat;
    traces.push_back(replay(recorded, settings, priors));
  }
  if (!options.json) {
    print_replays(recorded, settings.strategy, traces);
    return ExitStatus::Done;
  }
  Json json{{"origin", name_of(Origin::Replayed)},
            {"gpu", recorded.run().gpu.name},
            {"kernel", recorded.run().kernel},
            {"size", to_text(recorded.run().problem)},
            {"strategy", settings.strategy},
            {"candidates", recorded.space().size()},
            {"optimum_us", positive_or_null(recorded.optimum_us())},
            {"runs", Json::array()}};
  for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
    json["runs"].push_back(replayed_run_json(recorded, options.settings.seed + repeat, traces[repeat]));
  }
  print_json(json);
  return ExitStatus::Done;
}

}  // namespace

Subcommand replay_command() {
  Subcommand command("replay", "Run a search against recorded results, without a GPU", R"(
A recording is a Kernel Tuner cache, a T4 file, a JSON export, or the name of a kernel in the
database. The strategy sees only the results that it asks for. Nothing is stored.

Examples:
  warptune replay gemm_RTX_3090.json.gz --max-evals 200 --repeats 20
  warptune replay transpose --gpu H100 --size 2048x2048 --prior transpose --max-evals 50)");
  ReplayOptions& options = command.bind(run_replay);
  command.positionals("RECORDING", options.recording, 1, 1, "A file of results, or a kernel in the database");
  ReplaySettings& settings = options.settings;
  command.repeated_option("--prior", "RECORDING", options.priors, "Results from elsewhere to start from");
  command.option("--strategy", "NAME", settings.strategy, joined(strategy_names()) + " (default: auto)");
  command.option("--seed", "N", settings.seed,
                 "Seed of the first repeat; the others count on from it (default: 0)", integer_at_least(0));
  command.option("--repeats", "N", options.repeats, "Searches to run (default: 1)", integer_at_least(1));
  command.option("--max-evals", "N", settings.limits.max_evals, "Candidates to try in each (default: all)",
                 integer_at_least(1));
  command.option("--budget", "TIME", settings.limits.budget_s,
                 "Stop when the recorded compile and timing durations add up to this", parse_duration_s);
  command.option("--batch", "N", settings.limits.batch,
                 "Candidates to choose before any of their results is seen (default: 1)",
                 integer_at_least(1));
  command.option("--kernel", "NAME", options.filter.kernel, "Which kernel, if the recording has several");
  command.option("--gpu", "NAME", options.filter.gpu, "Which GPU, by its name or a part of it");
  command.option("--size", "SIZE", options.filter.size, "Which size");
  return command;
}

}  // namespace warptune
