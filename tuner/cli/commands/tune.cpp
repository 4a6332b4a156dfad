#include <fmt/core.h>

#include <algorithm>

#include "db/base/words.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/compile_options.hpp"
#include "tuner/cli/interrupt.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/tune_summary.hpp"
#include "tuner/process/clock.hpp"
#include "tuner/tuning/tune.hpp"

namespace warptune {

namespace {

template <class Enum>
Enum chosen(const Arguments& arguments, std::string_view option, Enum fallback) {
  try {
    return parse_name<Enum>(arguments.text(option, name_of(fallback)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", option, error.what()));
  }
}

TuneOptions options_of(const Arguments& arguments) {
  TuneOptions options{arguments.positionals, arguments.all("--size"), arguments.bindings("--where"),
                      arguments.seconds("--budget"), arguments.integer("--max-evals", 1)};
  if (arguments.has("--strategy")) options.strategy = arguments.text("--strategy");
  options.settings = {chosen(arguments, "--cache", CacheMode::Cold),
                      chosen(arguments, "--objective", Objective::Time),
                      static_cast<std::uint64_t>(arguments.integer("--seed", 0).value_or(0)),
                      !arguments.has("--no-verify"), arguments.seconds("--timeout")};
  if (arguments.text("--device") == "all") {
    options.device = AllDevices{};
  } else if (const auto ordinal = arguments.integer("--device", 0)) {
    if (!std::in_range<int>(*ordinal)) throw InputError(fmt::format("there is no device {}", *ordinal));
    options.device = static_cast<int>(*ordinal);
  }
  if (arguments.has("--jobs")) options.compile_jobs = compile_jobs(arguments);
  options.compile_timeout_s = arguments.seconds("--compile-timeout");
  options.fresh = arguments.has("--fresh");
  options.database = arguments.database();
  return options;
}

ExitStatus run_tune(const Arguments& arguments) {
  const double start_s = steady_s();
  catch_interrupts();
  std::optional<TuneResult> result;
  try {
    ProgressDisplay display;
    result = tune(options_of(arguments),
                  {[&](const Progress& progress) { display.show(progress, progress.several_gpus); },
                   [&](const std::string& text) { display.note(text); }, interrupted});
  } catch (const Interrupted&) {
    return ExitStatus::Interrupted;
  }
  if (!result) return ExitStatus::Done;
  const TuneResult& outcome = *result;
  const std::vector<TaskOutcome>& outcomes = outcome.outcomes;
  const DatabasePaths paths = database_paths(arguments.database());
  const bool stopped = outcome.interrupted || interrupted();
  if (outcome.failure && outcomes.empty() && !stopped) std::rethrow_exception(outcome.failure);

  std::vector<CurrentWinner> current_winners;
  for (const Store& store : open_for_reading(paths)) {
    for (CurrentWinner& standing : store.current_winners()) current_winners.push_back(std::move(standing));
  }
  if (arguments.json()) {
    print_tune_json(outcomes, current_winners, steady_s() - start_s, stopped);
  } else {
    print_tune_table(outcomes, current_winners);
  }
  if (stopped) {
    print_message(fmt::format(
        "warptune: {}interrupted; what was measured is saved, and the same command{} goes on from there",
        interrupted() ? "" : "another rank was ", arguments.has("--fresh") ? " without --fresh" : ""));
    return ExitStatus::Interrupted;
  }
  if (outcome.failure) std::rethrow_exception(outcome.failure);
  const auto lost = std::find_if(outcomes.begin(), outcomes.end(),
                                 [](const TaskOutcome& one) { return winner_of(one) == nullptr; });
  if (lost != outcomes.end()) throw Error(title_of(lost->run) + ": no candidate passed");
  return ExitStatus::Done;
}

}  // namespace

Command tune_command() {
  using enum Option::Kind;
  return {
      "tune",
      "Find the fastest correct configuration of kernels on this GPU",
      "Without a kernel, every built-in one is tuned, and what is already tuned is left alone.\n"
      "Results are saved as they come, so a command that was stopped goes on where it was.\n\n"
      "Examples:\n"
      "  warptune tune\n"
      "  warptune tune transpose --size 8192x8192,type=f16 --budget 20s\n"
      "  warptune tune my_kernel.json --where TILE=32 --strategy exhaustive",
      {"KERNEL|SPEC", "A built-in kernel, a spec file or a T1 file", 0, -1},
      {{"--size", "SIZE", "4096x4096, or rows=4096,cols=4096,type=f32 (default: the spec's sizes)", Repeated},
       {"--where", "P=V", "Try only candidates with this parameter value", Repeated},
       {"--budget", "TIME", "For the whole command (default: 60s, or none with --max-evals or exhaustive)"},
       {"--max-evals", "N", "New candidates to try for each size"},
       {"--strategy", "NAME", joined(strategy_names()) + " (default: auto)"},
       {"--seed", "N", "For the search and the inputs (default: 0)"},
       {"--device", "N|all", "The GPU, as 'warptune devices' numbers them (default: 0)"},
       {"--cache", "cold|warm", "The state of L2 when a job starts (default: cold)"},
       {"--objective", "time|energy", "What the winner has least of (default: time)"},
       {"--timeout", "TIME", "The longest run of one job (default: follows from the reference's)"},
       jobs_option(),
       compile_timeout_option(),
       {"--fresh", "", "Measure again what is already stored, and use no earlier result as a guide", Flag},
       {"--no-verify", "", "Do not compare outputs; the results are marked unverified", Flag}},
      run_tune};
}

}  // namespace warptune
