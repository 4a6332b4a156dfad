"""Runs a script's search, on the GPU or on its cache."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from warptune import _native
from warptune._command import command_output
from warptune._kernel.definition import Json, require_known
from warptune.kernel_tuner._cache import Cache, key_of
from warptune.kernel_tuner._notes import note, refuse
from warptune.kernel_tuner._results import DURATIONS, Results
from warptune.kernel_tuner._session import Session
from warptune.kernel_tuner._space import Space
from warptune.kernel_tuner.util import Params

_OWN_STRATEGIES = {"brute_force": "exhaustive", "random_sample": "random"}
_OTHER_STRATEGIES = [
    "adaptive_tabu_greywolf",
    "basinhopping",
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "firefly_algorithm",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "hybrid_vndx",
    "minimize",
    "mls",
    "nsga2",
    "nsga3",
    "ordered_greedy_mls",
    "pso",
    "pyatf_strategies",
    "simulated_annealing",
    "skopt",
]
_USUAL_EVALUATIONS = 100


@dataclass(frozen=True)
class Search:
    strategy: str
    max_evals: int | None
    budget_s: float | None
    seed: int


@dataclass
class Outcome:
    tried: list[Params]
    winner: Params | None = None
    """The winner of the finals."""
    gpu: Json | None = None
    """The card, if the search has found a winner on it."""


def choose_search(
    strategy: Any, options: Mapping[str, Any] | None, seed: int | None, count: Callable[[], int]
) -> Search:
    """`count` returns the number of legal configurations."""
    if not isinstance(strategy, str | None):
        refuse("a strategy object", "name one of Kernel Tuner's strategies")
    strategy, options = strategy or "brute_force", dict(options or {})
    try:
        require_known("strategy", [strategy], [*_OWN_STRATEGIES, *_OTHER_STRATEGIES])
    except TypeError as error:
        raise ValueError(error) from None
    max_evals, budget_s = options.pop("max_fevals", None), options.pop("time_limit", None)
    if strategy == "random_sample" and (max_evals is None or "fraction" in options):
        share = -int(-options.pop("fraction", 0.1) * count() // 1)
        max_evals = min(share, max_evals or share)
    if strategy in _OTHER_STRATEGIES:
        max_evals = max_evals or (None if budget_s else _USUAL_EVALUATIONS)
        limit = f"{max_evals} evaluations" if max_evals else f"{budget_s} s"
        note(f"the strategy {strategy} is replaced with warptune's own search, for at most {limit}")
    if options:
        note(f"these strategy options have no effect: {', '.join(options)}")
    return Search(_OWN_STRATEGIES.get(strategy, "auto"), max_evals and int(max_evals), budget_s, seed or 0)


def run_command(*words: str) -> Json:
    """Runs the `warptune` command, and returns its JSON."""
    parsed: Json = json.loads(command_output([*words, "--json"], RuntimeError))
    return parsed


def cached_results(cache: Cache, space: Space) -> dict[str, Params]:
    """Returns the cache's results that are legal now, with the script's own values of the parameters."""
    by_text = {name: {str(each): each for each in values} for name, values in space.values.items()}
    found = {}
    for key, result in cache.results.items():
        texts = {name: str(result.get(name)) for name in by_text}
        if all(texts[name] in by_text[name] for name in by_text):
            params = {name: by_text[name][text] for name, text in texts.items()}
            if space.allows(params):
                found[key] = result | params
    return found


def simulate(search: Search, results: Results, space: Space) -> list[Params]:
    """Returns what the search would have tried, from the cache alone."""
    cache = results.cache
    if cache.path is None or not cache.path.exists():
        raise ValueError(
            f"`simulation_mode` needs a cache file that exists, and there is no {cache.path or 'cache'}"
        )
    legal = {key: results.with_metrics(each) for key, each in cached_results(cache, space).items()}
    if not legal or (search.strategy == "exhaustive" and not search.budget_s):
        return list(legal.values())[: search.max_evals]
    # The command minimises time, so the objective's rank stands in for that.
    objective, is_gain = next(iter(results.objectives.items()))
    passed = sorted(
        (key for key in legal if "__error__" not in legal[key]),
        key=lambda key: legal[key][objective],
        reverse=is_gain,
    )
    ranks = (
        {}
        if (objective, is_gain) == ("time", False)
        else {key: {"time": 1.0 + rank, "times": []} for rank, key in enumerate(passed)}
    )
    narrowed = Cache(None, cache.header | {"objective": "time"})
    narrowed.results = {key: result | ranks.get(key, {}) for key, result in legal.items()}
    limits = [
        f"--max-evals={search.max_evals or len(legal)}",
        *([f"--budget={search.budget_s}s"] if search.budget_s else []),
    ]
    with tempfile.TemporaryDirectory() as folder:
        narrowed.write(is_open=False, to=Path(folder, "cache.json"))
        (run,) = run_command(
            "replay",
            f"{folder}/cache.json",
            f"--strategy={search.strategy}",
            f"--seed={search.seed}",
            *limits,
        )["runs"]
    by_values = {tuple(result[name] for name in space.values): result for result in legal.values()}
    return [by_values[tuple(space.params_of(step["config"]).values())] for step in run["trace"]]


def measure(
    search: Search, results: Results, session: Session, reference: Params | None = None, **settings: Any
) -> Outcome:
    """Measures what the cache lacks. The outcome has the cache's results too.

    `reference` is a configuration that gives the right outputs, so it must run even if the cache has it.
    """
    cache, space = results.cache, session.space
    known = cached_results(cache, space)
    earlier = [results.with_metrics(each | dict.fromkeys(DURATIONS, 0.0)) for each in known.values()]
    evals_left = search.max_evals - len(known) if search.max_evals else None
    if (evals_left is not None and evals_left <= 0) or (
        known and all(key_of(each) in known for each in space)
    ):
        return Outcome(earlier)
    keys_before = set(cache.results)

    def unless_known(params: Params) -> Any:
        return None if key_of(params) in keys_before and params != reference else session.computed(params)

    def on_new_result(params: Params, measured: Json) -> float | None:
        is_new = key_of(params) not in keys_before
        return session.on_result(params, measured) if session.on_result and is_new else None

    if evals_left and reference and key_of(reference) in keys_before:
        evals_left += 1

    outcome = Outcome(earlier)
    cache.write(is_open=True)
    try:
        tuned = replace(session, computed=unless_known, on_result=on_new_result).tune(
            strategy=search.strategy,
            max_evals=evals_left or 0,
            budget_s=search.budget_s or 0,
            seed=search.seed,
            rule_accepts_all=not keys_before and not space.has_python_tests,
            **settings,
        )
        outcome.winner = cache.results.get(key_of(space.params_of(tuned["config"])))
        outcome.gpu = tuned["device"]
        if caveats := [each for each in tuned["caveats"] if each != "unverified"]:
            note(f"these times have caveats: {', '.join(caveats)}")
    except _native.Error as error:
        if "no candidate passed" not in str(error) or all("__error__" in each for each in earlier):
            raise
    finally:
        cache.write(is_open=False)
    outcome.tried += [each for key, each in cache.results.items() if key not in keys_before]
    return outcome
