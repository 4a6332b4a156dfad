#include "tuner/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/error.hpp"
#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/replay/recorded_searches.hpp"

namespace warptune {
namespace {

std::vector<Prior> replay_priors(const Arguments& arguments, const RecordedSpace& target) {
  std::vector<Prior> priors;
  for (const std::string& source : arguments.all("--prior")) {
    std::vector<RecordedSpace> searches;
    for (RunRecord& record : load_searches(source, arguments.database()))
      searches.emplace_back(std::move(record));
    bool of_use = false;
    for (Prior& prior : priors_among(searches, target.run())) {
      of_use = of_use || std::ranges::any_of(prior.results, [&](const auto& result) {
                 return target.space().positions(result.first).has_value();
               });
      priors.push_back(std::move(prior));
    }
    if (!of_use)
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

ExitStatus run_replay(const Arguments& arguments) {
  ReplaySettings settings{.strategy = arguments.text("--strategy", "auto")};
  check_strategy(settings.strategy);
  const auto first_seed = static_cast<std::uint64_t>(arguments.integer("--seed", 0).value_or(0));
  const auto repeats = static_cast<std::size_t>(arguments.integer("--repeats", 1).value_or(1));
  settings.limits.batch = static_cast<std::size_t>(arguments.integer("--batch", 1).value_or(1));
  if (const auto count = arguments.integer("--max-evals", 1))
    settings.limits.max_evals = static_cast<std::size_t>(*count);
  if (const auto budget_s = arguments.seconds("--budget")) settings.limits.budget_s = *budget_s;

  const std::string& source = arguments.positionals.front();
  const RecordedSpace recorded(
      select_search(load_searches(source, arguments.database()),
                    {arguments.text("--gpu"), arguments.text("--kernel"), arguments.text("--size")}, source));
  if (arguments.has("--budget") && !recorded.has_durations()) {
    throw InputError(source +
                     " does not say how long its candidates took to compile and time, so --budget cannot be "
                     "replayed; use --max-evals");
  }
  const std::vector<Prior> priors = replay_priors(arguments, recorded);
  if (!priors.empty() && settings.strategy != "auto") print_message("priors guide only the strategy 'auto'");

  std::vector<std::vector<Result>> traces;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    settings.seed = first_seed + repeat;
    traces.push_back(replay(recorded, settings, priors));
  }
  if (!arguments.json()) {
    print_replays(recorded, settings.strategy, traces);
    return ExitStatus::Done;
  }
  Json json{{"origin", name_of(Origin::Replayed)},
            {"gpu", recorded.run().gpu.name},
            {"kernel", recorded.run().kernel},
            {"size", to_text(recorded.run().problem)},
            {"strategy", settings.strategy},
            {"candidates", recorded.space().size()},
            {"optimum_us", recorded.optimum_us() > 0 ? Json(recorded.optimum_us()) : Json()},
            {"runs", Json::array()}};
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    json["runs"].push_back(replayed_run_json(recorded, first_seed + repeat, traces[repeat]));
  }
  print_json(json);
  return ExitStatus::Done;
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Run a search against recorded results, without a GPU",
          "A recording is a Kernel Tuner cache, a T4 file, a JSON export, or the name of a kernel in the\n"
          "database. The strategy sees only the results that it asks for. Nothing is stored.\n\n"
          "Examples:\n"
          "  warptune replay gemm_RTX_3090.json.gz --max-evals 200 --repeats 20\n"
          "  warptune replay transpose --gpu H100 --size 2048x2048 --prior transpose --max-evals 50",
          {"RECORDING", "A file of results, or a kernel in the database", 1, 1},
          {{"--prior", "RECORDING", "Results from elsewhere to start from", Option::Kind::Repeated},
           {"--strategy", "NAME", joined(strategy_names()) + " (default: auto)"},
           {"--seed", "N", "Seed of the first repeat; the others count on from it (default: 0)"},
           {"--repeats", "N", "Searches to run (default: 1)"},
           {"--max-evals", "N", "Candidates to try in each (default: all)"},
           {"--budget", "TIME", "Stop when the recorded compile and timing durations add up to this"},
           {"--batch", "N", "Candidates to choose before any of their results is seen (default: 1)"},
           {"--kernel", "NAME", "Which kernel, if the recording has several"},
           {"--gpu", "NAME", "Which GPU, by its name or a part of it"},
           {"--size", "SIZE", "Which size"}},
          run_replay};
}

}  // namespace warptune
