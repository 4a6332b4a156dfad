"""Gives the engine's results the keys and the units of Kernel Tuner's."""

import datetime
import math
import statistics
import time
import types
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warptune._kernel.definition import Json
from warptune.kernel_tuner._cache import Cache, key_of
from warptune.kernel_tuner._space import evaluate
from warptune.kernel_tuner.observers import BenchmarkObserver
from warptune.kernel_tuner.util import (
    CompilationFailedConfig,
    InvalidConfig,
    Params,
    RuntimeFailedConfig,
    get_best_config,
    get_config_string,
)

DURATIONS = ("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time")
_FAILURES = {"compile_failed": CompilationFailedConfig, "invalid": InvalidConfig}
_UNITS = {"time": "ms", "power": "s,mW", "energy": "J"}


def higher_is_better(objective: str, given: bool | None) -> bool:
    if given is not None:
        return given
    if objective in ("time", "energy", "cost", "loss"):
        return False
    if objective == "fitness" or objective.endswith(("/s", "/W", "/J")):
        return True
    raise ValueError(f"say with `objective_higher_is_better` which way {objective} is better")


@dataclass
class Results:
    """Collects results in the cache, and prints them."""

    cache: Cache
    objectives: dict[str, bool] = field(default_factory=lambda: {"time": False})
    """Each objective, and whether higher is better."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    observers: Sequence[BenchmarkObserver] = ()
    quiet: bool = True
    from_outputs: dict[str, Params] = field(default_factory=dict)
    """What observers have made of each candidate's outputs."""
    start_s: float = field(default_factory=time.perf_counter)

    def with_metrics(self, result: Params) -> Params:
        result = dict(result)
        for name, metric in self.metrics.items() if "__error__" not in result else ():
            result[name] = evaluate(metric, result)
        return result

    def add(self, params: Params, measured: Json) -> float | None:
        """Takes in a result of the engine. Returns the cost to minimise, unless that is the time."""
        result = dict(params)
        if measured["status"] == "ok":
            times_ms = [each / 1e3 for each in measured["samples_us"]]
            result |= {"time": statistics.fmean(times_ms), "times": times_ms} | self._observed(
                params, measured
            )
        else:
            failure = _FAILURES.get(measured["status"], RuntimeFailedConfig)
            result["__error__"] = failure(f"{measured['status']}: {measured['message']}")
        result |= dict.fromkeys(DURATIONS, 0.0) | {
            "compile_time": measured["compile_ms"],
            "benchmark_time": measured["measure_ms"],
        }
        result = self.with_metrics(result) | {"timestamp": str(datetime.datetime.now(datetime.timezone.utc))}
        self.cache.add(key_of(params), result)
        if "__error__" in result:
            self.print(f"skipping config {get_config_string(params)} reason: {measured['message']}")
            return None
        self.print(self._line(result))
        objective, is_gain = next(iter(self.objectives.items()))
        if objective not in result:
            raise ValueError(f"the objective {objective} is neither a metric nor given by an observer")
        # This keeps the order of any numbers, and makes them positive.
        return (
            None
            if (objective, is_gain) == ("time", False)
            else math.exp(math.asinh(result[objective]) * (-1 if is_gain else 1))
        )

    def add_oversized(self, configs: list[Params]) -> list[Params]:
        """Takes in configurations whose blocks are too large, and returns their results."""
        failure = {"status": "invalid", "message": "too many threads", "compile_ms": 0.0, "measure_ms": 0.0}
        if new := [each for each in configs if key_of(each) not in self.cache.results]:
            self.cache.write(is_open=True)
            for params in new:
                self.add(params, failure)
            self.cache.write(is_open=False)
        return [self.cache.results[key_of(each)] for each in configs]

    def _observed(self, params: Params, measured: Json) -> Params:
        observed = dict(self.from_outputs.get(key_of(params), {}))
        for observer in self.observers:
            if not hasattr(observer, "process_output"):
                observer.register_device(
                    types.SimpleNamespace(num_regs=measured["registers"], measured=measured)
                )
                observer.register_configuration(params)
                observed |= observer.get_results()
        return observed

    def _line(self, result: Params) -> str:
        return get_config_string(
            result, [*self.cache.header["tune_params_keys"], "time", *self.objectives, *self.metrics], _UNITS
        )

    def print(self, text: str) -> None:
        if not self.quiet:
            print(text)

    def best(self, results: list[Params], winner: Params | None) -> Params | list[Params]:
        """`winner` has won the finals. With several objectives, this returns all the best trade-offs."""
        if len(self.objectives) > 1:
            best: Params | list[Params] = self._undominated(
                [each for each in results if "__error__" not in each]
            )
        else:
            best = get_best_config(results, *next(iter(self.objectives.items())))
            # The finals decide among the fastest, unless the objective prefers a slower or a cached one.
            if (
                winner is not None
                and best is get_best_config(results, "time")
                and best["compile_time"] + best["benchmark_time"] > 0
            ):
                best = winner
        self.print(f"\nBEST PERFORMING CONFIGURATION FOR OBJECTIVE {', '.join(self.objectives)}:")
        for each in best if isinstance(best, list) else [best]:
            self.print(self._line(each))
        return best

    def _undominated(self, results: list[Params]) -> list[Params]:
        def costs(result: Params) -> list[float]:
            return [-result[name] if is_gain else result[name] for name, is_gain in self.objectives.items()]

        front: list[Params] = []
        for result in sorted(results, key=costs):
            if not any(
                all(a <= b for a, b in zip(costs(each), costs(result), strict=True)) for each in front
            ):
                front.append(result)
        return front

    def totals(self, results: list[Params]) -> Json:
        """Candidates are compiled side by side, so their durations add up to more than the run took."""
        sums = {f"total_{name}": sum(each.get(name, 0) for each in results) for name in DURATIONS}
        return sums | {
            "overhead_time": max(1e3 * (time.perf_counter() - self.start_s) - sum(sums.values()), 0.0)
        }
