"""tune_kernel and run_kernel, with the arguments that Kernel Tuner gives them."""

import dataclasses
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from warptune._kernel.definition import Json, listed
from warptune.kernel_tuner._cache import read_cache
from warptune.kernel_tuner._judge import RELATIVE_TOLERANCE, host_answer, make_judge
from warptune.kernel_tuner._notes import note, refuse
from warptune.kernel_tuner._problem import KernelKeywords, Problem
from warptune.kernel_tuner._results import DURATIONS, Results, higher_is_better
from warptune.kernel_tuner._run import compiler_versions, device_finder, open_cache, ordinal, run_search
from warptune.kernel_tuner._search import Outcome, choose_search, measure
from warptune.kernel_tuner._session import Session
from warptune.kernel_tuner._space import Space
from warptune.kernel_tuner.accuracy import Tunable
from warptune.kernel_tuner.observers import OutputObserver, require_supported
from warptune.kernel_tuner.util import Params


class _NeedsNvcc(Exception):
    """Ends a search whose source NVRTC cannot compile."""


def _kernel_keywords(given: Mapping[str, Any]) -> KernelKeywords:
    return KernelKeywords(**{each.name: given[each.name] for each in dataclasses.fields(KernelKeywords)})


def _checked_space(tune_params: Mapping[str, Any], restrictions: Any) -> Space:
    for name in tune_params:
        if name.startswith(("nvml_", "tegra_")):
            refuse(f"the parameter {name}", "it never changes a GPU's clocks or its power limit")
        if name in ("time", "grid_size_x", "grid_size_y", "grid_size_z"):
            raise ValueError(f"a parameter cannot be called {name}")
    return Space(tune_params, restrictions)


def _objectives(objective: Any, is_gain: Any, objectives: Mapping[str, bool] | None) -> dict[str, bool]:
    names = listed(objective or "time")
    directions = listed(is_gain) or [None] * len(names)
    return dict(
        objectives
        or {name: higher_is_better(name, each) for name, each in zip(names, directions, strict=True)}
    )


