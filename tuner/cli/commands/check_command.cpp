#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "db/base/letter_case.hpp"
#include "db/base/words.hpp"
#include "db/spec/load/load.hpp"
#include "tuner/backend/candidate_source.hpp"
#include "tuner/backend/compile_check.hpp"
#include "tuner/backend/local/local_backend.hpp"
#include "tuner/cli/commands/commands.hpp"
#include "tuner/cli/failure_summary.hpp"
#include "tuner/cli/interrupt.hpp"
#include "tuner/finals/check_sizes.hpp"
#include "tuner/tuning/search_loop.hpp"

namespace warptune {

namespace {

struct CheckOptions : CommonOptions {
  std::vector<std::string> kernel;
  std::optional<int> arch;
  std::string target;  ///< The architecture with its suffix, or "" if none was given.
  std::optional<std::string> size;
  Bindings pins;
  std::optional<std::int64_t> max_evals;
  std::uint64_t seed = 0;
  int compile_jobs = 0;
  double compile_timeout_s = CompilePool::default_limit_s;
};

/// Without --max-evals, this many candidates are sampled from a space that is too large to list.
constexpr std::int64_t default_sample = 1000;

Gpu target_gpu(std::optional<int> arch) {
  if (arch) return typical_gpu(*arch);
  try {
    return list_devices().at(0).gpu;
  } catch (const Error&) {
    return typical_gpu(90);
  }
}

struct CheckTally {
  std::int64_t compiled = 0;
  std::int64_t spilling = 0;
  int max_registers = 0;
  bool default_failed = false;
  FailureTally failures;
  std::vector<std::string> warnings;
  std::set<std::string> targets;  ///< What the candidates were compiled for, such as "sm_90a".
};

/// Checks the data at each size that `tune` would take, and at the sizes where it would verify finalists.
void check_data(const Task& task, const Gpu& gpu, bool size_given) {
  const Spec& spec = *task.spec;
  for (const Problem& problem : size_given ? std::vector{task.problem} : typical_sizes(spec)) {
    std::vector<Problem> sizes{problem};
    if (spec.check_sizes)
      std::ranges::copy(check_sizes(spec, gpu, problem, default_config(spec)), std::back_inserter(sizes));
    for (const Problem& size : sizes) {
      const auto place = [&] { return fmt::format("{} at {}", spec.name, to_text(size)); };
      with_context(place, [&] { check_task_data({task.spec, size}, gpu); });
    }
  }
}

void print_check(bool json, const Task& task, const Gpu& gpu, const CheckTally& tally) {
  const std::string arch = tally.targets.empty()
                               ? fmt::format("sm_{}", gpu.arch)
                               : joined(std::vector(tally.targets.begin(), tally.targets.end()), " and ");
  if (json) {
    print_json({{"kernel", task.spec->name},
                {"size", to_text(task.problem)},
                {"arch", arch},
                {"compiled", tally.compiled},
                {"failed", tally.failures.total()},
                {"spilling", tally.spilling},
                {"max_registers", tally.max_registers},
                {"failures", json_of(tally.failures)},
                {"warnings", tally.warnings}});
    return;
  }
  print_line(fmt::format("{} for {}: {} compiled, {} failed; up to {} registers, {} with spills",
                         task.spec->name, arch, tally.compiled, tally.failures.total(), tally.max_registers,
                         tally.spilling));
  print_failures(tally.failures);
}

ExitStatus run_check(const CheckOptions& options) {
  catch_interrupts();
  const auto spec = std::make_shared<const Spec>(load_spec(options.kernel[0], print_message));
  require_runnable(*spec);
  note_guesses(*spec, print_message);
  const Task task{spec, options.size ? parse_problem(*options.size, *spec) : typical_sizes(*spec).front()};
  const Gpu gpu = target_gpu(options.arch);
  const Space space(*spec, gpu, task.problem, checked_pins(*spec, options.pins));
  check_data(task, gpu, options.size.has_value());
  SearchLimits limits;

  limits.max_evals = options.max_evals.value_or(space.listed() ? std::ssize(space) : default_sample);
  const auto strategy = make_strategy("random", space, options.seed);
  CompilePool pool(options.compile_jobs, options.compile_timeout_s);
  pool.require_arch(gpu.arch);

  CheckTally tally;
  const Config defaults = default_config(*spec);
  const auto count = [&](std::span<Result> results) {
    for (const Result& result : results) {
      const bool ok = result.status == Status::Ok;
      tally.compiled += ok ? 1 : 0;
      tally.spilling += result.resources.spill_bytes > 0 ? 1 : 0;
      tally.max_registers = std::max(tally.max_registers, result.resources.registers);
      tally.default_failed |= !ok && result.config == defaults;
      tally.failures.add(result);
    }
  };
  const auto warn = [&](const std::string& doubt) {
    if (std::ranges::count(tally.warnings, doubt) == 0)
      print_message("warning: " + tally.warnings.emplace_back(doubt));
  };
  std::vector<Point> first;

  if (const auto point = space.locate(defaults)) first.push_back(*point);
  const CheckSettings settings{options.target, warn,
                               [&](const std::string& target) { tally.targets.insert("sm_" + target); }};
  run_search(space, *strategy, *make_compile_check(task, gpu, pool, settings), limits, {count, interrupted},
             first);

  print_check(options.json, task, gpu, tally);
  if (interrupted()) return ExitStatus::Interrupted;
  if (tally.compiled == 0) throw Error("no candidate compiled");
  if (tally.default_failed) throw Error("the default configuration failed");
  return ExitStatus::Done;
}

}  // namespace

Subcommand check_command() {
  Subcommand command(
      "check", "Compile a kernel's candidates, without a GPU",
      "It also checks the arguments against the kernel's signature, the launches against the limits of\n"
      "the architecture, and the fills and data files against their arrays. The exit status is 1 if the\n"
      "default configuration fails, or all do.\n\n"
      "Example:\n"
      "  warptune check transpose --arch sm_80 --max-evals 20");
  CheckOptions& options = command.bind(run_check);
  command.positionals("KERNEL|SPEC", options.kernel, 1, 1, "A built-in kernel, a spec file or a T1 file");
  const auto read_arch = [&options](std::string_view text) {
    const int arch = parse_arch_option(text);
    const char last = lower_case(std::string(trimmed(text))).back();
    options.target = std::to_string(arch) + std::string(last == 'a' || last == 'f' ? 1 : 0, last);
    return arch;
  };
  command.option("--arch", "sm_NN", options.arch,
                 "Such as sm_80 or sm_90a (default: the first GPU's, else an H100's)", read_arch);
  command.option("--size", "SIZE", options.size, "The problem (default: the spec's first size)");
  command.where_option(options.pins, "Compile only candidates with this parameter value");
  command.option("--max-evals", "N", options.max_evals,
                 "Compile the default and a random sample, N in all (default: every one)",
                 integer_at_least(1));
  command.option("--seed", "N", options.seed, "For the sample (default: 0)", integer_at_least(0));
  bind_compile_options(command, options);
  return command;
}

}  // namespace warptune
