#include "tuner/history/history.hpp"

#include <algorithm>

#include "db/base/hash.hpp"
#include "tuner/history/priors.hpp"
#include "tuner/history/toolchain_change.hpp"

namespace warptune {

namespace {

/// The results of runs with one driver and compiler.
struct ToolchainResults {
  Run run;
  History::Known known;
};

/// Starts the Run::checks of every run that tells the machine's faults from the candidate's.
constexpr std::string_view checks_prefix = "2:";

bool is_reusable(const Result& result, const Run& earlier, const Run& run, const Reuse& reuse) {
  const Status status = result.status;
  if (status == Status::Ok) return true;
  if (result.inconclusive || !earlier.checks.starts_with(checks_prefix)) return false;
  if (status == Status::TimedOut) return reuse.timeouts;
  if (status == Status::CompileFailed) return reuse.compile_failures;
  if (status == Status::WrongOutput && !reuse.wrong_outputs) return false;
  return earlier.checks == run.checks || status == Status::CannotLaunch;
}

/// Adds an earlier run's results to `known`. Returns false if its configurations have other parameters than
/// the spec has now, in which case it can only be a prior.
bool add_known(const Store& store, const Run& earlier, const Run& run, const Space& space, const Reuse& reuse,
               History::Known& known, std::map<Point, Caveats>& disturbed) {
  const Caveats conditions{.throttled = earlier.caveats.throttled,
                           .contended = earlier.caveats.contended,
                           .launch_blocking = earlier.caveats.launch_blocking,
                           .self_timed = earlier.caveats.self_timed};
  bool same_parameters = true;
  store.for_each_result(earlier.id, [&](const Result& result) {
    const std::optional<Point> point = space.locate(result.config);
    if (!point) {
      const auto has = [&](const Axis& axis) { return result.config.find(axis.name) != nullptr; };
      same_parameters = result.config.size() == space.axes().size() && std::ranges::all_of(space.axes(), has);
      return;
    }
    disturbed.erase(*point);
    if (result.timed() && conditions != Caveats{}) disturbed[*point] = conditions;
    if (is_reusable(result, earlier, run, reuse)) {
      known[*point] = result.timed() ? std::optional(result.timing) : std::nullopt;
    } else {
      known.erase(*point);
    }
  });
  for (const Finalist& finalist : store.finalists(earlier.id)) {
    const std::optional<Point> point = space.locate(finalist.config);
    if (point && finalist.timing.valid()) known[*point] = finalist.timing;
  }
  return same_parameters;
}

/// Returns the results of a run's toolchain, and keeps the toolchains in the order of their last use.
History::Known& results_of_toolchain(const Run& run, std::vector<ToolchainResults>& toolchains) {
  const auto found = std::ranges::find_if(
      toolchains, [&](const ToolchainResults& each) { return same_toolchain(each.run, run); });
  if (found == toolchains.end()) return toolchains.emplace_back(run).known;
  std::rotate(found, found + 1, toolchains.end());
  return toolchains.back().known;
}

/// Resolves each earlier change of toolchain in the way that the run after that change resolved it.
void add_outdated(std::vector<ToolchainResults> toolchains, const Space& space, History& history) {
  for (ToolchainResults& each : toolchains) {
    History at_the_time{.known = std::move(each.known), .outdated = std::move(history.outdated)};
    if (!at_the_time.outdated.empty()) settle_outdated(at_the_time, space);
    history.outdated = std::move(at_the_time.known);
    std::ranges::move(at_the_time.priors, std::back_inserter(history.priors));
  }
}

}  // namespace

std::optional<CurrentWinner> current_winner_for(const Store& store, const Run& run) {
  std::optional<CurrentWinner> current = store.current_winner(key_of(run), run.cache, run.objective);
  return current && same_setting(current->run, run) ? current : std::nullopt;
}

std::optional<Run> portfolio_run_for(const Store& store, const Run& like, const SizeRange& range) {
  std::vector<Run> runs = store.portfolio_runs();
  std::erase_if(runs, [&](const Run& run) {
    return run.kernel != like.kernel || run.fingerprint != like.fingerprint || run.origin != like.origin ||
           run.cache != like.cache || run.portfolio.value().range != range;
  });
  if (runs.empty()) return std::nullopt;
  return std::ranges::max(runs, {}, [&](const Run& run) {
    return std::pair(run.gpu == like.gpu, run.gpu.arch == like.gpu.arch);
  });
}

std::string checks_of(const Spec& spec) {
  std::string text = spec.check_sizes ? "sizes" : "derived";
  for (const Problem& size : spec.check_sizes.value_or(std::vector<Problem>{})) text += '\n' + to_text(size);
  // The constraints decide at which other sizes a finalist is checked.
  for (const Expression& constraint : spec.constraints) text += '\0' + constraint.text();
  if (spec.reference.kind == Reference::Kind::Default) text += '\0' + to_json(default_config(spec));
  // The fingerprint is the same for the default tolerance and for one particular given one.
  for (const Argument& argument : spec.arguments) text += argument.tolerance ? "\ngiven" : "\ndefault";
  return std::string(checks_prefix) + hash_text(text).substr(0, 12);
}

History read_history(std::span<const Store* const> stores, const Run& run, const Spec& spec,
                     const Space& space, const Reuse& reuse) {
  History history;
  for (const auto& [winning_run, finalists] : stores[0]->current_winners(run.kernel)) {
    if (key_of(winning_run) != key_of(run) || winning_run.fingerprint != run.fingerprint ||
        winning_run.compiler != run.compiler)
      continue;
    for (const Finalist& finalist : finalists) history.compiled_finalists.insert(finalist.config);
  }
  std::vector<ToolchainResults> toolchains;
  PriorSources sources(run);
  for (const Store* store : stores) {
    if (const auto winner = history.incumbent ? std::nullopt : store->winner_for(run))
      history.incumbent = winner->finalists.front().config;
    for (const Run& earlier : reuse.any ? store->runs(run.kernel) : std::vector<Run>{}) {
      if (store == stores[0] && same_setting(earlier, run) &&
          (run.caveats.unverified || !earlier.caveats.unverified)) {
        History::Known& known =
            same_toolchain(earlier, run) ? history.known : results_of_toolchain(earlier, toolchains);
        if (add_known(*store, earlier, run, space, reuse, known, history.disturbed)) continue;
      }
      sources.add(*store, earlier);
    }
  }
  history.priors = sources.read(spec);
  add_outdated(std::move(toolchains), space, history);
  return history;
}

}  // namespace warptune