def _tuning_session(
    problem: Problem, space: Space, results: Results, answer: Any, atol: float, verify: Any
) -> Session:
    def on_result(params: Params, measured: Json) -> float | None:
        if measured["status"] == "compile_failed" and problem.switch_to_nvcc(measured["message"]):
            raise _NeedsNvcc
        return results.add(params, measured)

    arguments = problem.arguments
    session = Session(
        problem.spec,
        space,
        problem.computed,
        text=problem.text,
        arguments=arguments.c_arguments(),
        on_result=on_result,
    )
    observes_outputs = any(isinstance(each, OutputObserver) for each in results.observers)
    varies = arguments.has_tunables or any(isinstance(each, Tunable) for each in (answer, *listed(answer)))
    if verify or observes_outputs or (varies and answer is not None):
        session.on_outputs = make_judge(arguments, answer, atol, verify, results)
        session.outputs_are_judged = bool(verify) or not observes_outputs
    elif any(each is not None for each in answer or ()):
        session.expected = arguments.c_expected(host_answer(answer, {}, len(arguments.values)) or [])
        problem.spec["tolerance"] = {"absolute": float(atol), "relative": RELATIVE_TOLERANCE}
    return session


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Any = None,
    atol: float = 1e-6,
    verify: Callable[..., object] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | str = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: Any = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: Any = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: bool | None = None,
    parallel: Any = None,
    observers: Sequence[Any] | None = None,
    objective: Any = None,
    objective_higher_is_better: Any = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
) -> tuple[list[Params], Json]:
    """Tunes a kernel, and returns a result for each candidate and a description of the run."""
    keywords = _kernel_keywords(locals())
    if iterations < 1:
        raise ValueError("`iterations` must be at least 1")
    observers = [] if simulation_mode else list(observers or [])
    require_supported(observers)
    space = (
        _checked_space(tune_params, restrictions) if not simulation_mode else Space(tune_params, restrictions)
    )
    keywords.limit_blocks(space)
    if parallel:
        note("`parallel` is replaced with compiling on all processors, for one GPU")
    if log:
        note("`log` writes no file; every result is in warptune's database")
    search = choose_search(strategy, strategy_options, seed, lambda: sum(1 for _ in space))
    goals = _objectives(objective, objective_higher_is_better, objectives)
    find_device = None if simulation_mode else device_finder(device)
    results = Results(
        open_cache(cache, kernel_name, problem_size, space, goals, find_device),
        goals,
        metrics or {},
        observers,
        quiet,
    )
    if verbose:
        print(f"Searchspace has {sum(1 for _ in space)} configurations after restrictions.")

    def on_gpu() -> Outcome:
        checked = (
            range(len(arguments))
            if isinstance(answer, Tunable)
            else [i for i, each in enumerate(answer or ()) if each is not None]
        )
        problem = Problem(keywords, space, checked)
        session = _tuning_session(problem, space, results, answer, atol, verify)
        session.device = ordinal(device, find_device)
        settings: Json = {"samples": iterations, "energy": any(each.needs_energy for each in observers)}
        env.update(compiler_versions() if problem.is_host_function else {})
        is_whole = search.strategy == "exhaustive" and not (search.max_evals or search.budget_s)
        oversized = keywords.oversized_blocks(Space(tune_params, restrictions)) if is_whole else []
        try:
            outcome = measure(search, results, session, **settings)
        except _NeedsNvcc:
            outcome = measure(search, results, session, **settings)
        outcome.tried += results.add_oversized(oversized)
        return outcome

    env = {"iterations": iterations, "compiler_options": list(compiler_options or [])}
    return run_search(search, results, space, find_device, on_gpu, env)


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int | str = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Any = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: Any = None,
) -> list[Any]:
    """Runs one configuration once, and returns all arguments as it has left them."""
    keywords = _kernel_keywords(locals())
    if log:
        note("`log` writes no file")
    # People pass a whole result, whose other entries are no parameters.
    space = _checked_space(
        {
            name: [value]
            for name, value in params.items()
            if name.isidentifier() and name not in ("time", "times", "timestamp", *DURATIONS)
        },
        None,
    )
    problem = Problem(keywords, space, ())
    outputs: list[Any] = []

    def keep(chosen: Params, contents: dict[str, bytearray]) -> bool:
        outputs[:] = problem.arguments.after_run(chosen, contents)
        return True

    session = Session(
        problem.spec,
        space,
        problem.computed,
        text=problem.text,
        arguments=problem.arguments.c_arguments(),
        on_outputs=keep if arguments else None,
    )
    session.device = ordinal(device, device_finder(device))
    failure = session.run_once()
    if problem.switch_to_nvcc(failure):
        failure = session.run_once()
    if failure:
        raise RuntimeError(f"{kernel_name} could not be run ({failure})")
    return [_returned(given, output) for given, output in zip(arguments, outputs, strict=True)]


def _returned(given: Any, output: Any) -> Any:
    """Kernel Tuner runs a kernel on a GPU array itself, so such an argument gets the output too."""
    if hasattr(given, "detach"):
        tensor = sys.modules["torch"].from_numpy(np.array(output)).view(given.dtype)
        return given.detach().copy_(tensor).cpu() if given.is_cuda else tensor
    if hasattr(given, "__cuda_array_interface__"):
        given.set(output)
    return output.copy()


def tune_cache(cache_path: Any, restrictions: Any = None, **keywords: Any) -> tuple[list[Params], Json]:
    """Simulates a search on a cache file, which describes the problem."""
    stored = read_cache(Path(cache_path))
    tune_params = {name: stored["tune_params"][name] for name in stored["tune_params_keys"]}
    described = {
        "kernel_name": stored["kernel_name"],
        "kernel_source": "",
        "problem_size": stored.get("problem_size"),
        "arguments": [],
        "tune_params": tune_params,
    }
    return tune_kernel(
        **described | keywords, restrictions=restrictions, cache=cache_path, simulation_mode=True
    )
