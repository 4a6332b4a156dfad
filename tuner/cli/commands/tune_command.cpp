#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/interrupt.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/tune_summary.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/tune.hpp"

namespace warptune {

namespace {

struct TuneCommandOptions : CommonOptions {
  TuneOptions tune;
};

decltype(TuneOptions::device) parse_device(std::string_view text) {
  if (text == "all") return AllDevices{};
  const std::int64_t ordinal = integer_at_least(0)(text);
  if (!std::in_range<int>(ordinal)) throw InputError(fmt::format("there is no device {}", ordinal));
  return static_cast<int>(ordinal);
}

std::vector<std::string> messages_of(std::span<const std::exception_ptr> errors) {
  std::vector<std::string> messages;
  for (const std::exception_ptr& error : errors) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& caught) {
      if (std::ranges::count(messages, caught.what()) == 0) messages.emplace_back(caught.what());
    }
  }
  return messages;
}

/// Reports every error. The last is thrown, and decides the exit status.
[[noreturn]] void fail_with(std::span<const std::exception_ptr> errors) {
  const std::string last = messages_of(errors.last(1)).front();
  for (const std::string& message : messages_of(errors)) {
    if (message != last) print_message("warptune: " + message);
  }
  std::rethrow_exception(errors.back());
}

ExitStatus run_tune(const TuneCommandOptions& given) {
  TuneOptions options = given.tune;
  options.database = given.database;
  const double start_s = steady_s();
  catch_interrupts();
  std::optional<TuneResult> result;
  try {
    ProgressDisplay display;
    result = tune(options, {[&](const Progress& progress) { display.show(progress, progress.several_gpus); },
                            [&](const std::string& text) { display.note(text); }, interrupted});
  } catch (const Interrupted&) {
    return ExitStatus::Interrupted;
  }
  if (!result) return ExitStatus::Done;
  const auto& [outcomes, errors, rank_interrupted] = *result;
  const DatabasePaths paths = database_paths(options.database);
  const bool stopped = rank_interrupted || interrupted();
  if (!errors.empty() && outcomes.empty() && !stopped) fail_with(errors);

  std::vector<CurrentWinner> current_winners;
  for (const Store& store : open_for_reading(paths)) {
    std::ranges::move(store.current_winners(), std::back_inserter(current_winners));
  }
  if (given.json) {
    print_tune_json(outcomes, current_winners, steady_s() - start_s, stopped, messages_of(errors));
  } else {
    print_tune_table(outcomes, current_winners);
  }
  if (stopped) {
    for (const std::string& message : messages_of(errors)) print_message("warptune: " + message);
    print_message(fmt::format(
        "warptune: {}interrupted; what was measured is saved, and the same command{} goes on from there",
        interrupted() ? "" : "another rank was ", options.fresh ? " without --fresh" : ""));
    return ExitStatus::Interrupted;
  }
  if (!errors.empty()) fail_with(errors);
  const auto lost = std::find_if(outcomes.begin(), outcomes.end(),
                                 [](const TaskOutcome& one) { return winner_of(one) == nullptr; });
  if (lost != outcomes.end()) throw Error(title_of(lost->run) + ": no candidate passed");
  return ExitStatus::Done;
}

}  // namespace

Subcommand tune_command() {
  Subcommand command(
      "tune", "Find the fastest correct configuration of kernels on this GPU",
      "Without a kernel, every built-in one is tuned, and what is already tuned is left alone.\n"
      "Results are saved as they come, so a command that was stopped goes on where it was.\n\n"
      "Examples:\n"
      "  warptune tune\n"
      "  warptune tune transpose --size 8192x8192,type=f16 --budget 20s\n"
      "  warptune tune my_kernel.json --size rows=1..16384,hidden=4096\n"
      "  warptune tune my_kernel.json --where TILE=32 --strategy exhaustive");
  TuneOptions& options = command.bind(run_tune).tune;
  command.positionals("KERNEL|SPEC", options.kernels, 0, Subcommand::unlimited,
                      "A built-in kernel, a spec file or a T1 file");
  command.repeated_option(
      "--size", "SIZE", options.sizes,
      "4096x4096, rows=4096,type=f32, or a range: rows=1..16384 (default: the spec's sizes)");
  command.option("--workload", "FILE", options.recorded_calls,
                 "Tune the sizes that WARPTUNE_RECORD wrote to this file");
  command.option("--mean-loss", "SHARE", options.goal.mean_loss,
                 "What a range's configurations may lose in the mean (default: 2%)", parse_fraction);
  command.option("--worst-loss", "SHARE", options.goal.worst_loss,
                 "What they may lose at worst (default: 10%)", parse_fraction);
  command.option("--configs", "N", options.goal.configs,
                 "Keep a range's best N configurations, whatever they lose", integer_at_least(1));
  command.where_option(options.pins, "Try only candidates with this parameter value");
  command.option("--budget", "TIME", options.budget_s,
                 "For the whole command (default: 60s, or none with --max-evals or exhaustive)",
                 parse_duration_s);
  command.option("--max-evals", "N", options.max_evals, "New candidates to try for each size",
                 integer_at_least(1));
  command.option("--strategy", "NAME", options.strategy, joined(strategy_names()) + " (default: auto)");
  command.option("--seed", "N", options.settings.seed, "For the search and the inputs (default: 0)",
                 integer_at_least(0));
  command.option("--device", "N|all", options.device,
                 "The GPU, as 'warptune devices' numbers them (default: 0)", parse_device);
  command.option("--cache", "cold|warm", options.settings.cache,
                 "The state of L2 when a job starts (default: cold)", parse_name<CacheMode>);
  command.option("--objective", "time|energy", options.settings.objective,
                 "What the winner has least of (default: time)", parse_name<Objective>);
  command.option("--timeout", "TIME", options.settings.timeout_s,
                 "The longest run of one job (default: follows from the reference's)", parse_duration_s);
  bind_compile_options(command, options);
  command.flag("--fresh", options.fresh,
               "Measure again what is already stored, and use no earlier result as a guide");
  command.flag("--counters", options.counters,
               "Afterwards, read the hardware counters that 'warptune explain' uses");
  command.flag("--no-verify", options.settings.compare,
               "Do not compare outputs; the results are marked unverified", false);
  return command;
}

}  // namespace warptune
