#include "tuner/tuning/history.hpp"

#include <algorithm>

#include "db/base/hash.hpp"
#include "tuner/tuning/priors.hpp"
#include "tuner/tuning/retune.hpp"

namespace warptune {

namespace {

/// The results of runs with one driver and compiler.
struct Era {
  Run run;
  History::Known known;
};

bool holds(Status status, const Reuse& reuse, bool same_checks) {
  if (status == Status::TimedOut) return reuse.timeouts;
  if (status == Status::CompileFailed) return reuse.compile_failures;
  return same_checks || (status != Status::WrongOutput && status != Status::Crashed);
}

/// False if its configurations have other parameters than today's, and so can only serve as a prior.
bool add_known(const Store& store, const Run& earlier, const Run& run, const Space& space, const Reuse& reuse,
               History::Known& known) {
  bool same_parameters = true;
  store.for_each_result(earlier.id, [&](const Result& result) {
    const std::optional<Point> point = space.locate(result.config);
    if (!point) {
      const auto has = [&](const Axis& axis) { return result.config.find(axis.name) != nullptr; };
      same_parameters = result.config.size() == space.axes().size() && std::ranges::all_of(space.axes(), has);
      return;
    }
    if (holds(result.status, reuse, earlier.checks == run.checks)) {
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

/// Keeps the eras in the order of their last use.
History::Known& era_of(const Run& run, std::vector<Era>& eras) {
  const auto found = std::ranges::find_if(eras, [&](const Era& era) { return same_toolchain(era.run, run); });
  if (found == eras.end()) return eras.emplace_back(run).known;
  std::rotate(found, found + 1, eras.end());
  return eras.back().known;
}

/// Settles each earlier change of toolchain as it was settled at the time.
void add_outdated(std::vector<Era> eras, const Space& space, History& history) {
  for (Era& era : eras) {
    History then{.known = std::move(era.known), .outdated = std::move(history.outdated)};
    if (!then.outdated.empty()) settle_outdated(then, space);
    history.outdated = std::move(then.known);
    std::ranges::move(then.priors, std::back_inserter(history.priors));
  }
}

/// The standing winner, or the last one with this code if other code has been tuned since.
std::optional<Config> last_winner(const Store& store, const Run& run) {
  if (const auto standing = standing_for(store, run)) return standing->finalists.at(0).config;
  std::optional<Config> winner;
  for (const Run& earlier : store.runs(run.kernel)) {
    if (!same_setting(earlier, run) || earlier.objective != run.objective) continue;
    if (const auto finalists = store.finalists(earlier.id); !finalists.empty()) winner = finalists[0].config;
  }
  return winner;
}

}  // namespace

std::optional<CurrentWinner> standing_for(const Store& store, const Run& run) {
  for (CurrentWinner& standing : store.current_winners(run.kernel)) {
    if (same_setting(standing.run, run) && standing.run.objective == run.objective)
      return std::move(standing);
  }
  return std::nullopt;
}

std::string checks_of(const Spec& spec) {
  std::string text = spec.check_sizes ? "sizes" : "derived";
  for (const Problem& size : spec.check_sizes.value_or(std::vector<Problem>{})) text += '\n' + to_text(size);
  // The constraints decide at which other sizes a finalist is checked.
  for (const Expression& constraint : spec.constraints) text += '\0' + constraint.text();
  if (spec.reference.kind == Reference::Kind::Default) text += '\0' + to_json(default_config(spec));
  return hash_text(text).substr(0, 12);
}

History read_history(std::span<const Store* const> stores, const Run& run, const Spec& spec,
                     const Space& space, const Reuse& reuse) {
  History history;
  for (const auto& [holder, finalists] : stores[0]->current_winners(run.kernel)) {
    if (key_of(holder) != key_of(run) || holder.fingerprint != run.fingerprint) continue;
    for (const Finalist& finalist : finalists) history.proven.insert(finalist.config);
  }
  std::vector<Era> eras;
  PriorSources sources(run);
  for (const Store* store : stores) {
    if (!history.incumbent) history.incumbent = last_winner(*store, run);
    for (const Run& earlier : reuse.any ? store->runs(run.kernel) : std::vector<Run>{}) {
      if (store == stores[0] && same_setting(earlier, run) &&
          (run.caveats.unverified || !earlier.caveats.unverified)) {
        History::Known& known = same_toolchain(earlier, run) ? history.known : era_of(earlier, eras);
        if (add_known(*store, earlier, run, space, reuse, known)) continue;
      }
      sources.add(*store, earlier);
    }
  }
  history.priors = sources.read(spec);
  add_outdated(std::move(eras), space, history);
  return history;
}

}  // namespace warptune
