#include "tuner/cli/tune_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "db/base/units.hpp"
#include "db/base/words.hpp"
#include "db/model/ceiling.hpp"
#include "db/model/timing_thresholds.hpp"
#include "db/spec/job.hpp"
#include "db/store/portfolio_json.hpp"
#include "tuner/cli/failure_summary.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/tuning/recorded_calls.hpp"

namespace warptune {

namespace {

/// The figures that the summary derives from a winner's time. An unknown figure is zero.
struct WinnerFigures {
  double gbps = 0;
  double ceiling_gbps = 0;
  double share = 0;
  double gain = 0;  ///< The default's time or energy divided by the winner's.
  std::ptrdiff_t ties = 0;
};

WinnerFigures figures_of(const TaskOutcome& outcome, const Finalist& winner,
                         std::span<const CurrentWinner> current_winners) {
  const Run& run = outcome.run;
  WinnerFigures figures{gbps(run.bytes, winner.timing.median_us), ceiling_gbps(run, current_winners)};
  if (const auto ceiling = binding_ceiling(run, figures.ceiling_gbps, winner.timing.median_us))
    figures.share = ceiling->time_us / winner.timing.median_us;
  const auto cost = [&](const Finalist& one) {
    return run.objective == Objective::Energy ? one.energy_j : one.timing.median_us;
  };
  for (const Finalist& other : outcome.finalists) {
    if (other.is_default) figures.gain = cost(other) / cost(winner);
    const bool level =
        &winner == outcome.finalists.data()
            ? other.tie
            : compare(winner.timing, other.timing, timing_thresholds.tie_margin) == Verdict::Unclear;
    if (&other != &winner && level) ++figures.ties;
  }
  return figures;
}

std::string remarks_on(const TaskOutcome& outcome) {
  std::vector<std::string> remarks = names_of(outcome.run.caveats);
  if (outcome.run.origin != Origin::Measured) remarks.emplace_back(name_of(outcome.run.origin));
  if (outcome.already_tuned) remarks.emplace_back("already tuned");
  if (outcome.end == SearchEnd::Interrupted) remarks.emplace_back("interrupted");
  if (outcome.end == SearchEnd::Converged)
    remarks.emplace_back("stopped, as more search was unlikely to gain 0.5%");
  return joined(remarks);
}

std::vector<std::string> row_for(const TaskOutcome& outcome, std::span<const CurrentWinner> current_winners) {
  const auto known = [](double figure, const char* format) {
    return figure > 0 ? fmt::format(fmt::runtime(format), figure) : "-";
  };
  std::vector<std::string> row{outcome.run.kernel, to_text(outcome.run.problem)};
  if (const Finalist* winner = winner_of(outcome)) {
    const Timing& timing = winner->timing;
    const WinnerFigures figures = figures_of(outcome, *winner, current_winners);
    row.insert(row.end(), {format_time(timing.median_us),
                           fmt::format("{:.1f}%", 50 * (timing.high_us - timing.low_us) / timing.median_us),
                           known(figures.gbps, "{:.0f}"), known(100 * figures.share, "{:.0f}%"),
                           known(figures.gain, "{:.2f}x"), std::to_string(figures.ties)});
  }
  row.resize(8, "-");
  const std::string tried = fmt::format("{}/{:.0f}", outcome.evaluated + outcome.reused, outcome.valid);
  row.insert(row.end(),
             {outcome.already_tuned ? "-" : tried,
              std::to_string(outcome.failures.total() + outcome.failed_earlier), remarks_on(outcome)});
  return row;
}

std::vector<std::string> size_texts(const std::vector<Problem>& sizes) {
  std::vector<std::string> texts;
  texts.reserve(sizes.size());
  for (const Problem& size : sizes) texts.push_back(to_text(size));
  return texts;
}

void print_checks(const Run& run, const Finalist& winner) {
  std::vector<std::string> facts;
  if (winner.kernel_time_us) facts.push_back("own time " + format_time(*winner.kernel_time_us));
  if (winner.max_error) facts.push_back(fmt::format("largest error {:.2g}", *winner.max_error));
  if (winner.checked_sizes && !run.problem.dimensions.empty()) {
    facts.push_back(winner.checked_sizes->empty()
                        ? "checked at no other size"
                        : "also checked at " + joined(size_texts(*winner.checked_sizes), " and "));
  }
  if (!facts.empty()) print_line("  " + joined(facts, "; "));
}

void print_baselines(const Run& run, const Finalist& winner) {
  const auto rate = [&](double time_us) {
    return run.flops ? fmt::format(", {:.4g} TFLOP/s", tflops(*run.flops, time_us)) : "";
  };
  if (run.flops) print_line("  " + format_time(winner.timing.median_us) + rate(winner.timing.median_us));
  for (const BaselineTime& baseline : run.baselines) {
    print_line(fmt::format("  {:.3f}x as fast as the baseline {} ({}{}), beside which it took {}",
                           baseline.speedup(), baseline.name, format_time(baseline.time_us),
                           rate(baseline.time_us), format_time(baseline.winner_us)));
  }
}

/// Prints the rule that an outcome's run holds, with the failures at all sizes of its range.
void print_portfolio(const TaskOutcome& outcome, std::span<const TaskOutcome> all) {
  if (!outcome.run.portfolio) return;
  const Portfolio& portfolio = *outcome.run.portfolio;
  const std::size_t count = portfolio.configs().size();
  print_line(fmt::format("\n{} {}: {} configuration{}", outcome.run.kernel, to_text(portfolio.range), count,
                         count == 1 ? "" : "s"));
  for (const std::string& line : rule_lines(portfolio)) print_line("  " + line);
  print_line("  " + losses_text(portfolio));
  FailureTally failures;
  for (const TaskOutcome& each : all) {
    if (each.from_range && each.run.kernel == outcome.run.kernel &&
        portfolio.range.contains(each.run.problem))
      failures.merge(each.failures);
  }
  print_failures(failures);
}

void print_call_times(const CallTimes& times) {
  if (times.calls == 0) return;
  print_line(fmt::format(
      "\nThe {:.0f} recorded calls at these sizes took {} before, and now take {}: {:.2f}x as fast.",
      times.calls, format_time(times.before_us), format_time(times.after_us),
      times.before_us / times.after_us));
}

Json call_times_json(const CallTimes& times) {
  if (times.calls == 0) return nullptr;
  return {{"calls", count_json(times.calls)},
          {"before_us", times.before_us},
          {"after_us", times.after_us},
          {"gain", times.before_us / times.after_us}};
}

void print_details(const TaskOutcome& outcome) {
  const Finalist* winner = winner_of(outcome);
  if (outcome.from_range && winner != nullptr) return;
  const auto text_of = [&](const Config& config) {
    return config_text(*outcome.spec,
                       make_scope(*outcome.spec, outcome.run.gpu, outcome.run.problem, config));
  };
  print_line(fmt::format("{}: {}", title_of(outcome.run),
                         winner != nullptr ? text_of(winner->config) : "no winner"));
  if (winner != nullptr) print_checks(outcome.run, *winner);
  if (winner != nullptr && winner == outcome.finalists.data()) print_baselines(outcome.run, *winner);
  if (winner != nullptr && winner != outcome.finalists.data()) {
    print_line(fmt::format("  without --where, the winner is {} ({})", text_of(outcome.finalists[0].config),
                           format_time(outcome.finalists[0].timing.median_us)));
  }
  for (const Finalist& finalist : outcome.finalists) {
    if (finalist.energy_j == 0) continue;
    print_line(fmt::format("  {:.4g} mJ in {}: {}", finalist.energy_j * 1e3,
                           format_time(finalist.timing.median_us), text_of(finalist.config)));
  }
  print_failures(outcome.failures);
  if (outcome.failed_earlier > 0)
    print_line(fmt::format("  {} failed in earlier runs; --fresh tries them again", outcome.failed_earlier));
}

Json number_or_null(double figure) { return figure > 0 ? Json(figure) : Json(); }

Json finalist_json(const Finalist& finalist) {
  return {{"config", json_of(finalist.config)},
          {"time_us", finalist.timing.median_us},
          {"low_us", finalist.timing.low_us},
          {"high_us", finalist.timing.high_us},
          {"samples", finalist.timing.samples},
          {"energy_j", number_or_null(finalist.energy_j)},
          {"tie", finalist.tie},
          {"default", finalist.is_default},
          {"kernel_time_us", number_or_null(finalist.kernel_time_us.value_or(0))},
          {"max_error", finalist.max_error ? Json(*finalist.max_error) : Json()},
          {"checked_sizes", finalist.checked_sizes ? Json(size_texts(*finalist.checked_sizes)) : Json()}};
}

Json outcome_json(const TaskOutcome& outcome, std::span<const CurrentWinner> current_winners) {
  constexpr std::array ends{"exhausted", "budget", "max_evals", "interrupted", "converged"};
  const Run& run = outcome.run;
  const Finalist* winner = winner_of(outcome);
  const WinnerFigures figures =
      winner != nullptr ? figures_of(outcome, *winner, current_winners) : WinnerFigures{};
  Json finalists = Json::array();
  for (const Finalist& finalist : outcome.finalists) finalists.push_back(finalist_json(finalist));
  const auto rate = [&](double time_us) { return run.flops ? Json(tflops(*run.flops, time_us)) : Json(); };
  Json baselines = Json::array();
  for (const BaselineTime& each : run.baselines)
    baselines.push_back({{"name", each.name},
                         {"time_us", each.time_us},
                         {"tflops", rate(each.time_us)},
                         {"speedup", each.speedup()}});
  return {{"gpu", run.gpu.name},
          {"kernel", run.kernel},
          {"size", to_text(run.problem)},
          {"run", run.id},
          {"origin", name_of(run.origin)},
          {"end", outcome.already_tuned ? "already_tuned" : ends.at(static_cast<std::size_t>(outcome.end))},
          {"winner", winner != nullptr ? finalist_json(*winner) : Json()},
          {"gbps", number_or_null(figures.gbps)},
          {"ceiling_gbps", number_or_null(figures.ceiling_gbps)},
          {"copy_gbps", number_or_null(run.copy_gbps)},
          {"gain", number_or_null(figures.gain)},
          {"ties", figures.ties},
          {"caveats", names_of(run.caveats)},
          {"valid",
           outcome.valid < 0x1p62 ? Json(static_cast<std::int64_t>(outcome.valid)) : Json(outcome.valid)},
          {"evaluated", outcome.evaluated},
          {"reused", outcome.reused},
          {"failed", outcome.failures.total()},
          {"failed_earlier", outcome.failed_earlier},
          {"failures", json_of(outcome.failures)},
          {"finalists", finalists},
          {"elapsed_s", run.elapsed_s},
          {"cache", name_of(run.cache)},
          {"objective", name_of(run.objective)},
          {"tflops", winner != nullptr ? rate(winner->timing.median_us) : Json()},
          {"baselines", baselines},
          {"portfolio", run.portfolio ? Json::parse(portfolio_json(*run.portfolio).text()) : Json()},
          {"workload", call_times_json(call_times({&outcome, 1}))}};
}

}  // namespace

void print_tune_table(std::span<const TaskOutcome> outcomes, std::span<const CurrentWinner> current_winners) {
  for (auto first = outcomes.begin(); first != outcomes.end();) {
    const auto end = std::find_if(first, outcomes.end(),
                                  [&](const TaskOutcome& one) { return one.run.gpu != first->run.gpu; });
    const Run& run = first->run;
    print_line(run.gpu.name + (run.copy_gbps > 0
                                   ? fmt::format(", whose driver copies {:.0f} GB/s\n", run.copy_gbps)
                                   : "\n"));
    std::for_each(first, end, print_details);
    Table table({"kernel", "size", ">time", ">±", ">GB/s", ">of ceiling", ">over default", ">ties", ">tried",
                 ">failed", ""});
    const std::span on_this_gpu(std::exchange(first, end), end);
    // Beside other sizes and ranges, a range is shown only by its rule.
    const bool is_one_range =
        std::ranges::all_of(on_this_gpu, &TaskOutcome::from_range) &&
        std::ranges::count_if(on_this_gpu, [](auto& each) { return each.run.portfolio.has_value(); }) <= 1;
    for (const TaskOutcome& outcome : on_this_gpu) {
      if (is_one_range || !outcome.from_range) table.add(row_for(outcome, current_winners));
    }
    print_line("");
    table.print();
    for (const TaskOutcome& outcome : on_this_gpu) print_portfolio(outcome, on_this_gpu);
    print_call_times(call_times(on_this_gpu));
    if (first != outcomes.end()) print_line("");
  }
}

void print_tune_json(std::span<const TaskOutcome> outcomes, std::span<const CurrentWinner> current_winners,
                     double elapsed_s, bool interrupted, const std::vector<std::string>& errors) {
  Json results = Json::array();
  for (const TaskOutcome& outcome : outcomes) results.push_back(outcome_json(outcome, current_winners));
  print_json({{"results", results},
              {"interrupted", interrupted},
              {"elapsed_s", elapsed_s},
              {"errors", errors},
              {"workload", call_times_json(call_times(outcomes))}});
}

}  // namespace warptune
